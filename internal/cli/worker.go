package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"voxroom/internal/job/analyse"
	"voxroom/internal/job/labels"
	"voxroom/internal/job/read"
	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
)

// workers maps each kind of worker to its side of package child.
var workers = map[string]func(context.Context) error{
	read.Kind:   read.Serve,
	labels.Kind: labels.Serve,
	analyse.Kind: func(ctx context.Context) error {
		return analyse.Serve(ctx, func(threads int) nn.Backend { return cpu.New(threads) }, func() {})
	},
}

func newWorker() *cobra.Command {
	return &cobra.Command{
		Use:    "worker KIND",
		Short:  "Do jobs for the voxroom process that started this one",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			serve, known := workers[args[0]]
			if !known {
				return usageError{fmt.Errorf("there is no worker of kind %q", args[0])}
			}
			return serve(cmd.Context())
		},
	}
}

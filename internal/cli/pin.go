package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

func newPin() *cobra.Command {
	cmd := &cobra.Command{Use: "pin ID...", Short: "Protect series from being evicted", Args: cobra.MinimumNArgs(1)}
	undo := cmd.Flags().Bool("undo", false, "stop protecting them (for admins)")
	return withDaemon(cmd, func(client *api.Client, ids []string) (any, func(io.Writer), error) {
		for _, id := range ids {
			if err := client.Pin(cmd.Context(), id, !*undo); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", id, err)
			}
		}
		return ids, func(io.Writer) {}, nil
	})
}

package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

func newRetry() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry [ID...]",
		Short: "Try series again from their dropped files; without IDs, all that failed",
	}
	return withDaemon(cmd, func(client *api.Client, ids []string) (any, func(io.Writer), error) {
		all := len(ids) == 0
		if all {
			rows, err := client.List(cmd.Context())
			if err != nil {
				return nil, nil, err
			}
			for _, row := range rows {
				if row.State == api.Failed {
					ids = append(ids, row.ID)
				}
			}
		}
		retried := []string{}
		for _, id := range ids {
			if err := client.Retry(cmd.Context(), id); err == nil {
				retried = append(retried, id)
			} else if all {
				fmt.Fprintf(cmd.ErrOrStderr(), "voxroom: %s: %v\n", id, err)
			} else {
				return nil, nil, fmt.Errorf("%s: %w", id, err)
			}
		}
		return retried, func(w io.Writer) { fmt.Fprintf(w, "Trying %d series again.\n", len(retried)) }, nil
	})
}

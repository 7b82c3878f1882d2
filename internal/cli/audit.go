package cli

import (
	"io"
	"time"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

func newAudit() *cobra.Command {
	cmd := &cobra.Command{Use: "audit [ID]", Short: "Show who imported, viewed or erased what, for all series or one", Args: cobra.MaximumNArgs(1)}
	days := cmd.Flags().Uint16("days", 0, "go back only this many days (default all)")
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		var since time.Time
		if *days > 0 {
			since = time.Now().AddDate(0, 0, -int(*days))
		}
		records, err := client.Audit(cmd.Context(), since, append(args, "")[0])
		return records, func(w io.Writer) {
			printCells(w, "TIME", "USER", "ACTION", "SERIES", "DETAIL")
			for _, r := range records {
				printCells(w, r.Time.Local().Format(time.RFC3339), r.User, r.Action, r.Series, r.Detail)
			}
		}, err
	})
}

package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

func newErase() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "erase ID",
		Short: "Erase from the store the whole patient whom a series belongs to",
		Long: "Erase from the store the whole patient whom a series belongs to: every study with the same patient ID,\n" +
			"issuer and birth date, pinned or not. Without --yes it only lists them. Dropped files and backups stay.",
		Args: cobra.ExactArgs(1),
	}
	yes := cmd.Flags().Bool("yes", false, "really erase; this cannot be undone")
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		if *yes {
			erased, err := client.Erase(cmd.Context(), args[0])
			return erased, func(w io.Writer) { fmt.Fprintf(w, "Erased %d series.\n", len(erased)) }, err
		}
		rows, err := client.Patient(cmd.Context(), args[0])
		return rows, func(w io.Writer) {
			printSeries(w, rows)
			printCells(w, "Nothing was erased. Add --yes to erase these.")
		}, err
	})
}

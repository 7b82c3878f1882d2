package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

func newErase() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "erase ID",
		Short: "Erase from the store the whole patient whom a series belongs to",
		Long: "Erase from the store the whole patient whom a series belongs to: every study with the same patient ID,\n" +
			"issuer and birth date, pinned or not, with all structures and measurements. Without --yes it only lists them.\n" +
			"If their names differ, --names must say whether they are one patient. Dropped files and backups stay.",
		Args: cobra.ExactArgs(1),
	}
	yes := cmd.Flags().Bool("yes", false, "really erase; this cannot be undone")
	names := cmd.Flags().String("names", "", "where names differ, erase `all` of them, or only the same as this series has")
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		if !slices.Contains([]api.Names{api.OneName, api.AllNames, api.SameName}, api.Names(*names)) {
			return nil, nil, usageError{errors.New("--names must be all or same")}
		}
		if *yes {
			erased, err := client.Erase(cmd.Context(), args[0], api.Names(*names))
			return erased, func(w io.Writer) { fmt.Fprintf(w, "Erased %d series.\n", len(erased)) }, err
		}
		rows, err := client.Patient(cmd.Context(), args[0], api.Names(*names))
		return rows, func(w io.Writer) {
			printSeries(w, rows)
			printCells(w, "Nothing was erased. Add --yes to erase these.")
		}, err
	})
}

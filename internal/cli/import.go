package cli

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

func newImport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Send files or folders to the daemon, as if they had been dropped",
		Long: "Send files or folders to the daemon, as if they had been dropped, and list the series that come of them.\n" +
			"They are read with your own rights, and stay as they are. The command ends once the series can be viewed.",
		Args: cobra.MinimumNArgs(1),
	}
	return withDaemon(cmd, func(client *api.Client, paths []string) (any, func(io.Writer), error) {
		bar := newProgressBar(cmd.ErrOrStderr(), "sending")
		rows, err := client.Import(cmd.Context(), paths, bar.show)
		bar.clear()
		switch {
		case err != nil:
		case slices.ContainsFunc(rows, func(row api.Series) bool { return row.Incomplete || row.State == api.Failed && !row.Viewable }):
			err = partialError{errors.New("some files could not be read")}
		case !slices.ContainsFunc(rows, func(row api.Series) bool { return row.Viewable }):
			err = partialError{errors.New("there is no scan among the files")}
		}
		return rows, func(w io.Writer) { printSeries(w, rows) }, err
	})
}

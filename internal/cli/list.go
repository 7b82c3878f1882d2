package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

func newList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the daemon's series, and why any could not be read", Args: cobra.NoArgs}
	return withDaemon(cmd, func(client *api.Client, _ []string) (any, func(io.Writer), error) {
		rows, err := client.List(cmd.Context())
		return rows, func(w io.Writer) { printSeries(w, rows) }, err
	})
}

func printSeries(w io.Writer, rows []api.Series) {
	if len(rows) == 0 {
		printCells(w, "No series yet. 'voxroom status' names the drop folders.")
		return
	}
	printCells(w, "ID", "STATE", "SIZE", "TYPE", "PATIENT", "SOURCE", "NOTES")
	for _, row := range rows {
		state, size := string(row.State), "-"
		if row.State == api.Analysing {
			state += fmt.Sprintf(" %.0f%%", 100*row.Progress)
		}
		if row.Dims != nil {
			size = fmt.Sprintf("%d×%d×%d", row.Dims[0], row.Dims[1], row.Dims[2])
			if row.Volumes > 1 {
				size += fmt.Sprintf(" (%d)", row.Volumes)
			}
		}
		var notes []string
		if row.Pinned {
			notes = append(notes, "pinned")
		}
		if work := row.Structures + row.Measurements; work > 0 {
			notes = append(notes, fmt.Sprint("structures and measurements: ", work))
		}
		if row.Reason != "" {
			notes = append(notes, row.Reason)
		}
		if row.ModelNote != "" {
			notes = append(notes, row.ModelNote)
		}
		patient := strings.TrimSpace(row.Identity.PatientName + " " + row.Identity.PatientID)
		printCells(w, row.ID, state, size, cmp.Or(row.Type, "-"), cmp.Or(patient, "-"), row.Source, strings.Join(append(notes, row.Warnings...), "; "))
	}
}

package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

func newStatus() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show the daemon's queue, backend, disk and problems", Args: cobra.NoArgs}
	return withDaemon(cmd, func(client *api.Client, _ []string) (any, func(io.Writer), error) {
		status, err := client.Status(cmd.Context())
		return status, func(w io.Writer) { printStatus(w, status) }, err
	})
}

func printStatus(w io.Writer, status api.Status) {
	printCells(w, "Running since", status.Started.Local().Format(time.DateTime))
	printCells(w, "Watching", strings.Join(status.Drops, ", "))
	var counts []string
	for _, state := range api.States {
		if n := status.Series[state]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", state))
		}
	}
	printCells(w, "Series", cmp.Or(strings.Join(counts, ", "), "none"))
	if status.Unread > 0 {
		printCells(w, "Unread files", fmt.Sprint(status.Unread))
	}
	if status.Analysing != "" {
		printCells(w, "Analysing", fmt.Sprintf("%s, %.0f%%", status.Analysing, 100*status.Progress))
	}
	if status.BackendReason != "" {
		status.Backend += " (" + status.BackendReason + ")"
	}
	printCells(w, "Backend", status.Backend)
	printCells(w, "Disk", fmt.Sprintf("%.2f GB used, %.2f GB free", float64(status.Disk.Used)/1e9, float64(status.Disk.Free)/1e9))
	if status.Outbox.Destination != "" {
		printCells(w, "PACS", fmt.Sprintf("%s, %d waiting", status.Outbox.Destination, len(status.Outbox.Parcels)))
	}
	if len(status.Problems) == 0 {
		printCells(w, "Problems", "none")
	}
	for _, problem := range status.Problems {
		printCells(w, "Problem", problem.Text)
		printCells(w, "  Remedy", problem.Remedy)
	}
}

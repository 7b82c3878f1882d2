package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

// works is what a series holds of users' work.
type works struct {
	Structures   []api.Structure   `json:"structures"`
	Measurements []api.Measurement `json:"measurements"`
}

func newStructures() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "structures SERIES",
		Short: "List a series' structures and measurements, or bring one back",
		Long:  "List a series' structures and measurements, or bring back one that was deleted or changed.\n'voxroom export' writes them out, with their figures.",
		Args:  cobra.ExactArgs(1),
	}
	all := cmd.Flags().Bool("all", false, "also list the deleted ones, and the earlier versions that are kept")
	restore := cmd.Flags().String("restore", "", "undo the deletion of `ID`, or go back to ID@VERSION")
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		if *restore != "" {
			if err := restoreWork(cmd.Context(), client, args[0], *restore); err != nil {
				return nil, nil, err
			}
		}
		found, err := listWorks(cmd.Context(), client, args[0], *all)
		return found, func(w io.Writer) { printWorks(w, found) }, err
	})
}

func listWorks(ctx context.Context, client *api.Client, series string, all bool) (found works, err error) {
	structures, measurements := client.Structures, client.Measurements
	if all {
		structures, measurements = client.StructureHistory, client.MeasurementHistory
	}
	if found.Structures, err = structures(ctx, series); err == nil {
		found.Measurements, err = measurements(ctx, series)
	}
	return found, err
}

// restoreWork saves a kept version as the next one.
func restoreWork(ctx context.Context, client *api.Client, series, which string) error {
	history, err := listWorks(ctx, client, series, true)
	if err != nil {
		return err
	}
	id, version, versioned := strings.Cut(which, "@")
	wanted := func(w api.Work) bool {
		return w.ID == id && (versioned && strconv.Itoa(w.Version) == version || !versioned && w.Deleted && !w.Earlier)
	}
	latest := 0
	history.each(func(w api.Work, _, _ string) {
		if w.ID == id {
			latest = w.Version
		}
	})
	if n := slices.IndexFunc(history.Structures, func(s api.Structure) bool { return wanted(s.Work) }); n >= 0 {
		s, err := client.StructureVersion(ctx, id, history.Structures[n].Version)
		if s.Version = latest; err == nil {
			_, err = client.SaveStructure(ctx, s)
		}
		return err
	}
	if n := slices.IndexFunc(history.Measurements, func(m api.Measurement) bool { return wanted(m.Work) }); n >= 0 {
		history.Measurements[n].Version = latest
		_, err := client.SaveMeasurement(ctx, history.Measurements[n])
		return err
	}
	return errors.New(which + " is neither deleted from this series nor a kept version; --all lists those")
}

func (found works) each(visit func(w api.Work, kind, name string)) {
	for _, s := range found.Structures {
		visit(s.Work, strings.TrimSuffix("structure, "+s.Method, ", "), s.Name)
	}
	for _, m := range found.Measurements {
		visit(m.Work, string(m.Shape), m.Name)
	}
}

func printWorks(out io.Writer, found works) {
	if len(found.Structures)+len(found.Measurements) == 0 {
		printCells(out, "No structures or measurements.")
		return
	}
	printCells(out, "ID", "VERSION", "KIND", "NAME", "AUTHOR", "SAVED", "NOTES")
	found.each(func(w api.Work, kind, name string) {
		var notes []string
		note := func(holds bool, text string) {
			if holds {
				notes = append(notes, text)
			}
		}
		note(w.Earlier, "earlier version")
		note(w.Deleted, "deleted")
		note(w.Editor != w.Author, "saved by "+w.Editor)
		note(w.Review, "needs review")
		note(w.ConflictOf != "", "crossed an edit of "+w.ConflictOf)
		note(w.Volume > 0, fmt.Sprint("volume ", w.Volume+1))
		printCells(out, w.ID, strconv.Itoa(w.Version), kind, name, w.Author, w.Saved.Local().Format(time.DateTime), strings.Join(notes, "; "))
	})
}

package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

func newTeach() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "teach ID TYPE",
		Short: "Give a series another type, analyse it again, and teach the classifier",
		Long: "Gives a series a type, has it analysed by that type's model, and teaches the classifier, if you are among those who may.\n" +
			"Choosing again replaces the lesson. 'voxroom model list' shows the types.",
	}
	name := choiceArgs(cmd, "take back the choice and its lesson, and leave the type to the classifier")
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		catalogue, err := client.Catalogue(cmd.Context())
		if err != nil {
			return nil, nil, err
		}
		row, err := client.SetType(cmd.Context(), args[0], name(args))
		return row, func(w io.Writer) {
			switch {
			case !row.TypeChosen:
				fmt.Fprintf(w, "The classifier names %s again.\n", row.ID)
			case catalogue.MayTeach:
				fmt.Fprintf(w, "%s is now %s, and the classifier learns from it.\n", row.ID, row.Type)
			default:
				fmt.Fprintf(w, "%s is now %s. The classifier is left as it is, as you are not in the teachers' group.\n", row.ID, row.Type)
			}
		}, err
	})
}

func newLessons() *cobra.Command {
	cmd := &cobra.Command{Use: "lessons", Short: "List what the classifier was taught, or undo some of it", Args: cobra.NoArgs}
	cmd.AddCommand(newLessonsUndo())
	return withDaemon(cmd, func(client *api.Client, _ []string) (any, func(io.Writer), error) {
		lessons, err := client.Lessons(cmd.Context())
		return lessons, func(w io.Writer) {
			if len(lessons) == 0 {
				printCells(w, "Nothing has been taught.")
				return
			}
			printCells(w, "SERIES", "TYPE", "USER", "TIME")
			for _, l := range lessons {
				printCells(w, l.Series, l.Type, l.User, l.Time.Local().Format(time.DateTime))
			}
		}, err
	})
}

func newLessonsUndo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo ID...",
		Short: "Make the classifier forget the lessons of some series, which keep their types",
		Args:  cobra.MinimumNArgs(1),
	}
	return withDaemon(cmd, func(client *api.Client, ids []string) (any, func(io.Writer), error) {
		for _, id := range ids {
			if err := client.Unteach(cmd.Context(), id); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", id, err)
			}
		}
		return ids, func(w io.Writer) {
			fmt.Fprintln(w, "Undone. 'voxroom reanalyse' names again the series that were named meanwhile.")
		}, nil
	})
}

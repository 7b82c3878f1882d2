package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"voxroom/config"
	"voxroom/daemon/library"
	"voxroom/internal/api"
)

func newModel() *cobra.Command {
	return newGroup("model", "List the models, or choose one for a series", newModelList(), newModelUse())
}

// newGroup returns a command that only holds others, and refuses what is none of them.
func newGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

func newModelList() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the models in use, and the types that each serves",
		Long:  "Lists the daemon's models. With --config or --models, or with no daemon running, it lists those that one would use.",
		Args:  cobra.NoArgs,
	}
	file := cmd.Flags().String("config", "", "settings `file` whose models to list")
	dir := cmd.Flags().String("models", "", "`folder` of model files to list, with the built-in ones")
	return withDaemon(cmd, func(client *api.Client, _ []string) (any, func(io.Writer), error) {
		catalogue, err := api.Catalogue{}, api.ErrNoDaemon
		if *file+*dir == "" {
			catalogue, err = client.Catalogue(cmd.Context())
		}
		if errors.Is(err, api.ErrNoDaemon) && !cmd.Flags().Changed("socket") {
			var settings *config.Settings
			if settings, err = config.LoadSettings(*file, config.Overrides{}); err == nil {
				catalogue, err = library.CatalogueOf(cmp.Or(*dir, settings.ModelsDir()))
			}
		}
		return catalogue.Models, func(w io.Writer) { printModels(w, catalogue.Models) }, err
	})
}

func printModels(w io.Writer, models []api.Model) {
	printCells(w, "MODEL", "HASH", "FROM", "NETWORK", "TYPES", "DESCRIPTION")
	for _, m := range models {
		from, description := "file", m.Description
		if m.BuiltIn {
			from = "built in"
		}
		if len(m.Channels) > 0 {
			description += " (channels " + strings.Join(m.Channels, ", ") + ")"
		}
		if m.Research {
			description += " [research output]"
		}
		printCells(w, m.Name, fmt.Sprintf("%.12s", m.Hash), from, m.Network, cmp.Or(strings.Join(m.Types, ", "), "-"), strings.TrimSpace(description))
	}
}

func newModelUse() *cobra.Command {
	cmd := &cobra.Command{Use: "use ID MODEL", Short: "Have a series analysed by another model than that of its type"}
	name := choiceArgs(cmd, "go back to the model of the series' type")
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		row, err := client.SetModel(cmd.Context(), args[0], name(args))
		return row, func(w io.Writer) {
			printCells(w, fmt.Sprintf("%s is queued for %s.", row.ID, cmp.Or(name(args), "the model of its type")))
		}, err
	})
}

// choiceArgs makes a command take an ID and either a name or --auto, and returns what gives the name.
func choiceArgs(cmd *cobra.Command, autoUsage string) func(args []string) string {
	auto := cmd.Flags().Bool("auto", false, autoUsage)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if *auto && len(args) != 1 || !*auto && (len(args) != 2 || args[1] == "") {
			return errors.New("give a series' ID from 'voxroom list', and then either a name or --auto")
		}
		return nil
	}
	return func(args []string) string { return strings.Join(args[1:], "") }
}

func newReanalyse() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "reanalyse",
		Aliases: []string{"reanalyze"},
		Short:   "Analyse again the series whose model, type or channels have changed",
		Long: "Queues each series that would now be analysed otherwise than it was, behind new scans. A series keeps its analysis\n" +
			"until the new one is done. Users' structures and measurements, and their choices of type and model, stay as they are.",
		Args: cobra.NoArgs,
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "only list them")
	return withDaemon(cmd, func(client *api.Client, _ []string) (any, func(io.Writer), error) {
		find, verb := client.Reanalyse, "queued"
		if *dryRun {
			find, verb = client.Stale, "stale"
		}
		rows, err := find(cmd.Context())
		return rows, func(w io.Writer) {
			if *dryRun && len(rows) > 0 {
				printSeries(w, rows)
			}
			fmt.Fprintf(w, "%d series %s.\n", len(rows), verb)
		}, err
	})
}

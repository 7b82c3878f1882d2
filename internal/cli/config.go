package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"voxroom/config"
	"voxroom/daemon"
	"voxroom/internal/job/analyser"
)

func newConfig() *cobra.Command {
	return newGroup("config", "Check the settings and the model files", newConfigCheck())
}

// checked is the result of config check.
type checked struct {
	Settings string            `json:"settings"` // the file, or ""
	Folder   string            `json:"folder"`   // of the model files, or ""
	Models   []string          `json:"models"`
	Mistakes []*config.Mistake `json:"mistakes"`
}

func newConfigCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Find the mistakes in voxroom.toml and models.d, and try every network",
		Long: "Reads the settings and the model files as the daemon would, and loads and runs each network on a small volume.\n" +
			"Each mistake is given with its file, line, key and remedy. It needs no daemon, and changes nothing.",
		Args: cobra.NoArgs,
	}
	load := settingsFlags(cmd)
	dir := cmd.Flags().String("models", "", "`folder` of model files to check, in place of the settings' own")
	asJSON := cmd.Flags().Bool("json", false, "print one JSON value")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result := checked{Folder: *dir, Models: []string{}}
		settings, settingsErr := daemon.CheckSettings(load)
		if settings != nil {
			result.Settings, result.Folder = settings.File, cmp.Or(*dir, settings.ModelsDir())
		}
		models, modelsErr := analyser.Check(cmd.Context(), result.Folder)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		if modelsErr == nil {
			result.Models = models.Names()
			for _, path := range models.Overlooked {
				cmd.PrintErrf("note: %q is not read, as its name does not end in .toml\n", path)
			}
		}
		result.Mistakes = config.Mistakes(errors.Join(settingsErr, modelsErr))
		err := printResult(cmd, *asJSON, result, func(w io.Writer) {
			for _, mistake := range result.Mistakes {
				printCells(w, mistake.Error())
			}
			if len(result.Mistakes) == 0 {
				printCells(w, "Settings", cmp.Or(result.Settings, "no file, so the defaults"))
				printCells(w, "Model files", cmp.Or(result.Folder, "no folder, so the built-in ones"))
				printCells(w, "Networks", fmt.Sprintf("those of all %d models load and run", len(result.Models)))
			}
		})
		if len(result.Mistakes) > 0 {
			return errors.Join(err, errors.New("there are mistakes to mend"))
		}
		return err
	}
	return cmd
}

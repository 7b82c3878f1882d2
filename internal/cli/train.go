package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"voxroom/config"
	"voxroom/internal/api"
	"voxroom/internal/job/dataset"
	"voxroom/internal/nn/onnx"
	"voxroom/pipeline/train"
)

// recipeRun is what train and evaluate share: a recipe, and its scans parted by patient.
type recipeRun struct {
	data, out string
	holdOut   []string
	threads   int

	recipe            *config.Recipe
	training, heldOut []train.Source
}

func (r *recipeRun) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&r.data, "data", "", "`folder` that the recipe's paths start from (default: the recipe's own)")
	flags.StringVar(&r.out, "out", "", "`folder` of the trained model (default: trained, beside the recipe)")
	flags.StringArrayVar(&r.holdOut, "hold-out", nil, "a `patient` to score and not train on, in place of the recipe's; repeatable")
	flags.IntVar(&r.threads, "threads", 0, "CPU threads (default: all cores)")
}

func (r *recipeRun) load(cmd *cobra.Command, client *api.Client, path string) (err error) {
	if err := checkThreads(r.threads); err != nil {
		return err
	}
	if r.recipe, err = config.LoadRecipe(path); err != nil {
		return err
	}
	if r.out = cmp.Or(r.out, filepath.Join(filepath.Dir(path), "trained")); r.holdOut != nil {
		r.recipe.Training.HoldOut = r.holdOut
	}
	sources, err := dataset.Finder{
		Recipe: r.recipe, Folder: cmp.Or(r.data, filepath.Dir(path)), Daemon: client,
		Warn: func(source, warning string) { cmd.PrintErrf("warning: %q: %s\n", source, warning) },
	}.Sources(cmd.Context())
	if err == nil {
		r.training, r.heldOut, err = train.Split(r.recipe, sources)
	}
	return err
}

// file returns the path of one of the trained model's files.
func (r *recipeRun) file(extension string) string {
	return filepath.Join(r.out, r.recipe.Name+extension)
}

func newTrain() *cobra.Command {
	var r recipeRun
	cmd := &cobra.Command{
		Use:   "train RECIPE.toml",
		Short: "Train a network on scans, and write it with its model file",
		Long: "Writes NAME.onnx and NAME.toml, and scores the model on the patients that were held out.\n" +
			"An interrupted run goes on from its checkpoint when the same command is given again.",
		Args: cobra.ExactArgs(1),
	}
	r.addFlags(cmd)
	replace := cmd.Flags().Bool("replace", false, "replace a model of that name")
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		if err := r.load(cmd, client, args[0]); err != nil {
			return nil, nil, err
		}
		result := struct {
			Model   string `json:"model"`
			Network string `json:"network"`
			evaluation
		}{Model: r.file(".toml"), Network: r.file(".onnx")}
		if sameFile(result.Model, args[0]) {
			return nil, nil, usageError{errors.New("the model file would replace the recipe; give --out another folder")}
		}
		for _, path := range []string{result.Model, result.Network} {
			if _, err := os.Lstat(path); err == nil && !*replace {
				return nil, nil, fmt.Errorf("%q exists; add --replace, or give --out another folder", path)
			}
		}
		if err := r.train(cmd); err != nil {
			return nil, nil, err
		}
		model, err := config.LoadModelFile(result.Model)
		if err == nil && len(r.recipe.Classes) > 0 {
			result.evaluation, err = r.evaluate(cmd, model, r.heldOut)
		}
		if err != nil {
			err = partialError{fmt.Errorf("the model is written, but not scored: %w", err)}
		}
		return result, func(w io.Writer) {
			printCells(w, result.Model)
			result.print(w)
		}, err
	})
}

func (r *recipeRun) train(cmd *cobra.Command) error {
	if err := os.MkdirAll(r.out, 0o777); err != nil {
		return err
	}
	settings, checkpoint := r.recipe.Training, r.file(".checkpoint")
	cmd.PrintErrf("training on %d scans, with %d held out\n", len(r.training), len(r.heldOut))
	result, err := train.Run(cmd.Context(), r.recipe, r.training, train.Options{
		Threads: r.threads, Checkpoint: checkpoint, Progress: reportSteps(cmd.ErrOrStderr(), settings.Steps),
	})
	if err != nil {
		return err
	}
	network, err := onnx.Marshal(result.Network, fmt.Sprintf("%s: a %s trained by voxroom for %d steps", r.recipe.Name, settings.Architecture, settings.Steps))
	if err != nil {
		return err
	}
	model := r.recipe.Model
	model.Network, model.Imbalance = filepath.Base(r.file(".onnx")), result.Imbalance
	text, err := toml.Marshal(model)
	if err != nil {
		return err
	}
	// The network comes first: a daemon that watches the folder loads the model file at once.
	if err := renameio.WriteFile(r.file(".onnx"), network, 0o666, renameio.WithTempDir(r.out)); err != nil {
		return err
	}
	if err := renameio.WriteFile(r.file(".toml"), text, 0o666, renameio.WithTempDir(r.out)); err != nil {
		return err
	}
	return os.Remove(checkpoint)
}

// reportSteps prints a line now and then, so that a long run's log shows how its loss fell.
func reportSteps(w io.Writer, steps int) func(step int, loss float64) {
	const every = 10 * time.Second
	var start, printed time.Time
	first, sum, count := 0, 0.0, 0.0
	return func(step int, loss float64) {
		if first == 0 {
			if first, start, printed = step, time.Now(), time.Now(); step > 1 {
				fmt.Fprintf(w, "resumed after step %d\n", step-1)
			}
		}
		if sum, count = sum+loss, count+1; step == steps || time.Since(printed) >= every {
			left := time.Since(start) / time.Duration(max(step-first, 1)) * time.Duration(steps-step)
			fmt.Fprintf(w, "step %d of %d: loss %.4f, %v left\n", step, steps, sum/count, left.Round(time.Second))
			printed, sum, count = time.Now(), 0, 0
		}
	}
}

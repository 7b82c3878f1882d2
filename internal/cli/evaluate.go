package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"voxroom/config"
	"voxroom/internal/api"
	"voxroom/internal/nn/cpu"
	"voxroom/pipeline/train"
)

type evaluation struct {
	Scans []scoredScan  `json:"scans"`
	Mean  []train.Score `json:"mean"`
}

type scoredScan struct {
	Patient string        `json:"patient"`
	Source  string        `json:"source"`
	Scores  []train.Score `json:"scores"`
}

func newEvaluate() *cobra.Command {
	var r recipeRun
	cmd := &cobra.Command{
		Use:   "evaluate RECIPE.toml",
		Short: "Score a model on a recipe's labelled scans",
		Long: "Analyses the patients that the recipe holds out, and prints Dice, VOC, precision and recall for each class and region.\n" +
			"NODE is the Dice of the best node in the top six levels of the tree, which a model without classes has too.",
		Args: cobra.ExactArgs(1),
	}
	r.addFlags(cmd)
	var models choosing
	cmd.Flags().StringVar(&models.asked, "model", "", "a model's name or file (default: the one that train wrote)")
	cmd.Flags().StringVar(&models.dir, "models", "", "`folder` of model files, to use with the built-in ones")
	all := cmd.Flags().Bool("all", false, "score the patients that the recipe trains on too")
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		if err := r.load(cmd, client, args[0]); err != nil {
			return nil, nil, err
		}
		sources := r.heldOut
		if *all {
			sources = slices.Concat(sources, r.training)
		}
		if len(r.recipe.Classes) == 0 {
			return nil, nil, errors.New("the recipe has no classes to score; give one with labels, and name this model with --model")
		} else if len(sources) == 0 {
			return nil, nil, errors.New("the recipe holds no patient out; name one with --hold-out, or add --all")
		}
		models.asked = cmp.Or(models.asked, r.file(".toml"))
		if err := models.start(); err != nil {
			return nil, nil, err
		}
		result, err := r.evaluate(cmd, models.model, sources)
		return result, result.print, err
	})
}

func (r *recipeRun) evaluate(cmd *cobra.Command, model *config.Model, sources []train.Source) (result evaluation, err error) {
	var all []train.Score
	bar := newProgressBar(cmd.ErrOrStderr(), "scoring")
	defer bar.clear()
	for i, source := range sources {
		bar.show(float64(i) / float64(len(sources)))
		scored := scoredScan{Patient: source.Patient, Source: source.Name}
		scan, err := source.Read()
		if err == nil {
			scored.Scores, err = train.Evaluate(cmd.Context(), cpu.New(r.threads), r.recipe, model, scan, r.threads)
		}
		if err != nil {
			return result, fmt.Errorf("%s: %w", source.Name, err)
		}
		result.Scans, all = append(result.Scans, scored), append(all, scored.Scores...)
	}
	result.Mean = train.Mean(all)
	return result, nil
}

func (e evaluation) print(w io.Writer) {
	if len(e.Scans) == 0 {
		return
	}
	rows := e.Scans
	if len(rows) > 1 {
		rows = append(slices.Clone(rows), scoredScan{Patient: "(mean)", Scores: e.Mean})
	}
	printCells(w, "PATIENT", "CLASS", "DICE", "VOC", "PRECISION", "RECALL", "NODE")
	for _, row := range rows {
		for _, score := range row.Scores {
			cells := []string{row.Patient, score.Class}
			for _, figure := range score.Figures() {
				if cells = append(cells, "-"); *figure != nil {
					cells[len(cells)-1] = fmt.Sprintf("%.3f", **figure)
				}
			}
			printCells(w, cells...)
		}
	}
}

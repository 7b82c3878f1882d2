package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"voxroom/config"
	"voxroom/ingest/nifti"
	"voxroom/internal/analysis"
	"voxroom/internal/explore/strokes"
	"voxroom/internal/volume"
)

// The tasks on which the settings are chosen. None has a structure of the corpus's own tasks.
//
//go:embed development.tsv
var developmentTasks string

func scoreDevelopment(corpus string) error {
	tasks, err := readTasks(strings.NewReader(developmentTasks))
	if err != nil {
		return err
	}
	return score(corpus, tasks, nil, func(t task, truth []bool, grid volume.Grid) ([]uint8, error) {
		return simulate(truth, grid, false, t.random()), nil
	})
}

func corpusTasks(corpus string) ([]task, error) {
	table, err := os.Open(filepath.Join(corpus, "scribbles", "tasks.tsv"))
	if err != nil {
		return nil, err
	}
	defer table.Close()
	return readTasks(table)
}

func scoreCorpus(corpus string, model *config.Model) error {
	tasks, err := corpusTasks(corpus)
	if err != nil {
		return err
	}
	return score(corpus, tasks, model, func(t task, _ []bool, _ volume.Grid) ([]uint8, error) { return corpusMarks(corpus, t.name) })
}

func corpusMarks(corpus, task string) ([]uint8, error) {
	v, err := nifti.ReadFile(filepath.Join(corpus, "scribbles", task+".nii.gz"))
	if err != nil {
		return nil, err
	}
	if v.Type != volume.Uint8 {
		return nil, fmt.Errorf("the marks of %s are %s, not bytes", task, v.Type)
	}
	return v.Data, nil
}

// score prints the Dice of each task: the best established method's, ours, and ours with one thing changed.
func score(corpus string, tasks []task, model *config.Model, marksOf func(task, []bool, volume.Grid) ([]uint8, error)) error {
	var means [5]float64
	fmt.Println("| Task | Peer | voxroom | Plain SVM | No deep features | Loose strokes |\n|---|---|---|---|---|---|")
	for _, t := range tasks {
		s, err := open(corpus, t, model)
		if err != nil {
			return err
		}
		scan, result, truth, grid := s.scan, s.Result, s.truth, s.scan.Grid()
		marks, err := marksOf(t, truth, grid)
		if err != nil {
			return err
		}
		// With one centroid for all codes, they tell the machine nothing.
		blind := *result.Analysis
		blind.Codebook = slices.Repeat([][]float32{{0}}, len(blind.Codebook))
		row := [len(means)]float64{t.peer}
		for column, trial := range []struct {
			analysis *analysis.Analysis
			options  strokes.Options
			marks    []uint8
		}{
			{result.Analysis, strokes.Options{}, marks},
			{result.Analysis, strokes.Options{PlainSVM: true}, marks},
			{&blind, strokes.Options{}, marks},
			{result.Analysis, strokes.Options{}, simulate(truth, grid, true, t.random())},
		} {
			labels, err := label(scan, trial.analysis, result.Codes, trial.options, trial.marks)
			if err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			row[column+1] = dice(labels, truth)
		}
		printRow(t.name, row[:])
		for column, value := range row {
			means[column] += value / float64(len(tasks))
		}
	}
	printRow("mean", means[:])
	return nil
}

func label(scan *volume.Volume, a *analysis.Analysis, codes []uint8, options strokes.Options, marks []uint8) ([]uint8, error) {
	c, err := strokes.New(scan, a, codes, options)
	if err != nil {
		return nil, err
	}
	paint(c, marks)
	segmentation, err := c.Segment()
	if err != nil {
		return nil, err
	}
	return segmentation.Labels([3]int{}, scan.Dims), nil
}

func printRow(name string, row []float64) {
	cells := []string{name}
	for _, value := range row {
		cells = append(cells, fmt.Sprintf("%.3f", value))
	}
	if row[0] == 0 { // no peer was run
		cells[1] = ""
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

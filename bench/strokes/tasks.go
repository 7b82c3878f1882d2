package main

import (
	"encoding/csv"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"voxroom/config"
	"voxroom/ingest/nifti"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

// A task is a structure to find in an image. Paths are relative to the corpus.
type task struct {
	name, image, labels string
	values              []float64 // the labels that make up the structure
	peer                float64   // the Dice of the best established method; 0 if none was run
}

// readTasks reads a table of name, image, labels, values, and then any other methods' Dice.
func readTasks(table io.Reader) (tasks []task, err error) {
	reader := csv.NewReader(table)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	for _, row := range rows[1:] {
		values := strings.Split(row[3], ",")
		var numbers []float64
		for _, field := range slices.Concat(values, row[4:], []string{"0"}) {
			number, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return nil, fmt.Errorf("task %s: %w", row[0], err)
			}
			numbers = append(numbers, number)
		}
		tasks = append(tasks, task{row[0], row[1], row[2], numbers[:len(values)], slices.Max(numbers[len(values):])})
	}
	return tasks, nil
}

// subject is a task's scan, analysed, and which of its voxels belong to the structure.
type subject struct {
	*pipeline.Result
	scan  *volume.Volume
	truth []bool
}

// last is kept, as tasks on one scan follow each other.
var last struct {
	subject
	image string
	model *config.Model
}

func open(corpus string, t task, model *config.Model) (s subject, err error) {
	if s = last.subject; t.image != last.image || model != last.model {
		if s.scan, err = nifti.ReadFile(filepath.Join(corpus, t.image)); err != nil {
			return s, err
		}
		if s.Result, err = analyse(s.scan, model); err != nil {
			return s, err
		}
		last.subject, last.image, last.model = s, t.image, model
	}
	s.truth, err = t.truth(corpus)
	return s, err
}

// truth returns which voxels belong to the structure.
func (t task) truth(corpus string) ([]bool, error) {
	labels, err := nifti.ReadFile(filepath.Join(corpus, t.labels))
	if err != nil {
		return nil, err
	}
	values, truth := make([]float64, labels.Voxels()), make([]bool, labels.Voxels())
	volume.Decode(values, labels.Data, labels.Type, labels.SliceRescale(0))
	for i, value := range values {
		truth[i] = slices.Contains(t.values, value)
	}
	return truth, nil
}

// random gives each task the same strokes in every run.
func (t task) random() *rand.Rand {
	hash := fnv.New64()
	hash.Write([]byte(t.name))
	return rand.New(rand.NewPCG(hash.Sum64(), 0))
}

func dice(labels []uint8, truth []bool) float64 {
	both, total := 0, 0
	for i, in := range truth {
		if in {
			total++
		}
		if labels[i] == inside {
			if total++; in {
				both++
			}
		}
	}
	return 2 * float64(both) / float64(total)
}

package main

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/internal/corpus"
	"voxroom/internal/explore/strokes"
	"voxroom/internal/volume"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStrokesBeatEstablishedMethodsOnRealScans(t *testing.T) {
	root := corpus.Path(t)
	tasks, err := corpusTasks(root)
	must(t, err)
	mean := 0.0
	for _, task := range tasks {
		scan, err := nifti.ReadFile(filepath.Join(root, task.image))
		must(t, err)
		result, err := analyse(scan)
		must(t, err)
		marks, err := corpusMarks(root, task.name)
		must(t, err)
		truth, _, err := task.truth(root)
		must(t, err)
		labels, err := label(scan, result.Analysis, result.Codes, strokes.Options{}, marks)
		must(t, err)
		got := dice(labels, truth)
		if mean += got / float64(len(tasks)); got < task.peer-0.03 {
			t.Errorf("%s: Dice %.3f, and the best established method has %.3f", task.name, got, task.peer)
		}
	}
	if mean < 0.80 {
		t.Errorf("mean Dice %.3f", mean)
	}
}

func TestSimulatedStrokesAreTrueAndSparse(t *testing.T) {
	grid := volume.IndexGrid([3]int{60, 50, 40})
	truth := make([]bool, grid.Voxels())
	for n := range truth {
		truth[n] = volume.Vec{float64(n%60-30) / 2, float64(n/60%50 - 25), float64(n/3000 - 20)}.Norm() < 9
	}
	var counts [2][outside + 1]int
	for i, loose := range []bool{false, true} {
		for n, class := range simulate(truth, grid, loose, rand.New(rand.NewPCG(1, 2))) {
			if counts[i][class]++; class != 0 && (class == inside) != truth[n] {
				t.Fatalf("voxel %d is wrongly marked %d", n, class)
			}
		}
	}
	tight, loose := counts[0], counts[1]
	if loose[inside] == 0 || tight[inside] > 150 || loose[outside] == 0 || loose[outside] >= tight[outside] {
		t.Errorf("voxels unmarked, inside and outside: %v, and %v when loose", tight, loose)
	}
}

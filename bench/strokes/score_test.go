package main

import (
	"math/rand/v2"
	"slices"
	"testing"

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
		s, err := open(root, task, nil)
		must(t, err)
		marks, err := corpusMarks(root, task.name)
		must(t, err)
		labels, err := label(s.scan, s.Analysis, s.Codes, strokes.Options{}, marks)
		must(t, err)
		got := dice(labels, s.truth)
		if mean += got / float64(len(tasks)); got < task.peer-0.03 {
			t.Errorf("%s: Dice %.3f, and the best established method has %.3f", task.name, got, task.peer)
		}
	}
	if mean < 0.80 {
		t.Errorf("mean Dice %.3f", mean)
	}
}

func TestOneClickAndTheWheelReachARealLiver(t *testing.T) {
	s, err := open(corpus.Path(t), organs[0], nil)
	must(t, err)
	if dices, _ := s.wheel(organs[0].random()); slices.Max(dices) < 0.80 {
		t.Errorf("the regions have Dice %.2f", dices)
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

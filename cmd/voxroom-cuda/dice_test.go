//go:build cuda

package main

import (
	"math"
	"slices"
	"testing"

	"voxroom/config"
	"voxroom/ingest/nifti"
	"voxroom/internal/corpus"
	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/cuda"
	"voxroom/internal/nn/cuda/driver"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/pipeline/train"
)

// labelled is a real scan, and the values that each class after the background has in its labels.
type labelled struct {
	model, folder   string
	images, classes []string
	values          [][]int
}

func (l labelled) read(t *testing.T) *train.Scan {
	file := func(name string) *volume.Volume {
		v, err := nifti.ReadFile(corpus.Path(t, "labelled", l.folder, name+".nii.gz"))
		must(t, err)
		return v
	}
	scan, labels := &train.Scan{Masks: []*structure.Mask{nil}}, file("labels")
	for _, name := range l.images {
		scan.Volumes = append(scan.Volumes, file(name))
	}
	for _, values := range l.values {
		scan.Masks = append(scan.Masks, structure.Where(labels.Dims, func(i, j, k int) bool {
			return slices.Contains(values, int(labels.Value(i, j, k, 0)))
		}))
	}
	return scan
}

func (l labelled) compare(t *testing.T, backend nn.Backend) {
	models, err := config.LoadModels("")
	must(t, err)
	model, err := models.Find(l.model)
	must(t, err)
	scan, recipe := l.read(t), &config.Recipe{}
	recipe.Classes = append([]string{"background"}, l.classes...)
	got, err := train.Evaluate(t.Context(), backend, recipe, model, scan, 0)
	must(t, err)
	want, err := train.Evaluate(t.Context(), cpu.New(0), recipe, model, scan, 0)
	must(t, err)
	for i, w := range want {
		for kind, pair := range map[string][2]*float64{"class": {got[i].Dice, w.Dice}, "best node": {got[i].Node, w.Node}} {
			if pair[1] == nil {
				continue
			}
			if t.Logf("%s, %s: %.4f, and %.4f on the CPU", w.Class, kind, *pair[0], *pair[1]); math.Abs(*pair[0]-*pair[1]) > 0.005 {
				t.Fail()
			}
		}
	}
}

func TestDiceOfRealScansIsTheCPUs(t *testing.T) {
	must(t, withCheckedCard(func(card *driver.Card, backend *cuda.Backend) error {
		if card.Name() == "emulator" {
			t.Skip("the emulator would take minutes")
		}
		for _, l := range []labelled{
			{"ct-body", "ct-organs/abdomen", []string{"ct"}, []string{"liver", "spleen", "hips"}, [][]int{{5}, {1}, {25, 77, 78}}},
			{"mr-brain-t1", "brain-tissue/freesurfer", []string{"t1"}, []string{"white matter", "ventricles"}, [][]int{{2, 41}, {4, 43}}},
			{"brain-tumour", "brain-tumour/TCIA01_378", []string{"t1", "t1ce", "t2", "flair"}, []string{"oedema", "core", "enhancing"}, [][]int{{2}, {1}, {4}}},
		} {
			t.Run(l.model, func(t *testing.T) { l.compare(t, backend) })
		}
		return nil
	}))
}

// Command strokes scores strokes, clicks and planted lesions on labelled scans, and times them on a large CT.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"slices"

	"voxroom/classifier"
	"voxroom/config"
	"voxroom/internal/explore/strokes"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

func main() {
	corpus := flag.String("corpus", "", "the corpus's `folder`")
	python := flag.String("python", "python3", "an interpreter with bench/strokes/requirements.txt")
	model := flag.String("model", "", "the model `file` of the part model")
	flag.Parse()
	parts := map[string]func() error{
		"development": func() error { return scoreDevelopment(*corpus) },
		"corpus":      func() error { return scoreCorpus(*corpus, nil) },
		"model": func() error {
			m, err := config.LoadModelFile(*model)
			if err != nil {
				return err
			}
			return scoreCorpus(*corpus, m)
		},
		"clicks":             func() error { return scoreOrganClicks(*corpus) },
		"development-clicks": func() error { return scoreDevelopmentClicks(*corpus) },
		"lesions":            func() error { return scoreLesions(*corpus) },
		"time":               func() error { return timeLargeCT(*corpus, *python) },
	}
	for _, name := range flag.Args() {
		if parts[name] == nil {
			log.Fatalf("the parts are %s, not %q", slices.Sorted(maps.Keys(parts)), name)
		}
		fmt.Printf("\n%s\n\n", name)
		if err := parts[name](); err != nil {
			log.Fatal(err)
		}
	}
}

// analyse runs a model or, for nil, the one that the daemon would.
func analyse(scan *volume.Volume, model *config.Model) (*pipeline.Result, error) {
	if model == nil {
		models, err := config.LoadModels("")
		if err != nil {
			return nil, err
		}
		model = models.ForType(classifier.BuiltIn().Classify(scan).Type)
	}
	return pipeline.Run(context.Background(), cpu.New(0), []*volume.Volume{scan}, model, pipeline.Options{})
}

func paint(c *strokes.Classifier, marks []uint8) {
	for voxel, class := range marks {
		if class != strokes.Unmarked {
			c.Paint(class, []int{voxel})
		}
	}
}

// Command strokes scores the stroke classifier on labelled scans, and times it on a large CT.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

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
	flag.Parse()
	parts := map[string]func() error{
		"development": func() error { return scoreDevelopment(*corpus) },
		"corpus":      func() error { return scoreCorpus(*corpus) },
		"time":        func() error { return timeLargeCT(*corpus, *python) },
	}
	for _, name := range flag.Args() {
		if parts[name] == nil {
			log.Fatalf("the parts are development, corpus and time, not %q", name)
		}
		fmt.Printf("\n%s\n", name)
		if err := parts[name](); err != nil {
			log.Fatal(err)
		}
	}
}

// analyse does what the daemon would.
func analyse(scan *volume.Volume) (*pipeline.Result, error) {
	models, err := config.LoadModels("")
	if err != nil {
		return nil, err
	}
	return pipeline.Run(context.Background(), cpu.New(0), []*volume.Volume{scan}, models.ForType(classifier.BuiltIn().Classify(scan).Type), pipeline.Options{})
}

func paint(c *strokes.Classifier, marks []uint8) {
	for voxel, class := range marks {
		if class != strokes.Unmarked {
			c.Paint(class, []int{voxel})
		}
	}
}

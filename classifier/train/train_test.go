package main

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"voxroom/classifier"
	"voxroom/internal/corpus"
)

func TestFitLearnsARareTypeOnUnscaledFeatures(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	draw := func(output int) sample {
		features := make([]float32, classifier.FeatureCount)
		for i := range features {
			features[i] = 40 + 10*r.Float32()
			if i%2 == output {
				features[i] += 3
			}
		}
		return sample{features: features, output: output, weight: 1}
	}
	var samples []sample
	for i := range 200 {
		samples = append(samples, draw(min(i%20, 1)))
	}
	network := fit(samples)
	for i := range 20 {
		logits := network.Logits(draw(i % 2).features)
		if got := slices.Index(logits, slices.Max(logits)); got != i%2 {
			t.Errorf("a sample of output %d is given %d", i%2, got)
		}
	}
}

func TestManifestKeepsEachPatientOnOneSide(t *testing.T) {
	scans, err := readManifest("")
	if err != nil {
		t.Fatal(err)
	}
	uses := map[string]string{}
	for _, s := range scans {
		if !slices.Contains(classifier.Types, s.typ) || s.use != useTrain && s.use != useMeasure || s.patient == "" {
			t.Errorf("%+v", s)
		}
		if earlier, ok := uses[s.patient]; ok && earlier != s.use {
			t.Errorf("%s both trains and measures", s.patient)
		}
		uses[s.patient] = s.use
	}
	for _, s := range scans {
		if _, err := os.Stat(corpus.Path(t, s.name)); err != nil {
			t.Error(err)
		}
	}
}

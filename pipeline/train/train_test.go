package main

import (
	"math"
	"math/rand/v2"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
)

func outputs(t *testing.T, net *nn.Network, s *scene) []float32 {
	t.Helper()
	result, err := nntest.Run(cpu.New(0), net, [3]int{sceneDepth, sceneSide, sceneSide}, s.seen[:], nn.TileBudget)
	if err != nil {
		t.Fatal(err)
	}
	return result[0]
}

func TestTrainingLearnsAndTheEncoderKeepsDistances(t *testing.T) {
	var s scene
	s.draw(rand.New(rand.NewPCG(0, 0)))
	var want []float32
	for _, clean := range &s.clean {
		target := clean.encoded()
		want = append(want, target[:]...)
	}
	model := newAutoencoder()
	before := nntest.Error(outputs(t, model.Network, &s), want)
	if err := fit(model, 30, func(int, float64) {}); err != nil {
		t.Fatal(err)
	}
	restored := outputs(t, model.Network, &s)
	if after := nntest.Error(restored, want); after > 0.7*before {
		t.Errorf("the error on an unseen scene went from %.2f to %.2f", before, after)
	}

	encoder, err := model.encoder()
	if err != nil {
		t.Fatal(err)
	}
	features := outputs(t, encoder, &s)
	distance := func(values []float32, dim, a, b int) (sum float64) {
		for d := range dim {
			sum += math.Pow(float64(values[a*dim+d]-values[b*dim+d]), 2)
		}
		return math.Sqrt(sum)
	}
	for voxel := 1; voxel < sceneVoxels; voxel += 997 {
		if got, want := distance(features, featureCount, 0, voxel), distance(restored, targetCount, 0, voxel); math.Abs(got-want) > 1e-3 {
			t.Fatalf("voxel %d: features are %v apart, reconstructions %v", voxel, got, want)
		}
	}
}

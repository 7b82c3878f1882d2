package main

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas32"

	"voxroom/internal/nn/grad"
	"voxroom/internal/parallel"
)

const (
	batchScenes = 4
	peakRate    = 3e-3
	warmUpShare = 0.03
	weightDecay = 0.01
	// maxGradient bounds the length of a gradient, so that one odd batch cannot undo the rest.
	maxGradient = 1
	reportEvery = 200
)

// fit minimises the squared error of the reconstruction. Every scene is new, and drawn from its own
// seed, so the result does not depend on the number of cores.
func fit(model autoencoder, steps int, report func(step int, loss float64)) error {
	parameters := grad.Parameters(model.Network)
	optimiser, sum := grad.NewAdamW(len(parameters), weightDecay), make([]float32, len(parameters))
	var lessons [batchScenes]lesson
	for i := range lessons {
		tape, err := grad.NewTape(model.Network, [3]int{sceneDepth, sceneSide, sceneSide})
		if err != nil {
			return err
		}
		defer tape.Close()
		lessons[i].tape = tape
	}

	loss, counted := 0.0, 0
	for step := 1; step <= steps; step++ {
		parallel.For(parallel.Threads(0), batchScenes, func(_, i int) { lessons[i].learn(rand.New(rand.NewPCG(uint64(step), uint64(i)))) })
		clear(sum)
		for i := range lessons {
			l := &lessons[i]
			if l.err != nil || math.IsNaN(l.loss) {
				return errors.Join(errors.New("training failed"), l.err)
			}
			for p, g := range l.gradient {
				sum[p] += g / batchScenes
			}
			loss, counted = loss+l.loss, counted+1
		}
		all := blas32.Vector{N: len(sum), Inc: 1, Data: sum}
		blas32.Scal(min(1, maxGradient/blas32.Nrm2(all)), all)
		done := float64(step) / float64(steps+1)
		optimiser.Update(parameters, sum, peakRate*min(done/warmUpShare, 1-done))
		if step%reportEvery == 0 || step == steps {
			report(step, loss/float64(counted))
			loss, counted = 0, 0
		}
	}
	return nil
}

// lesson is one scene of a batch.
type lesson struct {
	tape     *grad.Tape
	scene    scene
	gradient []float32
	loss     float64 // a voxel
	err      error
}

func (l *lesson) learn(random *rand.Rand) {
	l.scene.draw(random)
	l.loss = 0
	source := func(z int) []float32 { return l.scene.seen[z*sceneArea:] }
	l.gradient, l.err = l.tape.Gradient(source, func(z int, outputs, deltas []float32) {
		var squares float32
		for i, clean := range l.scene.clean[z*sceneArea:][:sceneArea] {
			target, output, delta := clean.encoded(), outputs[i*targetCount:][:targetCount], deltas[i*targetCount:][:targetCount]
			for c := range target {
				d := output[c] - target[c]
				squares, delta[c] = squares+d*d, d*(2.0/sceneVoxels)
			}
		}
		l.loss += float64(squares) / sceneVoxels
	})
}

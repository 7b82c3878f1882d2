package main

import (
	"math/rand/v2"
	"slices"

	"voxroom/classifier"
	"voxroom/internal/nn/grad"
)

const (
	steps        = 1500
	batchSize    = 48
	learningRate = 3e-3
	weightDecay  = 0.5
	// inputNoise, in standard deviations of each feature, keeps the network from leaning on a few bins.
	inputNoise = 0.5
	// keptOfType is how many samples of each type ship with the weights, for retraining.
	keptOfType = 40
)

// fit trains a network by back-propagation of the cross-entropy, with AdamW. Each type is drawn equally often.
func fit(samples []sample) *classifier.Network {
	r := rand.New(rand.NewPCG(1, 2))
	network := classifier.NewNetwork(classifier.FeatureCount, classifier.HiddenUnits, len(classifier.Types))
	network.Randomise(r)
	var all [][]float32
	for _, s := range samples {
		all = append(all, s.features)
	}
	standard, gradient := classifier.NewStandard(all), classifier.NewNetwork(network.Widths()...)
	urns, optimiser := sortIntoUrns(samples), grad.NewAdamW(len(network.Parameters), weightDecay)
	var features, targets []float32
	for step := range steps {
		features, targets = features[:0], targets[:0]
		for row := range batchSize {
			s := urns[row%len(urns)].draw(r)
			targets = append(targets, classifier.OneHot(s.output, len(classifier.Types))...)
			for _, x := range standard.Of(s.features) {
				features = append(features, x+inputNoise*classifier.NoiseAt(r.Uint64()))
			}
		}
		network.BackPropagate(gradient, features, targets)
		optimiser.Update(network.Parameters, gradient.Parameters, learningRate*(1-float64(step)/steps))
	}
	standard.FoldInto(network)
	return network
}

// keep returns samples at even steps through each type's weight, packed.
func keep(samples []sample) (packed []byte) {
	for _, u := range sortIntoUrns(samples) {
		for i := range keptOfType {
			packed = append(packed, classifier.PackSample(u.at((float64(i)+0.5)/keptOfType).features)...)
		}
	}
	return packed
}

// urn draws the samples of one type by their weights.
type urn struct {
	samples []sample
	ends    []float64 // running sum of the weights
}

func sortIntoUrns(samples []sample) []urn {
	urns, totals := make([]urn, len(classifier.Types)), make([]float64, len(classifier.Types))
	for _, s := range samples {
		u := &urns[s.output]
		totals[s.output] += s.weight
		u.samples, u.ends = append(u.samples, s), append(u.ends, totals[s.output])
	}
	return slices.DeleteFunc(urns, func(u urn) bool { return len(u.samples) == 0 })
}

func (u urn) draw(r *rand.Rand) sample { return u.at(r.Float64()) }

// at returns the sample at a share of the whole weight.
func (u urn) at(share float64) sample {
	i, _ := slices.BinarySearch(u.ends, share*u.ends[len(u.ends)-1])
	return u.samples[i]
}

package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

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
)

// fit trains a network by back-propagation of the cross-entropy, with AdamW. Each type is drawn equally often.
func fit(samples []sample) *classifier.Network {
	r := rand.New(rand.NewPCG(1, 2))
	network, gradient := classifier.NewNetwork(), classifier.NewNetwork()
	for _, layer := range []classifier.Layer{network.Hidden, network.Output} {
		for i := range layer.Weights.Data {
			layer.Weights.Data[i] = float32(r.NormFloat64() / math.Sqrt(float64(3*layer.Weights.Rows)))
		}
	}
	mean, scale := standardisation(samples)
	urns, optimiser := sortIntoUrns(samples), grad.NewAdamW(len(network.Parameters), weightDecay)
	batch, outputs := matrix(batchSize, classifier.FeatureCount), make([]int, batchSize)
	for step := range steps {
		for row := range outputs {
			s := urns[row%len(urns)].draw(r)
			outputs[row] = s.output
			for i, x := range s.features {
				batch.Data[row*batch.Stride+i] = (x-mean[i])*scale[i] + inputNoise*noiseAt(r.Uint64())
			}
		}
		backPropagate(gradient, network, batch, outputs)
		optimiser.Update(network.Parameters, gradient.Parameters, learningRate*(1-float64(step)/steps))
	}
	// The standardisation moves into the first layer, so that the network takes features as they are.
	for i := range mean {
		for unit := range network.Hidden.Bias {
			weight := &network.Hidden.Weights.Data[i*classifier.HiddenUnits+unit]
			*weight *= scale[i]
			network.Hidden.Bias[unit] -= *weight * mean[i]
		}
	}
	return network
}

func matrix(rows, columns int) blas32.General {
	return blas32.General{Rows: rows, Cols: columns, Stride: columns, Data: make([]float32, rows*columns)}
}

// backPropagate sets gradient to that of the mean cross-entropy of the batch.
func backPropagate(gradient, network *classifier.Network, batch blas32.General, outputs []int) {
	hidden, delta := network.Forward(batch)
	for row, output := range outputs {
		probabilities := delta.Data[row*delta.Stride:][:delta.Cols]
		classifier.Softmax(probabilities)
		probabilities[output]--
	}
	layerGradient(gradient.Output, hidden, delta)
	hiddenDelta := matrix(hidden.Rows, hidden.Cols)
	blas32.Gemm(blas.NoTrans, blas.Trans, 1, delta, network.Output.Weights, 0, hiddenDelta)
	for i, activation := range hidden.Data {
		if activation == 0 {
			hiddenDelta.Data[i] = 0
		}
	}
	layerGradient(gradient.Hidden, batch, hiddenDelta)
}

func layerGradient(gradient classifier.Layer, inputs, delta blas32.General) {
	share := 1 / float32(inputs.Rows)
	blas32.Gemm(blas.Trans, blas.NoTrans, share, inputs, delta, 0, gradient.Weights)
	clear(gradient.Bias)
	for i, d := range delta.Data {
		gradient.Bias[i%delta.Cols] += share * d
	}
}

func standardisation(samples []sample) (mean, scale []float32) {
	const leastDeviation = 0.01 // a bin that is nearly always empty must not be blown up
	for i := range classifier.FeatureCount {
		var sum, squares float64
		for _, s := range samples {
			x := float64(s.features[i])
			sum, squares = sum+x, squares+x*x
		}
		n := float64(len(samples))
		mean = append(mean, float32(sum/n))
		scale = append(scale, float32(1/(math.Sqrt(max(squares/n-sum*sum/(n*n), 0))+leastDeviation)))
	}
	return mean, scale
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

func (u urn) draw(r *rand.Rand) sample {
	i, _ := slices.BinarySearch(u.ends, r.Float64()*u.ends[len(u.ends)-1])
	return u.samples[i]
}

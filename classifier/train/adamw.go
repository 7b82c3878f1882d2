package main

import "math"

// adamW is the optimiser of Loshchilov and Hutter (2019).
type adamW struct {
	mean, square []float64
	steps        float64
}

func newAdamW(parameters int) *adamW {
	return &adamW{mean: make([]float64, parameters), square: make([]float64, parameters)}
}

func (a *adamW) update(parameters, gradient []float32, rate float64) {
	const beta1, beta2, epsilon = 0.9, 0.99, 1e-8
	a.steps++
	unbiased := math.Sqrt(1-math.Pow(beta2, a.steps)) / (1 - math.Pow(beta1, a.steps))
	for i, g := range gradient {
		a.mean[i] += (1 - beta1) * (float64(g) - a.mean[i])
		a.square[i] += (1 - beta2) * (float64(g)*float64(g) - a.square[i])
		parameters[i] -= float32(rate * (unbiased*a.mean[i]/(math.Sqrt(a.square[i])+epsilon) + weightDecay*float64(parameters[i])))
	}
}

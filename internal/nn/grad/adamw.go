package grad

import "math"

// AdamW is the optimiser of Loshchilov and Hutter (2019).
type AdamW struct {
	decay        float64
	mean, square []float64
	steps        float64
}

// NewAdamW returns an optimiser that shrinks each parameter by decay times the rate at every step.
func NewAdamW(parameters int, decay float64) *AdamW {
	return &AdamW{decay: decay, mean: make([]float64, parameters), square: make([]float64, parameters)}
}

// Update takes one step down the gradient.
func (a *AdamW) Update(parameters, gradient []float32, rate float64) {
	const beta1, beta2, epsilon = 0.9, 0.99, 1e-8
	a.steps++
	unbiased := math.Sqrt(1-math.Pow(beta2, a.steps)) / (1 - math.Pow(beta1, a.steps))
	for i, g := range gradient {
		a.mean[i] += (1 - beta1) * (float64(g) - a.mean[i])
		a.square[i] += (1 - beta2) * (float64(g)*float64(g) - a.square[i])
		parameters[i] -= float32(rate * (unbiased*a.mean[i]/(math.Sqrt(a.square[i])+epsilon) + a.decay*float64(parameters[i])))
	}
}

package grad

import "math"

// Optimiser takes steps down a gradient. Its exported fields are all that it remembers.
type Optimiser struct {
	Steps         float64
	First, Second []float64 // running averages, for each parameter

	decay float64
	rule  func(o *Optimiser, parameters, gradient []float32, rate float64)
}

// NewAdamW returns the optimiser of Loshchilov and Hutter (2019). It shrinks each parameter by decay
// times the rate at every step.
func NewAdamW(parameters int, decay float64) *Optimiser {
	return &Optimiser{First: make([]float64, parameters), Second: make([]float64, parameters), decay: decay, rule: adamW}
}

// NewAdaDelta returns Zeiler's ADADELTA (2012), whose usual rate is 1. It adds decay times each
// parameter to its gradient.
func NewAdaDelta(parameters int, decay float64) *Optimiser {
	o := NewAdamW(parameters, decay)
	o.rule = adaDelta
	return o
}

// Update takes one step.
func (o *Optimiser) Update(parameters, gradient []float32, rate float64) {
	o.Steps++
	o.rule(o, parameters, gradient, rate)
}

func adamW(o *Optimiser, parameters, gradient []float32, rate float64) {
	const beta1, beta2, epsilon = 0.9, 0.99, 1e-8
	mean, square := o.First, o.Second
	unbiased := math.Sqrt(1-math.Pow(beta2, o.Steps)) / (1 - math.Pow(beta1, o.Steps))
	for i, g := range gradient {
		mean[i] += (1 - beta1) * (float64(g) - mean[i])
		square[i] += (1 - beta2) * (float64(g)*float64(g) - square[i])
		parameters[i] -= float32(rate * (unbiased*mean[i]/(math.Sqrt(square[i])+epsilon) + o.decay*float64(parameters[i])))
	}
}

func adaDelta(o *Optimiser, parameters, gradient []float32, rate float64) {
	const momentum, epsilon = 0.9, 1e-6
	gradients, steps := o.First, o.Second // the means of their squares
	for i, p := range parameters {
		g := float64(gradient[i]) + o.decay*float64(p)
		gradients[i] += (1 - momentum) * (g*g - gradients[i])
		step := g * math.Sqrt((steps[i]+epsilon)/(gradients[i]+epsilon))
		steps[i] += (1 - momentum) * (step*step - steps[i])
		parameters[i] -= float32(rate * step)
	}
}

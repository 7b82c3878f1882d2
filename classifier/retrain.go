package classifier

import (
	"math/rand/v2"

	"voxroom/internal/nn/grad"
)

// GoalMSE is the mean squared error of the outputs under which the paper stops training.
const GoalMSE = 0.003

// Sample is an input, and the outputs that it should give.
type Sample struct{ Features, Target []float32 }

// Group is some samples, and how many of them each step of training takes.
type Group struct {
	Samples []Sample
	PerStep int
	// Noise is the deviation of what is added to each feature, so that a sample stands for its neighbours too.
	Noise float32
}

// Schedule bounds a retraining.
type Schedule struct {
	Rate       float64
	EpochLimit int
	// Settled, unless nil, must hold as well for the training to end before the limit.
	Settled func() bool
}

// Progress is where a retraining ended.
type Progress struct {
	Epochs int
	MSE    float64 // of the group with the highest
}

// Retrain trains until each group's error is under [GoalMSE], or to the limit. An epoch shows every
// sample at least once. The result depends on nothing but the arguments.
func (n *Network) Retrain(schedule Schedule, groups ...Group) (p Progress) {
	r := rand.New(rand.NewPCG(1, 2))
	gradient, optimiser := NewNetwork(n.Widths()...), grad.NewAdamW(len(n.Parameters), 0)
	var features, targets []float32
	for ; ; p.Epochs++ {
		steps, orders := 0, make([][]int, len(groups))
		p.MSE = 0
		for i, g := range groups {
			p.MSE, orders[i] = max(p.MSE, n.meanSquaredError(g.Samples)), r.Perm(len(g.Samples))
			steps = max(steps, (len(g.Samples)+g.PerStep-1)/g.PerStep)
		}
		if p.Epochs == schedule.EpochLimit || p.MSE < GoalMSE && (schedule.Settled == nil || schedule.Settled()) {
			return p
		}
		for step := range steps {
			features, targets = features[:0], targets[:0]
			for i, g := range groups {
				for row := range g.PerStep {
					sample, salt := g.Samples[orders[i][(step*g.PerStep+row)%len(g.Samples)]], r.Uint64()
					for j, x := range sample.Features {
						features = append(features, x+g.Noise*NoiseAt(salt+uint64(j)))
					}
					targets = append(targets, sample.Target...)
				}
			}
			n.BackPropagate(gradient, features, targets)
			optimiser.Update(n.Parameters, gradient.Parameters, schedule.Rate)
		}
	}
}

func (n *Network) meanSquaredError(samples []Sample) float64 {
	var features, targets []float32
	for _, s := range samples {
		features, targets = append(features, s.Features...), append(targets, s.Target...)
	}
	sum := 0.0
	for i, output := range n.Outputs(features) {
		sum += float64((output - targets[i]) * (output - targets[i]))
	}
	return sum / float64(len(targets))
}

// OneHot returns the target that names one of count outputs.
func OneHot(output, count int) []float32 {
	target := make([]float32, count)
	target[output] = 1
	return target
}

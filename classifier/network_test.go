package classifier

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomise(r *rand.Rand, values []float32) []float32 {
	for i := range values {
		values[i] = float32(0.5 * r.NormFloat64())
	}
	return values
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, independent := range []bool{false, true} {
		network, gradient := NewNetwork(7, 6, 5, 4), NewNetwork(7, 6, 5, 4)
		if independent {
			network.Activate = Sigmoid
		}
		randomise(r, network.Parameters)
		features, targets := randomise(r, make([]float32, 3*7)), slices.Concat(OneHot(0, 4), OneHot(3, 4), OneHot(1, 4))
		loss := func() (mean float64) {
			for i, output := range network.Outputs(features) {
				if targets[i] == 1 {
					mean -= math.Log(float64(output)) / 3
				} else if independent {
					mean -= math.Log(float64(1-output)) / 3
				}
			}
			return mean
		}
		network.BackPropagate(gradient, features, targets)
		const step = 1e-3
		for i := range network.Parameters {
			network.Parameters[i] += step
			above := loss()
			network.Parameters[i] -= 2 * step
			below := loss()
			network.Parameters[i] += step
			if want := (above - below) / (2 * step); math.Abs(want-float64(gradient.Parameters[i])) > 1e-3 {
				t.Errorf("parameter %d: gradient %g, by differences %g", i, gradient.Parameters[i], want)
			}
		}
	}
}

func TestAnAddedOutputLeavesTheOthers(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	network, features := NewNetwork(7, 6, 3), randomise(r, make([]float32, 7))
	randomise(r, network.Parameters)
	if got, want := network.withOutputs(1).Logits(features), append(network.Logits(features), 0); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRetrainingEndsAtTheGoalOrTheLimit(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	a, b := randomise(r, make([]float32, 7)), randomise(r, make([]float32, 7))
	retrain := func(second []float32) Progress {
		network := NewNetwork(7, 6, 2)
		network.Randomise(r)
		return network.Retrain(Schedule{Rate: 0.02, EpochLimit: 500}, Group{Samples: []Sample{{a, OneHot(0, 2)}, {second, OneHot(1, 2)}}, PerStep: 2})
	}
	if p := retrain(b); p.MSE >= GoalMSE || p.Epochs == 0 || p.Epochs == 500 {
		t.Errorf("two samples: %+v", p)
	}
	if p := retrain(a); p.MSE < 0.24 || p.Epochs != 500 {
		t.Errorf("one sample with two types: %+v", p)
	}
}

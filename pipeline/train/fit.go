package train

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"voxroom/config"
	"voxroom/internal/nn/grad"
)

const (
	warmUpShare = 0.03
	// frozenShare is the last part of a run, in which batch norms use their running averages, so that
	// the weights end up fitted to those and not to each batch's.
	frozenShare = 0.2
	// maxGradient bounds the length of a gradient, so that one odd batch cannot undo the rest.
	maxGradient = 1
	// The weight decays. ADADELTA's is that of Cheng et al.
	adamDecay, adaDeltaDecay = 0.01, 5e-4
)

// task is a network and what it is to learn.
type task interface {
	// network also returns the size (z, y, x) of an example.
	network() (*learner, [3]int)
	newExample() example
}

// example is one place in the batch.
type example interface {
	draw(d dice, s *grad.Sample)
	// loss returns that of the last draw, and writes its derivatives.
	loss(s *grad.Sample) float64
}

// newDice gives each example of each step its own draws, so that neither the number of cores nor a
// resumption changes a run.
func newDice(seed uint64, step, example int) dice {
	return dice{rand.New(rand.NewPCG(seed, uint64(step)<<16|uint64(example)))}
}

// session is a run in progress.
type session struct {
	recipe   *config.Recipe
	tape     *grad.Tape
	examples []example
	state
}

func newSession(recipe *config.Recipe, t task, threads int) (s *session, err error) {
	l, dims := t.network()
	s = &session{recipe: recipe, state: state{Parameters: grad.Parameters(l.Network), Statistics: grad.Statistics(l.Network)}}
	if s.Optimiser = grad.NewAdamW(len(s.Parameters), adamDecay); recipe.Training.Optimiser == config.AdaDelta {
		s.Optimiser = grad.NewAdaDelta(len(s.Parameters), adaDeltaDecay)
	}
	for range recipe.Training.Batch {
		s.examples = append(s.examples, t.newExample())
	}
	s.tape, err = grad.NewTape(l.Network, dims, len(s.examples), threads)
	return s, err
}

// gradient runs a step's examples, and shows each to observe after its loss, unless that is nil.
func (s *session) gradient(step int, share float32, observe func(i int, sample *grad.Sample)) (gradient []float32, loss float64, err error) {
	seed, losses := uint64(s.recipe.Training.Seed), make([]float64, len(s.examples))
	gradient, err = s.tape.Gradient(grad.Step{
		Share: share, Seed: seed<<32 + uint64(step),
		Fill: func(i int, sample *grad.Sample) { s.examples[i].draw(newDice(seed, step, i), sample) },
		Loss: func(i int, sample *grad.Sample) {
			if losses[i] = s.examples[i].loss(sample); observe != nil {
				observe(i, sample)
			}
		},
	})
	if loss = floats.Sum(losses) / float64(len(losses)); err == nil && (math.IsNaN(loss) || math.IsInf(loss, 0)) {
		err = errors.New("the loss has grown without bound; write a lower rate under [training]")
	}
	return gradient, loss, err
}

// step takes the next one. The rate rises briefly, and then falls evenly to nothing.
func (s *session) step() (loss float64, err error) {
	settings := s.recipe.Training
	done := float64(s.steps()+1) / float64(settings.Steps+1)
	// The running averages span about a quarter of the steps so far, and at most fifty.
	share := max(4/float32(s.steps()+4), 0.02)
	if done > 1-frozenShare {
		share = 0
	}
	gradient, loss, err := s.gradient(s.steps()+1, share, nil)
	if err != nil {
		return loss, err
	}
	all := blas32.Vector{N: len(gradient), Inc: 1, Data: gradient}
	blas32.Scal(min(1/float32(settings.Batch), float32(maxGradient/math.Sqrt(blas32.DDot(all, all)))), all)
	s.Optimiser.Update(s.Parameters, gradient, settings.Rate*min(done/warmUpShare, 1-done))
	return loss, nil
}

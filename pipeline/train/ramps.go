package train

import (
	"gonum.org/v1/gonum/interp"

	"voxroom/pipeline"
)

// ramps spreads an input value over targets that rise one after another. The squared distance
// between two values then grows in step with their difference, so that small differences count
// beside large ones.
type ramps struct {
	count   int
	heights []float32 // of each ramp, for each step
}

const (
	rampSteps = 1024
	inputSpan = 1 + 2*pipeline.Overshoot
)

// evenMarks spreads ramps evenly over all that an input can be.
var evenMarks = []float64{-pipeline.Overshoot, 1 + pipeline.Overshoot}

// newRamps lays as many between one of the ascending marks and the next as between any others.
func newRamps(count int, weight float32, marks []float64) ramps {
	ranks := make([]float64, len(marks))
	for i := range ranks {
		ranks[i] = float64(i) / float64(len(marks)-1)
	}
	var rank interp.PiecewiseLinear
	_ = rank.Fit(marks, ranks) // returns no error
	r := ramps{count: count}
	for step := range rampSteps + 1 {
		along := float32(rank.Predict(float64(step)/rampSteps*inputSpan-pipeline.Overshoot)) * float32(count+1)
		for ramp := range count {
			r.heights = append(r.heights, weight*unit((along-float32(ramp))/2)) // each overlaps half of the next
		}
	}
	return r
}

func (r ramps) at(value float32) []float32 {
	return r.heights[int(rampSteps*unit((value+pipeline.Overshoot)/inputSpan))*r.count:][:r.count]
}

// restore writes the derivative of scale·‖outputs − targets‖², and returns that square unscaled.
func restore(deltas, outputs, targets []float32, scale float32) (squares float32) {
	deltas, outputs = deltas[:len(targets)], outputs[:len(targets)]
	for i, target := range targets {
		d := outputs[i] - target
		squares, deltas[i] = squares+d*d, 2*scale*d
	}
	return squares
}

func unit(x float32) float32 {
	if x < 0 {
		return 0
	}
	if x > 1 {
		return 1
	}
	return x
}

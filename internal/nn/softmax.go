package nn

import (
	"math"
	"slices"
)

// Softmax turns each voxel's channels into probabilities, or their logarithms.
type Softmax struct{ Log bool }

// Probabilities turns logits into probabilities, in place. That of a logit is exp(logit − highest) / sum.
func Probabilities(values []float32) (highest, sum float32) {
	highest = slices.Max(values)
	for i, logit := range values {
		if values[i] = 1; logit != highest {
			// The floor keeps what follows clear of subnormal numbers, which are slow.
			values[i] = float32(math.Exp(float64(max(logit-highest, -30))))
		}
		sum += values[i]
	}
	for i := range values {
		values[i] /= sum
	}
	return highest, sum
}

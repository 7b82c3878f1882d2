package classifier

import "math"

// Standard gives each feature mean 0 and deviation 1 over some samples, which is how networks train best.
type Standard struct{ mean, scale []float32 }

// NewStandard measures the samples' features.
func NewStandard(samples [][]float32) (s Standard) {
	const leastDeviation = 0.01 // a bin that is nearly always empty must not be blown up
	sums, squares := make([]float64, len(samples[0])), make([]float64, len(samples[0]))
	for _, features := range samples {
		for i, x := range features {
			sums[i] += float64(x)
			squares[i] += float64(x) * float64(x)
		}
	}
	n := float64(len(samples))
	for i, sum := range sums {
		s.mean = append(s.mean, float32(sum/n))
		s.scale = append(s.scale, float32(1/(math.Sqrt(max(squares[i]/n-sum*sum/(n*n), 0))+leastDeviation)))
	}
	return s
}

// Of returns the features, standardised.
func (s Standard) Of(features []float32) []float32 {
	standard := make([]float32, len(features))
	for i, x := range features {
		standard[i] = (x - s.mean[i]) * s.scale[i]
	}
	return standard
}

// FoldInto turns a network on standardised features into the same one on features as they are.
func (s Standard) FoldInto(n *Network) {
	first := n.Layers[0]
	for i := range s.mean {
		for unit := range first.Bias {
			weight := &first.Weights.Data[i*first.Weights.Stride+unit]
			*weight *= s.scale[i]
			first.Bias[unit] -= *weight * s.mean[i]
		}
	}
}

// unfoldFrom is the inverse of FoldInto.
func (s Standard) unfoldFrom(n *Network) {
	var inverse Standard
	for i, mean := range s.mean {
		inverse.mean, inverse.scale = append(inverse.mean, -mean*s.scale[i]), append(inverse.scale, 1/s.scale[i])
	}
	inverse.FoldInto(n)
}

// NoiseAt returns a nearly normal deviate for each key: the sum of four bytes of its hash.
func NoiseAt(key uint64) float32 {
	const multiplier = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
	key *= multiplier
	key = (key ^ key>>32) * multiplier
	return (float32(int(key>>56+key>>48&255+key>>40&255+key>>32&255)) - 510) / 147.8
}

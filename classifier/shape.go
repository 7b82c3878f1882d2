package classifier

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"voxroom/internal/volume"
)

const shapeFeatures = 3 + 3*len(reaches) + 1

// shape sums up the foreground in numbers that no flip or swap of axes changes.
type shape struct {
	spacing        volume.Vec
	centre, spread volume.Vec // mean and standard deviation of the position, in mm
	// grain holds the eigenvalues of the mean outer product of gradients, as shares of their sum.
	// A limb or a spine changes little along its length; a brain changes alike in all directions.
	grain [len(reaches)][]float64
	fill  float64 // share of the probes that are foreground
}

func measureShape(f Field, probes []probe) shape {
	s := shape{spacing: f.Spacing}
	var (
		sum, squares volume.Vec
		tensors      [len(reaches)][9]float64
		count        float64
	)
	for i := range probes {
		p := &probes[i]
		if p.value <= foregroundShare {
			continue
		}
		count++
		for axis, at := range p.voxel {
			sum[axis] += float64(at)
			squares[axis] += float64(at) * float64(at)
		}
		for r, around := range p.around {
			// Dividing by the steepness keeps the few strongest edges from deciding alone.
			weight := 1 / (around.steepness() + 0.01)
			for a, ga := range around.gradient {
				for b, gb := range around.gradient {
					tensors[r][3*a+b] += float64(weight * ga * gb)
				}
			}
		}
	}
	s.fill, count = count/float64(len(probes)), max(count, 1)
	for axis, spacing := range f.Spacing {
		mean := sum[axis] / count
		s.centre[axis] = mean * spacing
		s.spread[axis] = math.Sqrt(max(squares[axis]/count-mean*mean, 0)+1.0/12) * spacing
	}
	for r, tensor := range tensors {
		s.grain[r] = eigenShares(tensor)
	}
	return s
}

func eigenShares(tensor [9]float64) []float64 {
	var eigen mat.EigenSym
	trace := tensor[0] + tensor[4] + tensor[8]
	if !(trace > 0) || !eigen.Factorize(mat.NewSymDense(3, tensor[:]), false) {
		return make([]float64, 3)
	}
	values := eigen.Values(nil)
	return []float64{values[0] / trace, values[1] / trace, values[2] / trace}
}

// shell returns how far out a voxel lies: 0 in the core of the foreground, 1 beyond its rim.
func (s *shape) shell(voxel [3]int) float32 {
	// In standard deviations, a solid ellipsoid ends at √5.
	const core, beyond = 0.7, 2.7
	var offset volume.Vec
	for axis, at := range voxel {
		offset[axis] = (float64(at)*s.spacing[axis] - s.centre[axis]) / s.spread[axis]
	}
	return float32((offset.Norm() - core) / (beyond - core))
}

func (s *shape) appendTo(features []float32) []float32 {
	const headSpread = 40 // mm
	a, b, c := s.spread[0], s.spread[1], s.spread[2]
	for _, spread := range []float64{min(a, b, c), max(min(a, b), min(max(a, b), c)), max(a, b, c)} {
		features = append(features, squash(float32(spread), headSpread))
	}
	for _, shares := range s.grain {
		for _, share := range shares {
			features = append(features, float32(share))
		}
	}
	return append(features, float32(s.fill))
}

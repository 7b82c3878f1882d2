package pipeline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"voxroom/internal/nn"
)

const (
	// The network runs twice on sampled slices. Of n, they are √n or one in sliceStride, and more
	// while they take less than freeWork multiply-adds, which is about a tenth of a second.
	sliceStride = 16
	freeWork    = 2e10
)

// endRuns are the runs at each end of a volume, where a 3D network meets its padding, and so gives
// features like no others.
var endRuns = []int{1, 3}

// runBounds cuts the survey's slices into runs, counted from its first.
func (r *run) runBounds() []int {
	n := r.survey.end - r.survey.first
	affordable := int(min(freeWork/(r.plan.MultiplyAdds()/float64(n)+1), float64(n)))
	count := max((n+sliceStride-1)/sliceStride, int(math.Sqrt(float64(n))), affordable)
	bounds := []int{0}
	for i := range count {
		bounds = append(bounds, (i+1)*n/count)
	}
	if !r.net.Flat() {
		for _, depth := range endRuns {
			bounds = append(bounds, min(depth, n), max(n-depth, 0))
		}
	}
	slices.Sort(bounds)
	return slices.Compact(bounds)
}

// phases returns how many slices in a row a network that pools along z treats each in its own way.
// Beyond a few, they differ little.
func (r *run) phases() int {
	const most = 4
	largest := 1.0
	for layer := range r.net.Layers {
		largest = max(largest, r.net.Stride(nn.Tensor(layer+1), nn.Z))
	}
	return int(min(largest, most))
}

// sampleSlices picks from each run the slice richest in rare intensities, and its neighbours of the
// other phases. It also returns, for each slice picked, how many times its own voxels it stands for.
func (r *run) sampleSlices(rarity *[levels]float64) (chosen []int, standsFor map[int]float64) {
	standsFor = map[int]float64{}
	bounds, phases := r.runBounds(), r.phases()
	for i, end := range bounds[1:] {
		first, best := bounds[i], 0
		scores, inside := make([]float64, end-first), make([]float64, end-first)
		for z := range scores {
			// The sum of the shares that the slice holds of each level.
			for level, voxels := range r.survey.slices[r.survey.first+first+z].histogram {
				scores[z] += float64(voxels) * rarity[level] * rarity[level]
				inside[z] += float64(voxels)
			}
			if scores[z] > scores[best] {
				best = z
			}
		}
		from := max(min(best, len(scores)-phases), 0)
		picked := inside[from:min(from+phases, len(scores))]
		for z, voxels := range picked {
			if z += first + from; voxels > 0 {
				chosen, standsFor[z] = append(chosen, z), floats.Sum(inside)/floats.Sum(picked)
			}
		}
	}
	return chosen, standsFor
}

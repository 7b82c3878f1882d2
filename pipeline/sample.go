package pipeline

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"voxroom/internal/nn"
	"voxroom/pipeline/vq"
)

const (
	sampleVectors = 1 << 16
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

// sample returns the features of some voxels inside, with rare intensities over-represented:
// in radiology the outlier is the finding.
func (r *run) sample(ctx context.Context) (vq.Sample, error) {
	rarity, total := r.survey.rarities(), 0.0
	chosen, standsFor := r.sampleSlices(&rarity)
	for _, z := range chosen {
		for level, voxels := range r.survey.slices[r.survey.first+z].histogram {
			total += standsFor[z] * float64(voxels) * rarity[level]
		}
	}

	sample := vq.Sample{Dim: r.net.Channels(r.net.Features)}
	sample.Vectors = make([]float32, 0, (sampleVectors+sampleVectors/16)*sample.Dim)
	random, values, gain := rand.New(rand.NewPCG(3, 4)), make([]float32, r.working.area()), r.scale.gain()
	var pixels []int32
	err := r.engine.Run(ctx, r.plan, r.source(), chosen, r.reporting(0, sampleShare, len(chosen), func(out nn.Output) error {
		k, tile := r.survey.first+out.Z, out.Features.Rect
		r.working.read(values, k)
		var chance [levels]float32
		for level := range chance {
			chance[level] = float32(min(sampleVectors*standsFor[out.Z]*rarity[level]/total, 1))
		}
		pixels = pixels[:0]
		for y := range tile.Dy() {
			row := r.sliceIndex(tile.Min.X, tile.Min.Y+y)
			for x, v := range values[row:][:tile.Dx()] {
				if p := chance[r.scale.level(v, gain)]; !r.survey.slices[k].outside.has(row+x) && random.Float32() < p {
					pixels, sample.Weights = append(pixels, int32(y*tile.Dx()+x)), append(sample.Weights, float32(standsFor[out.Z])/p)
				}
			}
		}
		if len(pixels) == 0 {
			return nil
		}
		held := len(sample.Vectors)
		sample.Vectors = slices.Grow(sample.Vectors, len(pixels)*sample.Dim)[:held+len(pixels)*sample.Dim]
		return r.backend.Gather(sample.Vectors[held:], out.Features, pixels)
	}))
	// Distances square the features, and must stay within float32.
	if err == nil && slices.ContainsFunc(sample.Vectors, func(v float32) bool { return !(math.Abs(float64(v)) < 1e17) }) {
		err = errors.New("pipeline: the network's features overflow on this volume; give the model a normalisation")
	}
	return sample, err
}

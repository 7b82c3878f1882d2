package pipeline

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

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

// sampleSlices picks, from each of some equal runs of slices, the one richest in rare intensities.
// Slices are counted from the survey's first.
func (r *run) sampleSlices(rarity *[levels]float64) []int {
	candidates := r.survey.slices[r.survey.first:r.survey.end]
	affordable := int(min(freeWork/(r.plan.MultiplyAdds()/float64(len(candidates))+1), float64(len(candidates))))
	count := max((len(candidates)+sliceStride-1)/sliceStride, int(math.Sqrt(float64(len(candidates)))), affordable)
	var chosen []int
	for stratum := range count {
		best, highest := -1, 0.0
		for z := stratum * len(candidates) / count; z < (stratum+1)*len(candidates)/count; z++ {
			// The sum of the shares that the slice holds of each level.
			score := 0.0
			for level, voxels := range candidates[z].histogram {
				score += float64(voxels) * rarity[level] * rarity[level]
			}
			if score > highest {
				best, highest = z, score
			}
		}
		if best >= 0 {
			chosen = append(chosen, best)
		}
	}
	return chosen
}

// sample returns the features of some voxels inside, with rare intensities over-represented:
// in radiology the outlier is the finding.
func (r *run) sample(ctx context.Context) (vq.Sample, error) {
	rarity := r.survey.rarities()
	chosen, total := r.sampleSlices(&rarity), 0.0
	for _, z := range chosen {
		for level, voxels := range r.survey.slices[r.survey.first+z].histogram {
			total += float64(voxels) * rarity[level]
		}
	}
	var chance [levels]float32
	for level := range chance {
		chance[level] = float32(min(sampleVectors*rarity[level]/total, 1))
	}

	sample := vq.Sample{Dim: r.net.Channels(r.net.Features)}
	sample.Vectors = make([]float32, 0, (sampleVectors+sampleVectors/16)*sample.Dim)
	random, values, gain := rand.New(rand.NewPCG(3, 4)), make([]float32, r.working.area()), r.scale.gain()
	var pixels []int32
	err := r.engine.Run(ctx, r.plan, r.source(), chosen, r.reporting(0, sampleShare, len(chosen), func(out nn.Output) error {
		k, tile := r.survey.first+out.Z, out.Features.Rect
		r.working.read(values, k)
		pixels = pixels[:0]
		for y := range tile.Dy() {
			row := r.sliceIndex(tile.Min.X, tile.Min.Y+y)
			for x, v := range values[row:][:tile.Dx()] {
				if p := chance[r.scale.level(v, gain)]; !r.survey.slices[k].outside.has(row+x) && random.Float32() < p {
					pixels, sample.Weights = append(pixels, int32(y*tile.Dx()+x)), append(sample.Weights, 1/p)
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

package pipeline

import (
	"context"
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/pipeline/vq"
)

const (
	sampleVectors = 1 << 16
	// exactWork is the most multiply-adds of sampling that the CPU does for a GPU: about two seconds of two cores.
	exactWork = 5e11
)

// sampler runs the network for the codebook's sake.
type sampler struct {
	*run
	backend   nn.Backend
	engine    *nn.Engine
	rarity    [levels]float64
	chosen    []int
	standsFor map[int]float64
}

// newSampler uses the CPU where that is affordable, whatever the backend. Half precision would change
// the seeds that k-means draws, and with them the tree.
func (r *run) newSampler() (s *sampler, err error) {
	s = &sampler{run: r, backend: r.backend, engine: r.engine, rarity: r.survey.rarities()}
	s.chosen, s.standsFor = r.sampleSlices(&s.rarity)
	if r.backend.Name() != "cpu" && r.plan.MultiplyAddsOf(s.chosen) <= exactWork {
		s.backend = cpu.New(r.threads)
		s.engine, err = nn.NewEngine(r.net, s.backend)
	}
	return s, err
}

func (s *sampler) close() {
	if s.engine != s.run.engine {
		s.engine.Close()
	}
}

// sample returns the features of some voxels inside, with rare intensities over-represented:
// in radiology the outlier is the finding.
func (s *sampler) sample(ctx context.Context) (vq.Sample, error) {
	rarity, chosen, standsFor, total := &s.rarity, s.chosen, s.standsFor, 0.0
	for _, z := range chosen {
		for level, voxels := range s.survey.slices[s.survey.first+z].histogram {
			total += standsFor[z] * float64(voxels) * rarity[level]
		}
	}

	sample := vq.Sample{Dim: s.net.Channels(s.net.Features)}
	sample.Vectors = make([]float32, 0, (sampleVectors+sampleVectors/16)*sample.Dim)
	random, values, gain := rand.New(rand.NewPCG(3, 4)), make([]float32, s.working.area()), s.scale.gain()
	var pixels []int32
	err := s.engine.Run(ctx, s.plan, s.source(), chosen, s.reporting(0, sampleShare, len(chosen), func(out nn.Output) error {
		k, tile := s.survey.first+out.Z, out.Features.Rect
		s.working.read(values, k)
		var chance [levels]float32
		for level := range chance {
			chance[level] = float32(min(sampleVectors*standsFor[out.Z]*rarity[level]/total, 1))
		}
		pixels = pixels[:0]
		for y := range tile.Dy() {
			row := s.sliceIndex(tile.Min.X, tile.Min.Y+y)
			for x, v := range values[row:][:tile.Dx()] {
				if p := chance[s.scale.level(v, gain)]; !s.survey.slices[k].outside.has(row+x) && random.Float32() < p {
					pixels, sample.Weights = append(pixels, int32(y*tile.Dx()+x)), append(sample.Weights, float32(standsFor[out.Z])/p)
				}
			}
		}
		if len(pixels) == 0 {
			return nil
		}
		held := len(sample.Vectors)
		sample.Vectors = slices.Grow(sample.Vectors, len(pixels)*sample.Dim)[:held+len(pixels)*sample.Dim]
		return s.backend.Gather(sample.Vectors[held:], out.Features, pixels)
	}))
	// Distances square the features, and must stay within float32.
	if err == nil && slices.ContainsFunc(sample.Vectors, func(v float32) bool { return !(math.Abs(float64(v)) < 1e17) }) {
		err = errors.New("pipeline: the network's features overflow on this volume; give the model a normalisation")
	}
	return sample, err
}

// emptyFeatures returns what the network makes of the middle of empty space.
func (s *sampler) emptyFeatures(ctx context.Context) ([]float32, error) {
	const side = 2*bodyMargin + 1
	plan, err := nn.NewPlan(s.net, [3]int{side, side, side}, nn.TileBudget)
	if err != nil {
		return nil, err
	}
	row := slices.Repeat(s.emptyVoxel(), side)
	features, middle := make([]float32, s.net.Channels(s.net.Features)), image.Pt(side/2, side/2)
	return features, s.engine.Run(ctx, plan, func(dst []float32, _, _, _ int) { copy(dst, row) }, []int{side / 2}, func(out nn.Output) error {
		tile := out.Features.Rect
		if !middle.In(tile) {
			return nil
		}
		p := middle.Sub(tile.Min)
		return s.backend.Gather(features, out.Features, []int32{int32(p.Y*tile.Dx() + p.X)})
	})
}

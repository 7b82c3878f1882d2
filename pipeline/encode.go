package pipeline

import (
	"context"
	"image"
	"slices"

	"voxroom/config"
	"voxroom/internal/nn"
)

// encode runs the network over every slice and turns each plane into codes as it appears.
func (r *run) encode(ctx context.Context, centroids []float32, imbalance config.Imbalance, result *Result) error {
	dim := r.net.Channels(r.net.Features)
	coder, err := r.backend.Coder(centroids, dim)
	if err != nil {
		return err
	}
	defer coder.Free()
	var classifier nn.Coder
	if result.Classes != nil {
		if classifier, err = newClassifier(r.backend, r.net.Channels(r.net.Classes), imbalance); err != nil {
			return err
		}
		defer classifier.Free()
	}

	width, all := r.working.grid.Dims[0], r.plan.Slices()
	return r.engine.Run(ctx, r.plan, r.source(), all, r.reporting(sampleShare, 1, len(all), func(out nn.Output) error {
		slice, corner := (r.survey.first+out.Z)*r.working.area(), out.Features.Rect.Min
		at := slice + r.sliceIndex(corner.X, corner.Y)
		if result.Features != nil {
			if err := nn.Download(r.backend, result.Features[(slice+r.sliceIndex(0, 0))*dim:], width, out.Features); err != nil {
				return err
			}
		}
		if classifier != nil {
			if err := classifier.Encode(result.Classes[at:], width, out.Classes); err != nil {
				return err
			}
		}
		return coder.Encode(result.Codes[at:], width, out.Features)
	}))
}

// emptyFeatures returns what the network makes of the middle of empty space.
func (r *run) emptyFeatures(ctx context.Context) ([]float32, error) {
	const side = 2*bodyMargin + 1
	plan, err := nn.NewPlan(r.net, [3]int{side, side, side}, nn.TileBudget)
	if err != nil {
		return nil, err
	}
	slice := slices.Repeat(r.emptyVoxel(), side*side)
	features, middle := make([]float32, r.net.Channels(r.net.Features)), image.Pt(side/2, side/2)
	return features, r.engine.Run(ctx, plan, func(int) []float32 { return slice }, []int{side / 2}, func(out nn.Output) error {
		tile := out.Features.Rect
		if !middle.In(tile) {
			return nil
		}
		p := middle.Sub(tile.Min)
		return r.backend.Gather(features, out.Features, []int32{int32(p.Y*tile.Dx() + p.X)})
	})
}

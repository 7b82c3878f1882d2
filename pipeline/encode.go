package pipeline

import (
	"context"

	"voxroom/config"
	"voxroom/internal/nn"
)

// loadCoders gives the backend the codebook, and the rule for classes if the network has any.
func (r *run) loadCoders(centroids []float32, imbalance config.Imbalance, keepFeatures bool) (err error) {
	if keepFeatures {
		r.coder, err = r.backend.Coder(centroids, r.net.Channels(r.net.Features))
	} else {
		r.coder, err = r.engine.EndInCoder(centroids)
	}
	if err == nil && r.net.Classes != nn.Input {
		r.classifier, err = newClassifier(r.backend, r.net.Channels(r.net.Classes), imbalance, r.threads)
	}
	return err
}

// encode runs the network over every slice and turns each plane into codes as it appears.
func (r *run) encode(ctx context.Context, result *Result) error {
	dim := r.net.Channels(r.net.Features)
	width, all := r.working.grid.Dims[0], r.plan.Slices()
	return r.engine.Run(ctx, r.plan, r.source(), all, r.reporting(sampleShare, 1, len(all), func(out nn.Output) error {
		slice, corner := (r.survey.first+out.Z)*r.working.area(), out.Features.Rect.Min
		at := slice + r.sliceIndex(corner.X, corner.Y)
		if result.Features != nil {
			if err := nn.Download(r.backend, result.Features[(slice+r.sliceIndex(0, 0))*dim:], width, out.Features); err != nil {
				return err
			}
		}
		if r.classifier != nil {
			if err := r.classifier.Encode(result.Classes[at:], width, out.Classes); err != nil {
				return err
			}
		}
		return r.coder.Encode(result.Codes[at:], width, out.Features)
	}))
}

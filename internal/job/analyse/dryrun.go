package analyse

import (
	"context"
	"math"

	"voxroom/config"
	"voxroom/internal/nn"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

// dryRun takes a model through the whole pipeline, on ripples that span the values of a CT.
func dryRun(ctx context.Context, backend nn.Backend, model *config.Model, options pipeline.Options) error {
	dims := [3]int{24, 24, 6}
	var volumes []*volume.Volume
	for channel := range model.Inputs() {
		v := volume.New(volume.IndexGrid(dims), volume.Int16)
		for n := range v.Voxels() {
			volume.Samples[int16](v.Data)[n] = int16(400 * math.Sin(float64(n*(channel+1))/7))
		}
		volumes = append(volumes, v)
	}
	_, err := pipeline.Run(ctx, backend, volumes, model, options)
	return err
}

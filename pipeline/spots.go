package pipeline

import (
	"slices"

	"voxroom/config"
	"voxroom/pipeline/spots"
)

const mostSpots = 16

// findSpots finds the spots that get a code each. A model with no working spacing, such as a bare
// network, gets none, and nor does a scan that is not clinical.
func (r *run) findSpots(model *config.Model) {
	grid := r.working.grid
	if spacing := grid.Spacing(); model.Spacing > 0 && grid.Scaled && slices.Min(spacing[:]) >= microscopic && r.like == nil && r.scale.gain() > 0 {
		r.spots = spots.Find(grid, r.working.read, r.scale.low, r.scale.high, mostSpots, r.threads)
	}
	area := r.working.area()
	r.spots = slices.DeleteFunc(r.spots, func(s spots.Spot) bool {
		return slices.ContainsFunc(s.Voxels, func(voxel int) bool { return r.survey.slices[voxel/area].outside.has(voxel % area) })
	})
}

// codeSpots gives each spot its code, whose centroid is the mean of those that its voxels had.
func (r *run) codeSpots(result *Result) {
	a := result.Analysis
	for n, spot := range r.spots {
		code := len(a.Inside()) - len(r.spots) + n
		for _, voxel := range spot.Voxels {
			addScaled(a.Codebook[code], 1/float32(len(spot.Voxels)), a.Codebook[result.Codes[voxel]])
			result.Codes[voxel] = uint8(code)
		}
	}
}

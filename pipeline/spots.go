package pipeline

import (
	"slices"

	"voxroom/config"
	"voxroom/pipeline/spots"
)

const mostSpots = 24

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

// codeSpots gives each spot its code, with a copy of the centroid that its peak had. Ties go to the
// lower code, so no other voxel is nearer to it than to its own.
func (r *run) codeSpots(result *Result) {
	a := result.Analysis
	for n, spot := range r.spots {
		code := len(a.Inside()) - len(r.spots) + n
		copy(a.Codebook[code], a.Codebook[result.Codes[spot.Voxels[0]]])
		for _, voxel := range spot.Voxels {
			result.Codes[voxel] = uint8(code)
		}
	}
}

// Package brain finds the brain in an MR of the head, well enough to look at but not to measure.
//
// A balloon is blown up inside the head until it meets the dark of the skull, after S. M. Smith,
// "Fast robust automated brain extraction", Human Brain Mapping 17 (2002). The fluid under its
// skin is then taken away by value, so that the gyri show.
package brain

import (
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// strippedShare is how much of all that is not blank the balloon holds in a skull-stripped scan.
// In a whole head it holds about half.
const strippedShare = 0.8

// Find returns the voxels of a scan that are brain, with the ventricles and whatever else lies deep
// in it. The mask is empty if the scan has no sizes, or what was found is not like a whole brain.
func Find(scan *volume.Volume) (*structure.Mask, error) {
	none := structure.Empty(scan.Dims)
	if scan.Flat || !scan.Geometry.Scaled {
		return none, nil
	}
	for axis, spacing := range scan.Grid().Spacing() {
		if spacing*float64(scan.Grid().Dims[axis]) < minExtent {
			return none, nil
		}
	}
	even, err := scan.Evenly()
	if err != nil {
		return nil, err
	}
	h, ok := newHead(even)
	if !ok {
		return none, nil
	}
	b, grid := inflate(h), even.Grid()
	if !brainShaped(b, h) {
		return none, nil
	}
	whole := b.voxels(grid)
	if filled := above(even, h.blank); float64(whole.Intersect(filled).Count()) > strippedShare*float64(filled.Count()) {
		whole = filled
	} else if b.share(h.underScalp) < minScalp {
		return none, nil
	}
	if litres := float64(whole.Count()) * grid.VoxelVolume() / 1e6; litres < minLitres || litres > maxLitres {
		return none, nil
	}
	return withoutFluid(even, whole, b.shrunk(sulcusDepth).voxels(grid), h.blank).FromGrid(&scan.Header), nil
}

// above returns the voxels with values over a level.
func above(scan *volume.Volume, level float32) *structure.Mask {
	rows := make([]float32, scan.Dims[0]*scan.Dims[2]) // one for each slice, as those are shared among the cores
	return structure.FromRows(scan.Dims, structure.Box{High: scan.Dims}, func(j, k int, line []bool) {
		values := rows[k*len(line):][:len(line)]
		scan.RowValues(values, 0, j, k)
		for i, value := range values {
			line[i] = value > level
		}
	})
}

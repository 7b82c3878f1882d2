package brain

import (
	"slices"

	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// sulcusDepth is how far under the surface fluid is taken away, in mm. Deeper down nothing is, so
// that a lesion there stays part of the brain.
const sulcusDepth = 14

// Multiples of the brightness of the deep brain.
const (
	darkFluid   = 0.66
	brightFluid = 1.6
	// brightShare of the rim is as bright as fluid on T2. Under that, what is bright is a vessel or a lesion.
	brightShare = 0.06
)

// withoutFluid returns the whole brain less the fluid, bone and membranes that lie outside its core.
func withoutFluid(scan *volume.Volume, whole, core *structure.Mask, blank float32) *structure.Mask {
	core = core.Intersect(whole)
	shell := whole.Subtract(core)
	deep, rim := sortedValues(scan, core), sortedValues(scan, shell)
	if len(deep) == 0 {
		return core
	}
	median := quantile(deep, 0.5) - blank
	under, _ := slices.BinarySearch(rim, blank+brightFluid*median)
	fluidIsDark := float64(len(rim)-under) < brightShare*float64(len(rim))
	levels, box := shading(scan, core, blank, median), whole.Bounds()
	tissue := structure.FromRows(scan.Dims, box, func(j, k int, line []bool) {
		x, y, z := levels.inCells(volume.Vec{1, float64(j), float64(k)})
		for _, run := range shell.Row(j, k) {
			values := make([]float32, run.End-run.Start)
			scan.RowValues(values, int(run.Start), j, k)
			for n, value := range values {
				i := int(run.Start) + n
				ratio := (value - blank) / levels.at(x*float64(i), y, z)
				line[i-box.Low[0]] = ratio > darkFluid && (fluidIsDark || ratio < brightFluid)
			}
		}
	})
	return tissue.Union(core).Objects()[0]
}

// shading returns how bright the deep brain is around each voxel, as a coil is more sensitive
// in some places than in others. The field's grid lies in the scan's voxel space.
func shading(scan *volume.Volume, core *structure.Mask, blank, median float32) field {
	const nodes, reach = 10, 18 // along each axis; mm
	grid, lattice := scan.Grid(), volume.IndexGrid([3]int{nodes, nodes, nodes})
	for axis, size := range scan.Dims {
		lattice.Steps[axis][axis] = float64(size) / (nodes - 1)
	}
	levels, weights := newField(lattice), make([]float32, lattice.Voxels())
	places := make([]volume.Vec, lattice.Voxels())
	for n := range places {
		places[n] = grid.ToPatient(lattice.ToPatient(volume.Vec{float64(n % nodes), float64(n / nodes % nodes), float64(n / nodes / nodes)}))
	}
	for voxel := range core.Voxels(1 + core.Count()/1500) {
		value := float32(scan.Value(voxel[0], voxel[1], voxel[2], 0)) - blank
		if !(value > median/3 && value < 1.4*median) { // fluid, or a lesion
			continue
		}
		at := scan.Geometry.Position(float64(voxel[0]), float64(voxel[1]), voxel[2])
		for n, place := range places {
			x, y, z := place[0]-at[0], place[1]-at[1], place[2]-at[2]
			weight := float32(1 / (1 + (x*x+y*y+z*z)/(reach*reach)))
			weight *= weight * weight * weight
			levels.values[n] += weight * value
			weights[n] += weight
		}
	}
	for n, weight := range weights {
		levels.values[n] /= weight
	}
	return levels
}

// sortedValues returns some thousands of the values from all over a mask.
func sortedValues(scan *volume.Volume, mask *structure.Mask) (values []float32) {
	for voxel := range mask.Voxels(1 + mask.Count()/20000) {
		if value := scan.Value(voxel[0], voxel[1], voxel[2], 0); volume.Finite(value) {
			values = append(values, float32(value))
		}
	}
	slices.Sort(values)
	return values
}

func quantile(sorted []float32, share float64) float32 {
	return sorted[int(share*float64(len(sorted)-1))]
}

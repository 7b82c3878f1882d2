package synth

import "voxroom/internal/volume"

// Brain returns a skull-stripped MR of an ellipsoid with these radii, in mm, about the middle of the
// grid. Its values are about level. With a scalp it is a whole head of that size on a blank background.
func Brain(grid volume.Grid, radii volume.Vec, level float64, scalp bool) *volume.Volume {
	v := volume.New(grid, volume.Int16)
	middle := volume.Vec{float64(grid.Dims[0] - 1), float64(grid.Dims[1] - 1), float64(grid.Dims[2] - 1)}.Scale(0.5)
	for n := range v.Voxels() {
		voxel := volume.Vec{float64(n % grid.Dims[0]), float64(n / grid.Dims[0] % grid.Dims[1]), float64(n / grid.Dims[0] / grid.Dims[1])}
		at := grid.ToPatient(voxel).Sub(grid.ToPatient(middle))
		radius := volume.Vec{at[0] / radii[0], at[1] / radii[1], at[2] / radii[2]}.Norm()
		value := level * (1.2 - 0.4*radius + float64(n*n%17)/200)
		if scalp && radius > 0.8 && radius < 0.9 {
			value /= 10
		}
		if radius < 1 {
			volume.Samples[int16](v.Data)[n] = int16(value)
		}
	}
	return v
}

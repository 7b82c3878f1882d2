package brain

import "voxroom/internal/volume"

// field is values on a coarse grid.
type field struct {
	grid    volume.Grid
	inverse [3]volume.Vec
	values  []float32
}

func newField(grid volume.Grid) field {
	return field{grid, grid.Inverse(), make([]float32, grid.Voxels())}
}

func (f *field) inCells(step volume.Vec) (x, y, z float64) {
	return f.inverse[0].Dot(step), f.inverse[1].Dot(step), f.inverse[2].Dot(step)
}

func (f *field) holds(x, y, z float64) bool {
	d := &f.grid.Dims
	return x >= 0 && y >= 0 && z >= 0 && x < float64(d[0]-1) && y < float64(d[1]-1) && z < float64(d[2]-1)
}

func (f *field) scanned(patient volume.Vec) bool {
	return f.holds(f.inCells(patient.Sub(f.grid.Origin)))
}

// at interpolates between the cells. Beyond them it is dark.
func (f *field) at(x, y, z float64) float32 {
	if !f.holds(x, y, z) {
		return 0
	}
	i, j, k := int(x), int(y), int(z)
	fx, fy, fz := float32(x-float64(i)), float32(y-float64(j)), float32(z-float64(k))
	row, slice := f.grid.Dims[0], f.grid.Dims[0]*f.grid.Dims[1]
	v := f.values[k*slice+j*row+i:]
	mix := func(a, b, share float32) float32 { return a + (b-a)*share }
	return mix(mix(mix(v[0], v[1], fx), mix(v[row], v[row+1], fx), fy),
		mix(mix(v[slice], v[slice+1], fx), mix(v[slice+row], v[slice+row+1], fx), fy), fz)
}

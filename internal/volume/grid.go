package volume

// Grid is a regular lattice in patient space. Its steps need not be at right angles.
type Grid struct {
	Dims   [3]int `json:"dims"`
	Origin Vec    `json:"origin"` // centre of voxel (0, 0, 0)
	Steps  [3]Vec `json:"steps"`  // to the next column, row and slice
	Known
}

// Known says which parts of a placement came from the file. The rest are stand-ins for drawing
// (unit steps along x, y and z) and must never be shown as letters or lengths.
type Known struct {
	Oriented bool `json:"oriented"` // the axes are the patient's
	Scaled   bool `json:"scaled"`   // lengths are millimetres, along every axis that the data has
}

// IndexGrid returns the grid of a volume with unknown orientation and spacing.
func IndexGrid(dims [3]int) Grid {
	return Grid{Dims: dims, Steps: [3]Vec{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}
}

// Voxels returns the number of grid points.
func (g Grid) Voxels() int { return g.Dims[0] * g.Dims[1] * g.Dims[2] }

// Spacing returns the length of each step.
func (g Grid) Spacing() Vec { return Vec{g.Steps[0].Norm(), g.Steps[1].Norm(), g.Steps[2].Norm()} }

// VoxelVolume returns the volume of one voxel, in mm³ if the grid is scaled.
func (g Grid) VoxelVolume() float64 {
	signed := g.Steps[0].Cross(g.Steps[1]).Dot(g.Steps[2])
	return max(signed, -signed)
}

// ToPatient maps a point from voxel space to patient space.
func (g Grid) ToPatient(voxel Vec) Vec {
	return g.Origin.Add(g.Steps[0].Scale(voxel[0])).Add(g.Steps[1].Scale(voxel[1])).Add(g.Steps[2].Scale(voxel[2]))
}

// ToVoxel maps a point from patient space to voxel space.
func (g Grid) ToVoxel(patient Vec) Vec {
	rows, d := g.Inverse(), patient.Sub(g.Origin)
	return Vec{rows[0].Dot(d), rows[1].Dot(d), rows[2].Dot(d)}
}

// Inverse returns the rows of the matrix that maps a step in patient space to one in voxel space.
func (g Grid) Inverse() [3]Vec {
	a, b, c := g.Steps[0], g.Steps[1], g.Steps[2]
	s := 1 / a.Cross(b).Dot(c)
	return [3]Vec{b.Cross(c).Scale(s), c.Cross(a).Scale(s), a.Cross(b).Scale(s)}
}

// Geometry returns the grid as a stack of slices.
func (g Grid) Geometry() Geometry {
	origins := make([]Vec, g.Dims[2])
	for k := range origins {
		origins[k] = g.ToPatient(Vec{0, 0, float64(k)})
	}
	return Geometry{Column: g.Steps[0], Row: g.Steps[1], Origins: origins, Known: g.Known}
}

// SpacedGrid returns the grid of a volume with unknown orientation. Its spacing, in mm, counts as
// unknown too unless all three are positive.
func SpacedGrid(dims [3]int, spacing Vec) Grid {
	grid := IndexGrid(dims)
	if size := spacing[0] * spacing[1] * spacing[2]; min(spacing[0], spacing[1], spacing[2], size) > 0 && Finite(size) {
		grid.Steps, grid.Scaled = [3]Vec{{spacing[0], 0, 0}, {0, spacing[1], 0}, {0, 0, spacing[2]}}, true
	}
	return grid
}

// Within returns the grid as it lies in another's voxel space, to which its ToPatient then maps.
func (g Grid) Within(other Grid) Grid {
	within, inverse := Grid{Dims: g.Dims, Origin: other.ToVoxel(g.Origin)}, other.Inverse()
	for axis, step := range g.Steps {
		within.Steps[axis] = Vec{inverse[0].Dot(step), inverse[1].Dot(step), inverse[2].Dot(step)}
	}
	return within
}

// FollowsIndices reports an affine that tools make up for an array without one: a diagonal that is
// positive in RAS or in LPS, with no offset.
func (g Grid) FollowsIndices() bool {
	x, y, z := g.Steps[0].Unit()[0], g.Steps[1].Unit()[1], g.Steps[2].Unit()[2]
	return x*y > 0.999 && z > 0.999 && g.Origin.Norm() == 0
}

package solid

import (
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// longestSkip is in voxels. A short one keeps an edit from changing the clearances far away.
const longestSkip = 32

// Cells cuts a grid into the cubes by which rays skip ahead.
type Cells struct {
	Side int // in voxels
	Dims [3]int
}

// NewCells chooses cubes that suit the size of a grid.
func NewCells(g volume.Grid) Cells {
	c := Cells{Side: 4}
	if g.Voxels() > 1<<22 {
		c.Side = 8
	}
	for axis, n := range g.Dims {
		c.Dims[axis] = (n + c.Side - 1) / c.Side
	}
	return c
}

// Count returns the number of cells.
func (c Cells) Count() int { return c.Dims[0] * c.Dims[1] * c.Dims[2] }

// Filling has a bit for each channel that some of a cell's voxels belong to, and that all of them do.
type Filling struct{ some, all uint8 }

// Clearances returns, for each cell, how many voxels a ray may advance along every axis from
// anywhere in it without meeting a surface. Each source has a filling for every cell, or is nil.
func (c Cells) Clearances(sources ...[]Filling) []uint8 {
	// A rim of empty cells stands for the outside, where surfaces close, and spares bounds checks.
	nx, ny, nz := c.Dims[0]+2, c.Dims[1]+2, c.Dims[2]+2
	padded := make([]int, c.Count())
	fillings, distances := make([]Filling, nx*ny*nz), make([]uint8, nx*ny*nz)
	for n := range distances {
		distances[n] = uint8(longestSkip/c.Side + 1)
	}
	for n := range padded {
		padded[n] = ((n/(c.Dims[0]*c.Dims[1])+1)*ny+n/c.Dims[0]%c.Dims[1]+1)*nx + n%c.Dims[0] + 1
	}
	for _, source := range sources {
		for n, filling := range source {
			fillings[padded[n]].some |= filling.some
			fillings[padded[n]].all |= filling.all
		}
	}
	for _, at := range padded {
		for _, step := range [...]int{-1, 1, -nx, nx, -nx * ny, nx * ny} {
			if here := fillings[at]; here.some != here.all || here != fillings[at+step] {
				distances[at] = 0
			}
		}
	}
	spread(distances, padded, nx, nx*ny)

	clearances := make([]uint8, len(padded))
	for n, at := range padded {
		clearances[n] = uint8(max(0, (int(distances[at])-1)*c.Side-1))
	}
	return clearances
}

// Differences returns a box of voxels around the cells in which two arrays of clearances differ.
func (c Cells) Differences(a, b []uint8) (box structure.Box) {
	for n := range a {
		if a[n] != b[n] {
			low := [3]int{n % c.Dims[0] * c.Side, n / c.Dims[0] % c.Dims[1] * c.Side, n / (c.Dims[0] * c.Dims[1]) * c.Side}
			box = box.Union(structure.Box{Low: low, High: [3]int{low[0] + c.Side, low[1] + c.Side, low[2] + c.Side}})
		}
	}
	return box
}

// spread turns zeros into Chebyshev distances from them, in one sweep forward and one back.
func spread(distances []uint8, cells []int, row, layer int) {
	var earlier [13]int
	for n := range earlier {
		earlier[n] = (n/9-1)*layer + (n/3%3-1)*row + n%3 - 1
	}
	relax := func(at, sign int) {
		for _, step := range &earlier {
			distances[at] = min(distances[at], distances[at+sign*step]+1)
		}
	}
	for _, at := range cells {
		relax(at, 1)
	}
	for n := len(cells) - 1; n >= 0; n-- {
		relax(cells[n], -1)
	}
}

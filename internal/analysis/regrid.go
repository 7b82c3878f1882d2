package analysis

import (
	"math"

	"voxroom/internal/volume"
)

// Cells returns, for each axis of a finer grid that has the same axes and outer faces as the
// analysis's, the cell that each voxel lies in.
func (a *Analysis) Cells(grid volume.Grid) (cells [3][]int) {
	for axis, n := range grid.Dims {
		for i := range n {
			cells[axis] = append(cells[axis], int(math.Floor((float64(i)+0.5)*float64(a.Grid.Dims[axis])/float64(n))))
		}
	}
	return cells
}

// OnGrid returns an array of codes or classes as a volume on such a grid. Codes are labels, so each
// voxel takes that of its cell.
func (a *Analysis) OnGrid(labels []uint8, grid volume.Grid) *volume.Volume {
	cells := a.Cells(grid)
	v := volume.New(grid, volume.Uint8)
	out := v.Data
	for _, k := range cells[2] {
		for _, j := range cells[1] {
			row := labels[(k*a.Grid.Dims[1]+j)*a.Grid.Dims[0]:]
			for x, i := range cells[0] {
				out[x] = row[i]
			}
			out = out[grid.Dims[0]:]
		}
	}
	return v
}

package strokes

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"voxroom/internal/analysis"
	"voxroom/internal/volume"
)

// RichestSlices returns the patient position where the slices of highest entropy on each axis meet.
// They show the most kinds of tissue, so they suit the first strokes. The entropy is that of the codes:
// that of the values is highest where air and noise spread them, as in the scanner's table.
func RichestSlices(grid volume.Grid, codes []uint8) volume.Vec {
	var counts [3][][analysis.MaxCodes]float64
	for axis, n := range grid.Dims {
		counts[axis] = make([][analysis.MaxCodes]float64, n)
	}
	for row := range grid.Dims[1] * grid.Dims[2] {
		across, along := &counts[1][row%grid.Dims[1]], &counts[2][row/grid.Dims[1]]
		for i, code := range codes[row*grid.Dims[0]:][:grid.Dims[0]] {
			counts[0][i][code]++
			across[code]++
			along[code]++
		}
	}
	var voxel volume.Vec
	for axis, n := range grid.Dims {
		entropies := make([]float64, n)
		for slice := range entropies {
			shares := counts[axis][slice][:]
			floats.Scale(1/floats.Sum(shares), shares)
			entropies[slice] = stat.Entropy(shares)
		}
		voxel[axis] = float64(floats.MaxIdx(entropies))
	}
	return grid.ToPatient(voxel)
}

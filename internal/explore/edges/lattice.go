// Package edges brings a set of coarse cells to the scanner's grid, with smooth edges that follow the image.
package edges

import (
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// Lattice divides a box of a regular scan into cells, which are no smaller than its voxels.
type Lattice struct {
	Scan *volume.Volume
	Box  structure.Box
	Dims [3]int
}

// Cell returns the cell along an axis that holds a voxel's centre.
func (l Lattice) Cell(axis, voxel int) int {
	return (2*(voxel-l.Box.Low[axis]) + 1) * l.Dims[axis] / (2 * l.side(axis))
}

func (l Lattice) side(axis int) int { return l.Box.High[axis] - l.Box.Low[axis] }

// firstVoxel is the inverse of Cell. For the cell past the last it gives the end of the box.
func (l Lattice) firstVoxel(axis, cell int) int {
	return l.Box.Low[axis] + (2*cell*l.side(axis)+l.Dims[axis]-1)/(2*l.Dims[axis])
}

// Voxel returns the voxel along an axis that holds a cell's centre.
func (l Lattice) Voxel(axis, cell int) int {
	return l.Box.Low[axis] + (2*cell+1)*l.side(axis)/(2*l.Dims[axis])
}

// Means fills dst with the mean value of each of a box of cells, column fastest.
func (l Lattice) Means(dst []float32, cells structure.Box) {
	left, right := l.firstVoxel(0, cells.Low[0]), l.firstVoxel(0, cells.High[0])
	line, sums := make([]float32, right-left), make([]float32, right-left)
	var ends []int
	for x := cells.Low[0]; x < cells.High[0]; x++ {
		ends = append(ends, l.firstVoxel(0, x+1)-left)
	}
	for z := cells.Low[2]; z < cells.High[2]; z++ {
		for y := cells.Low[1]; y < cells.High[1]; y++ {
			clear(sums)
			rows := 0
			for k := l.firstVoxel(2, z); k < l.firstVoxel(2, z+1); k++ {
				for j := l.firstVoxel(1, y); j < l.firstVoxel(1, y+1); j++ {
					l.read(line, left, j, k)
					for i, value := range line {
						sums[i] += value
					}
					rows++
				}
			}
			start := 0
			for x, end := range ends {
				var sum float32
				for _, value := range sums[start:end] {
					sum += value
				}
				dst[x], start = sum/float32(max(rows*(end-start), 1)), end
			}
			dst = dst[len(ends):]
		}
	}
}

// read fills line with the values of a row from column i on. Those that are not finite become 0.
func (l Lattice) read(line []float32, i, j, k int) {
	l.Scan.RowValues(line, i, j, k)
	if l.Scan.Type == volume.Float32 || l.Scan.Type == volume.Float64 {
		for n, value := range line {
			if !volume.Finite(float64(value)) {
				line[n] = 0
			}
		}
	}
}

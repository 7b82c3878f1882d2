package pipeline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"voxroom/config"
	"voxroom/internal/nn"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

const (
	// microscopic is the spacing, in mm, below which a volume is no clinical scan and keeps its grid.
	microscopic = 0.1
	// leastSide is how many voxels a volume's longest side keeps, so that a small field keeps its detail.
	leastSide = 128
)

var missing = float32(math.NaN())

// working is a volume on the grid on which it is analysed.
type working struct {
	grid volume.Grid
	// readFrom fills dst with real-world values of slice k, from column i of row j on, and NaN where there are none.
	readFrom func(dst []float32, i, j, k int)
}

// read fills dst with slice k.
func (w working) read(dst []float32, k int) { w.readFrom(dst[:w.area()], 0, 0, k) }

func (w working) area() int { return w.grid.Dims[0] * w.grid.Dims[1] }

// eachSlice shows every slice to visit, from several threads.
func (w working) eachSlice(threads int, visit func(k int, values []float32)) {
	buffers := make([][]float32, threads)
	parallel.For(threads, w.grid.Dims[2], func(worker, k int) {
		if buffers[worker] == nil {
			buffers[worker] = make([]float32, w.area())
		}
		w.read(buffers[worker], k)
		visit(k, buffers[worker])
	})
}

func newWorking(v *volume.Volume, model *config.Model, threads int) (working, error) {
	even, err := v.Evenly()
	if err != nil {
		return working{}, err
	}
	stack, regular, grid := v.Geometry.Stack(), v.Geometry.Regular(), v.Grid()
	padding := missing // equals nothing
	if v.Padding != nil && model.Normalisation.Method != config.None {
		padding = float32(*v.Padding)
	}
	holes := make([]bool, grid.Dims[2])
	for k := range holes {
		_, _, scanned := stack.Locate(grid.ToPatient(volume.Vec{0, 0, float64(k)}))
		holes[k] = !regular && !scanned
	}
	source := working{grid, func(dst []float32, i, j, k int) {
		even.RowValues(dst, i, j, k)
		hole, padding := holes[k], padding
		if !hole && isMissing(padding) && surelyFinite(dst) {
			return
		}
		for n, value := range dst {
			// Infinity times zero is no number.
			if hole || value == padding || isMissing(value*0) {
				dst[n] = missing
			}
		}
	}}
	if dims := workingDims(grid, model.Spacing); dims != grid.Dims {
		return source.reduced(dims, threads), nil
	}
	return source, nil
}

// workingDims returns the fewest voxels that cover the grid at the spacing, but never more than it has.
func workingDims(grid volume.Grid, spacing float64) [3]int {
	own, dims := grid.Spacing(), grid.Dims
	if spacing == 0 || !grid.Scaled || slices.Min(own[:]) < microscopic {
		return dims
	}
	longest := 0.0
	for axis, n := range dims {
		longest = max(longest, float64(n)*own[axis])
	}
	spacing = min(spacing, longest/leastSide)
	for axis, n := range dims {
		// A tenth fewer voxels is not worth the blur.
		if fewer := int(math.Ceil(float64(n) * own[axis] / spacing)); 10*fewer < 9*n {
			dims[axis] = fewer
		}
	}
	return dims
}

// cover is the run of source voxels that one coarser voxel overlaps, and its share of each.
type cover struct {
	first  int
	shares []float32
}

func covers(from, to int) []cover {
	result := make([]cover, to)
	for o := range result {
		// In units of 1/to of a source voxel, all bounds are whole.
		start, end := o*from, (o+1)*from
		result[o].first = start / to
		for i := start / to; i*to < end; i++ {
			result[o].shares = append(result[o].shares, float32(min(end, (i+1)*to)-max(start, i*to))/float32(from))
		}
	}
	return result
}

// reduced returns the volume on a coarser grid with the same outer faces. Each voxel is the mean of
// what it covers.
func (w working) reduced(dims [3]int, threads int) working {
	grid, from := w.grid, w.grid.Dims
	var firstCentre volume.Vec
	for axis := range dims {
		ratio := float64(from[axis]) / float64(dims[axis])
		firstCentre[axis], grid.Steps[axis] = (ratio-1)/2, grid.Steps[axis].Scale(ratio)
	}
	grid.Dims, grid.Origin = dims, w.grid.ToPatient(firstCentre)

	columns, rows, layers := covers(from[0], dims[0]), covers(from[1], dims[1]), covers(from[2], dims[2])
	area, values := dims[0]*dims[1], make([]float32, grid.Voxels())
	parallel.For(threads, threads, func(_, part int) {
		slice, line, shrunk, held := make([]float32, w.area()), make([]float32, from[0]), make([]float32, area), -1
		for z := part * dims[2] / threads; z < (part+1)*dims[2]/threads; z++ {
			for i, share := range layers[z].shares {
				if k := layers[z].first + i; k != held {
					w.read(slice, k)
					shrink(shrunk, slice, line, columns, rows)
					held = k
				}
				addScaled(values[z*area:][:area], share, shrunk)
			}
		}
	})
	return heldWorking(grid, values)
}

// heldWorking reads from values that are all in memory.
func heldWorking(grid volume.Grid, values []float32) working {
	return working{grid, nn.SourceOf(values, [3]int{grid.Dims[2], grid.Dims[1], grid.Dims[0]})}
}

func shrink(dst, slice, line []float32, columns, rows []cover) {
	for y, row := range rows {
		clear(line)
		for i, share := range row.shares {
			addScaled(line, share, slice[(row.first+i)*len(line):])
		}
		for x, column := range columns {
			var sum float32
			for i, share := range column.shares {
				sum += share * line[column.first+i]
			}
			dst[y*len(columns)+x] = sum
		}
	}
}

// surelyFinite takes a fraction of the time of a look at each value. It is false for huge ones too.
func surelyFinite(values []float32) bool {
	return blas32.Implementation().Sdot(len(values), values, 1, values, 1) <= math.MaxFloat32
}

func addScaled(dst []float32, scale float32, src []float32) {
	blas32.Implementation().Saxpy(len(dst), scale, src, 1, dst, 1)
}

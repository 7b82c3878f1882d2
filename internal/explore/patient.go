package explore

import (
	"cmp"
	"math"
	"slices"

	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

const (
	gasLimit = -500 // HU
	// cellSize is in mm. The shells of a CT's table and head rest are under three cells thick.
	cellSize = 2.5
)

// inPatient returns a test for the voxels of the atlas's scan, for a range that takes in gas or one
// that does not. On CT it goes by the values, as the outside of an analysis leaves the table in the
// body, and the air near the skin.
func (a *Atlas) inPatient(scan *volume.Volume, forGas bool) func(i, j, k int) bool {
	outside := func(i, j, k int) bool {
		code, ok := a.CodeAt(scan.Geometry.Position(float64(i), float64(j), k))
		return ok && int(code) == a.Outside
	}
	if slices.Min(a.Means) >= gasLimit || !a.Grid.Scaled {
		return func(i, j, k int) bool { return !outside(i, j, k) }
	}
	// The planes are the most nearly axial ones, in which the skin is a closed line.
	grid, axes := scan.Grid(), []int{0, 1, 2}
	slices.SortStableFunc(axes, func(x, y int) int {
		return cmp.Compare(math.Abs(grid.Steps[x].Unit()[2]), math.Abs(grid.Steps[y].Unit()[2]))
	})
	var stride, cells [3]int
	for axis, spacing := range grid.Spacing() {
		stride[axis] = max(1, int(math.Round(cellSize/spacing)))
		cells[axis] = (scan.Dims[axis] + stride[axis] - 1) / stride[axis]
	}
	width, planes := cells[axes[0]], make([]plane, cells[axes[2]])
	parallel.For(parallel.Threads(0), len(planes), func(_, z int) {
		gas, around := plane{width, make([]bool, width*cells[axes[1]])}, plane{width, make([]bool, width*cells[axes[1]])}
		for n := range gas.cells {
			var v [3]int
			for order, cell := range [3]int{n % width, n / width, z} {
				axis := axes[order]
				v[axis] = min(cell*stride[axis]+stride[axis]/2, scan.Dims[axis]-1)
			}
			gas.cells[n] = !(scan.Value(v[0], v[1], v[2], 0) >= gasLimit)
			// In a cropped scan, gas at the edge may be lung.
			atEdge := n%width == 0 || n%width == width-1 || n < width || n >= len(gas.cells)-width
			around.cells[n] = gas.cells[n] && (atEdge && !forGas || outside(v[0], v[1], v[2]))
		}
		if planes[z] = body(gas, around); !forGas { // thin bones lie right under the skin
			planes[z] = planes[z].grown()
		}
	})
	return func(i, j, k int) bool {
		cell := [3]int{i / stride[0], j / stride[1], k / stride[2]}
		return planes[cell[axes[2]]].cells[cell[axes[1]]*width+cell[axes[0]]]
	}
}

// body returns what the air around does not reach, less what is thin, and less
// the parts with no thick tissue in them, such as the table's foam.
func body(gas, around plane) plane {
	solid := around.flooding(gas).grown().inverse().grown()
	return gas.grown().inverse().flooding(solid)
}

// plane is a set of cells, row by row.
type plane struct {
	width int
	cells []bool
}

func (p plane) inverse() plane {
	q := plane{p.width, make([]bool, len(p.cells))}
	for n, in := range p.cells {
		q.cells[n] = !in
	}
	return q
}

// grown adds each cell's eight neighbours.
func (p plane) grown() plane {
	q, wide := plane{p.width, make([]bool, len(p.cells))}, make([]bool, len(p.cells))
	for first := 0; first < len(wide); first += p.width {
		row := p.cells[first:][:p.width]
		for x, in := range row {
			wide[first+x] = in || x > 0 && row[x-1] || x+1 < len(row) && row[x+1]
		}
	}
	for n, in := range wide {
		q.cells[n] = in || n >= p.width && wide[n-p.width] || n+p.width < len(wide) && wide[n+p.width]
	}
	return q
}

// flooding returns the cells of room that a chain of shared edges within it joins to one of p.
func (p plane) flooding(room plane) plane {
	q := plane{p.width, make([]bool, len(p.cells))}
	var stack []int
	reach := func(n int, exists bool) {
		if exists && room.cells[n] && !q.cells[n] {
			q.cells[n], stack = true, append(stack, n)
		}
	}
	for seed, in := range p.cells {
		for reach(seed, in); len(stack) > 0; {
			n := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			reach(n-1, n%p.width > 0)
			reach(n+1, n%p.width < p.width-1)
			reach(n-p.width, n >= p.width)
			reach(n+p.width, n+p.width < len(p.cells))
		}
	}
	return q
}

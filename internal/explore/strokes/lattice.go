package strokes

import (
	"math"
	"slices"

	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

const (
	// maxCells bounds the work of an update, whatever the size of the scan.
	maxCells = 110_000
	// A lattice reaches beyond its class's marks by a share of their extent, and by a number of
	// voxels or, if that is more, a multiple of their gap from its rivals'.
	reachByExtent = 0.35
	reachInVoxels = 10.0
	reachByGap    = 2
)

// lattice divides a box of voxels into cells that are about cubes. An array of cells has a layer of
// padding on every side, so that each cell has all its neighbours.
type lattice struct {
	low, high [3]int // of the box; high is just outside it
	block     [3]int // voxels in a cell
	dims      [3]int // without padding
	strides   [3]int
	step      volume.Vec // mm
}

func newLattice(c *contest) *lattice {
	im := c.image
	l := &lattice{low: im.dims, block: [3]int{1, 1, 1}}
	for m := range c.sides[0].marks {
		for axis, i := range m.voxel {
			l.low[axis], l.high[axis] = min(l.low[axis], i), max(l.high[axis], i+1)
		}
	}
	extent := im.position(l.high).Sub(im.position(l.low))
	longest := slices.Max(extent[:])
	reach := max(reachByExtent*longest+reachInVoxels*slices.Min(im.spacing[:]), reachByGap*c.gap-longest/2)
	for axis, n := range im.dims {
		voxels := int(math.Ceil(min(reach/im.spacing[axis], float64(n))))
		l.low[axis], l.high[axis] = max(l.low[axis]-voxels, 0), min(l.high[axis]+voxels, n)
	}
	for {
		finest, least := 0, math.Inf(1)
		for axis, block := range l.block {
			l.dims[axis] = (l.high[axis] - l.low[axis] + block - 1) / block
			if size := (float64(block) + 0.5) * im.spacing[axis]; size < least && l.dims[axis] > 1 {
				finest, least = axis, size
			}
		}
		if l.dims[0]*l.dims[1]*l.dims[2] <= maxCells {
			break
		}
		l.block[finest]++
	}
	l.strides, l.step = [3]int{1, l.dims[0] + 2, (l.dims[0] + 2) * (l.dims[1] + 2)}, im.position(l.block)
	return l
}

func (l *lattice) size() int { return l.strides[2] * (l.dims[2] + 2) }

// row returns the first cell of a row.
func (l *lattice) row(y, z int) int { return 1 + (y+1)*l.strides[1] + (z+1)*l.strides[2] }

// cell returns the cell that is nearest to a voxel.
func (l *lattice) cell(voxel [3]int) (cell int) {
	for axis, i := range voxel {
		cell += (1 + clamp((i-l.low[axis])/l.block[axis], 0, l.dims[axis]-1)) * l.strides[axis]
	}
	return cell
}

// each visits every cell, from several threads.
func (l *lattice) each(visit func(cell int, at [3]int)) {
	parallel.For(parallel.Threads(0), l.dims[2], func(_, z int) {
		for y := range l.dims[1] {
			for x := range l.dims[0] {
				visit(l.row(y, z)+x, [3]int{x, y, z})
			}
		}
	})
}

// probes returns voxels that stand for a cell: the corners of a tetrahedron within it.
func (l *lattice) probes(at [3]int) (voxels [4][3]int) {
	for axis, block := range l.block {
		first := l.low[axis] + at[axis]*block
		near, far := min(first+block/4, l.high[axis]-1), min(first+block-1-block/4, l.high[axis]-1)
		voxels[0][axis], voxels[1][axis], voxels[2][axis], voxels[3][axis] = near, far, far, far
		voxels[axis+1][axis] = near
	}
	return voxels
}

// centre returns a cell's position, as [image.position] gives a voxel's.
func (l *lattice) centre(at [3]int) (p volume.Vec) {
	for axis, block := range l.block {
		p[axis] = (float64(at[axis]) + 0.5 + (float64(l.low[axis])-0.5)/float64(block)) * l.step[axis]
	}
	return p
}

// smooth blurs cells by a Gaussian of three taps, whose σ is in units of the finest step.
func (l *lattice) smooth(cells []float32, sigma float64) {
	before := make([]float32, len(cells))
	for axis, stride := range l.strides {
		tap := math.Exp(-0.5 * math.Pow(l.step[axis]/(sigma*slices.Min(l.step[:])), 2))
		side := float32(tap / (1 + 2*tap))
		l.pad(cells)
		copy(before, cells)
		for i := stride; i < len(cells)-stride; i++ {
			cells[i] += side * (before[i-stride] + before[i+stride] - 2*before[i])
		}
	}
	l.pad(cells)
}

// pad repeats the outermost cells in the padding.
func (l *lattice) pad(cells []float32) {
	for axis, stride := range l.strides {
		n := l.dims[axis]
		for first := 0; first < len(cells); first += (n + 2) * stride {
			copy(cells[first:][:stride], cells[first+stride:])
			copy(cells[first+(n+1)*stride:][:stride], cells[first+n*stride:])
		}
	}
}

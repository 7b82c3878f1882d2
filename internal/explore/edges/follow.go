package edges

import (
	"math"
	"slices"

	"voxroom/internal/parallel"
	"voxroom/internal/structure"
)

const (
	// noiseWeight is the variance, in multiples of the scan's noise's, below which a window's values
	// are not trusted to place an edge.
	noiseWeight = 3
	// slabCells bounds the memory: so many slices of cells are worked on at once by each core.
	slabCells = 16
)

// fit is membership as a function of a voxel's value v, around one cell: slope·v + offset.
type fit struct{ slope, offset float32 }

// Follow returns the scan's voxels for a mask of the lattice's cells, by the fast guided filter of He
// and Sun. Around each cell, membership is fitted as a linear function of the image. A voxel blends the
// fits of the cells around it, and applies them to its own value. So the boundary moves onto a nearby
// edge of the image, and is smooth where there is none.
func (l Lattice) Follow(cells *structure.Mask) *structure.Mask {
	result := structure.Empty(l.Scan.Dims)
	if cells.Count() == 0 {
		return result
	}
	reach := cells.Bounds().Padded([3]int{1, 1, 1}, l.Dims)
	damping := noiseWeight*l.noise(cells) + math.SmallestNonzeroFloat32
	slabs := make([]*structure.Mask, (reach.High[2]-reach.Low[2]+slabCells-1)/slabCells)
	parallel.Each(len(slabs), func(n int) {
		slab := reach
		slab.Low[2] += n * slabCells
		slab.High[2] = min(slab.Low[2]+slabCells, reach.High[2])
		slabs[n] = l.newBlock(cells, slab, damping).voxels(slab)
	})
	for _, slab := range slabs {
		result = result.Union(slab)
	}
	return result
}

// noise estimates the variance of the scan's noise from neighbouring voxels of a sample of the cells.
func (l Lattice) noise(cells *structure.Mask) float64 {
	const samples, medianToVariance = 2000, 1 / (2 * 0.4549) // 0.4549 is the median of χ² with one degree
	if cells.Count() < samples/10 {                          // so few may all lie on an edge
		cells = structure.FromBox(l.Dims, cells.Bounds().Padded([3]int{3, 3, 3}, l.Dims))
	}
	var squares []float64
	pair := make([]float32, min(2, l.Scan.Dims[0]))
	for cell := range cells.Voxels(1 + cells.Count()/samples) {
		l.read(pair, min(l.Voxel(0, cell[0]), l.Scan.Dims[0]-len(pair)), l.Voxel(1, cell[1]), l.Voxel(2, cell[2]))
		step := float64(pair[len(pair)-1] - pair[0])
		squares = append(squares, step*step)
	}
	slices.Sort(squares)
	return medianToVariance * squares[len(squares)/2]
}

// block holds the fits of a box of cells.
type block struct {
	Lattice
	held    structure.Box
	strides [3]int
	fits    []fit
}

func (b *block) index(x, y, z int) int {
	return x - b.held.Low[0] + (y-b.held.Low[1])*b.strides[1] + (z-b.held.Low[2])*b.strides[2]
}

// newBlock fits all the cells that the voxels of a slab blend.
func (l Lattice) newBlock(cells *structure.Mask, slab structure.Box, damping float64) *block {
	b := &block{Lattice: l, held: slab.Padded([3]int{2, 2, 2}, l.Dims)}
	low, high := b.held.Low, b.held.High
	b.strides = [3]int{1, high[0] - low[0], (high[0] - low[0]) * (high[1] - low[1])}
	b.fits = make([]fit, b.strides[2]*(high[2]-low[2]))
	values, members := make([]float32, len(b.fits)), make([]uint8, len(b.fits))
	l.Means(values, b.held)
	for z := low[2]; z < high[2]; z++ {
		for y := low[1]; y < high[1]; y++ {
			for _, run := range cells.Row(y, z) {
				for at := b.index(int(run.Start), y, z); at < b.index(int(run.End), y, z); at++ {
					members[at] = 1
				}
			}
		}
	}
	fitted := slab.Padded([3]int{1, 1, 1}, l.Dims)
	for z := fitted.Low[2]; z < fitted.High[2]; z++ {
		for y := fitted.Low[1]; y < fitted.High[1]; y++ {
			b.fitRow(y, z, values, members, damping)
		}
	}
	return b
}

// fitRow regresses membership on value in the window of 3×3×3 cells around each of a row's.
func (b *block) fitRow(y, z int, values []float32, members []uint8, damping float64) {
	low, high, width := b.held.Low, b.held.High, b.strides[1]
	var rows [9]int
	counts := make([]uint8, width)
	for n := range rows {
		rows[n] = b.index(low[0], min(max(y+n%3-1, low[1]), high[1]-1), min(max(z+n/3-1, low[2]), high[2]-1))
		for x, member := range members[rows[n]:][:width] {
			counts[x] += member
		}
	}
	const window, centre = 27, 4
	taps := [3]float64{0.25, 0.5, 0.25}
	for x := range width {
		columns, own := [3]int{max(x-1, 0), x, min(x+1, width-1)}, rows[centre]+x
		if counts[columns[0]]+counts[x]+counts[columns[2]] == window*members[own] {
			b.fits[own].offset = float32(members[own])
			continue
		}
		var mean, square, share, product float64 // of values less the cell's own, for precision
		for n, row := range rows {
			for m, column := range columns {
				weight, value := taps[n%3]*taps[n/3]*taps[m], float64(values[row+column]-values[own])
				member := weight * float64(members[row+column])
				mean, square, share, product = mean+weight*value, square+weight*value*value, share+member, product+member*value
			}
		}
		slope := (product - mean*share) / (max(square-mean*mean, 0) + damping)
		// The cell's own membership counts too, or a thin structure that has no contrast would vanish.
		const kept = 0.3
		offset := (1-kept)*(share-slope*(mean+float64(values[own]))) + kept*float64(members[own])
		b.fits[own] = fit{float32((1 - kept) * slope), float32(offset)}
	}
}

// between returns the cells along an axis whose centres lie before and after a voxel's, and the weight of the second.
func (l Lattice) between(axis, voxel int) (before, after int, weight float32) {
	at := (float64(voxel-l.Box.Low[axis])+0.5)*float64(l.Dims[axis])/float64(l.side(axis)) - 0.5
	at = min(max(at, 0), float64(l.Dims[axis]-1))
	return int(at), min(int(at)+1, l.Dims[axis]-1), float32(at - math.Floor(at))
}

func (f fit) towards(g fit, weight float32) fit {
	return fit{f.slope + weight*(g.slope-f.slope), f.offset + weight*(g.offset-f.offset)}
}

// voxels returns the members among the voxels of a slab of cells.
func (b *block) voxels(slab structure.Box) *structure.Mask {
	type column struct {
		before, after int
		weight        float32
	}
	left := b.firstVoxel(0, slab.Low[0])
	columns := make([]column, b.firstVoxel(0, slab.High[0])-left)
	for n := range columns {
		before, after, weight := b.between(0, left+n)
		columns[n] = column{before - b.held.Low[0], after - b.held.Low[0], weight}
	}
	mask, line, blended := structure.NewBuilder(b.Scan.Dims), make([]float32, len(columns)), make([]fit, b.strides[1])
	for k := b.firstVoxel(2, slab.Low[2]); k < b.firstVoxel(2, slab.High[2]); k++ {
		z0, z1, deeper := b.between(2, k)
		for j := b.firstVoxel(1, slab.Low[1]); j < b.firstVoxel(1, slab.High[1]); j++ {
			y0, y1, lower := b.between(1, j)
			row := func(y, z int) []fit { return b.fits[b.index(b.held.Low[0], y, z):][:len(blended)] }
			p, q, r, s, empty := row(y0, z0), row(y1, z0), row(y0, z1), row(y1, z1), true
			for x := range blended {
				blended[x] = p[x].towards(q[x], lower).towards(r[x].towards(s[x], lower), deeper)
				empty = empty && blended[x] == fit{}
			}
			if empty {
				continue
			}
			b.read(line, left, j, k)
			start := 0
			for n, c := range columns {
				if f := blended[c.before].towards(blended[c.after], c.weight); f.slope*line[n]+f.offset <= 0.5 {
					if start < n {
						mask.Add(j, k, left+start, left+n)
					}
					start = n + 1
				}
			}
			mask.Add(j, k, left+start, left+len(columns))
		}
	}
	return mask.Mask()
}

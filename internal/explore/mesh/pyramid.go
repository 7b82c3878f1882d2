package mesh

// tally counts vertices and triangles.
type tally struct{ vertices, triangles int }

func (t tally) plus(u tally) tally { return tally{t.vertices + u.vertices, t.triangles + u.triangles} }

// level is one storey of a pyramid.
type level struct {
	dims   [3]int
	counts []tally
}

func newLevel(dims [3]int) level { return level{dims, make([]tally, dims[0]*dims[1]*dims[2])} }

func (l level) index(cell [3]int) int { return (cell[2]*l.dims[1]+cell[1])*l.dims[0] + cell[0] }

func (l level) cell(index int) [3]int {
	return [3]int{index % l.dims[0], index / l.dims[0] % l.dims[1], index / l.dims[0] / l.dims[1]}
}

// pyramid is the histogram pyramid of the deep-features paper, §3.3: each cell holds the sum of the
// 2×2×2 below it. The base comes first, and has a cell for each block of cubes.
type pyramid []level

func newPyramid(base level) pyramid {
	p := pyramid{base}
	for below := base; len(below.counts) > 1; below = p[len(p)-1] {
		above := newLevel([3]int{(below.dims[0] + 1) / 2, (below.dims[1] + 1) / 2, (below.dims[2] + 1) / 2})
		for n, count := range below.counts {
			if count.triangles > 0 {
				cell := below.cell(n)
				sum := &above.counts[above.index([3]int{cell[0] / 2, cell[1] / 2, cell[2] / 2})]
				*sum = sum.plus(count)
			}
		}
		p = append(p, above)
	}
	return p
}

func (p pyramid) total() tally { return p[len(p)-1].counts[0] }

// block is a cell of the base that holds surface, and where its share of the output starts.
type block struct {
	index int
	start tally
}

// compact walks down from the top, never into an empty cell, and returns the blocks that it reaches.
func (p pyramid) compact() (blocks []block) {
	var descend func(height int, cell [3]int, start tally) tally
	descend = func(height int, cell [3]int, start tally) tally {
		l := p[height]
		if cell[0] >= l.dims[0] || cell[1] >= l.dims[1] || cell[2] >= l.dims[2] {
			return start
		}
		count := l.counts[l.index(cell)]
		switch {
		case count.triangles == 0:
		case height == 0:
			blocks = append(blocks, block{l.index(cell), start})
		default:
			at := start
			for child := range 8 {
				at = descend(height-1, [3]int{2*cell[0] + child&1, 2*cell[1] + child>>1&1, 2*cell[2] + child>>2}, at)
			}
		}
		return start.plus(count)
	}
	descend(len(p)-1, [3]int{}, tally{})
	return blocks
}

package wand

import (
	"math"
	"math/bits"
)

// side is the most cells along an axis of a lattice, so that a row fits in two words.
const side = 96

// row has one bit for each column, the first in the lowest bit of low.
type row struct{ low, high uint64 }

func column(x int) row { return row{1 << uint(x), 1 << uint(x-64)} }

func (r row) and(s row) row    { return row{r.low & s.low, r.high & s.high} }
func (r row) or(s row) row     { return row{r.low | s.low, r.high | s.high} }
func (r row) except(s row) row { return row{r.low &^ s.low, r.high &^ s.high} }
func (r row) has(x int) bool   { return r.and(column(x)) != row{} }
func (r row) count() int       { return bits.OnesCount64(r.low) + bits.OnesCount64(r.high) }
func (r row) next() row        { return row{r.low << 1, r.high<<1 | r.low>>63} }
func (r row) previous() row    { return row{r.low>>1 | r.high<<63, r.high >> 1} }
func (r row) reversed() row    { return row{bits.Reverse64(r.high), bits.Reverse64(r.low)} }

// sum adds up the values of a line at the row's columns.
func (r row) sum(line []float32) float64 {
	var total float32
	for word, rest := range [2]uint64{r.low, r.high} {
		for ; rest != 0; rest &= rest - 1 {
			total += line[64*word+bits.TrailingZeros64(rest)]
		}
	}
	return float64(total)
}

// filled returns the runs of within that r meets. The carry of an addition runs to the end of a run.
func (r row) filled(within row) row {
	onwards := func(seeds, within row) row {
		low, carry := bits.Add64(within.low, seeds.low, 0)
		high, _ := bits.Add64(within.high, seeds.high, carry)
		return within.except(row{low, high}).or(seeds)
	}
	r = r.and(within)
	return onwards(r, within).or(onwards(r.reversed(), within.reversed()).reversed())
}

// set is a set of cells, a bit each, so that shapes are grown and shrunk a row at a time. It holds
// only the slices from first on, and none of the others' cells.
type set struct {
	dims  [3]int
	first int
	rows  []row
}

func newSet(dims [3]int, first, end int) set {
	first, end = max(first, 0), min(end, dims[2])
	return set{dims, first, make([]row, (end-first)*dims[1])}
}

func (s *set) end() int { return s.first + len(s.rows)/s.dims[1] }

func (s *set) row(y, z int) row {
	if n := (z-s.first)*s.dims[1] + y; y >= 0 && y < s.dims[1] && n >= 0 && n < len(s.rows) {
		return s.rows[n]
	}
	return row{}
}

func (s *set) add(x, y, z int) {
	r := &s.slice(z, nil)[y]
	*r = r.or(column(x))
}

func (s *set) count() (cells int) {
	for _, r := range s.rows {
		cells += r.count()
	}
	return cells
}

// all returns the set of the lattice's cells.
func all(dims [3]int) set {
	s := newSet(dims, 0, dims[2])
	for x := range dims[0] {
		s.add(x, 0, 0)
	}
	for n := range s.rows {
		s.rows[n] = s.rows[0]
	}
	return s
}

// below returns the cells whose values are under a limit.
func below(dims [3]int, values []float32, limit float32) set {
	signs := func(values []float32) (under uint64) {
		for x, value := range values {
			under |= uint64(math.Float32bits(value-limit)>>31) << (x & 63)
		}
		return under
	}
	s, split := newSet(dims, 0, dims[2]), min(64, dims[0])
	for n := range s.rows {
		line := values[n*dims[0]:][:dims[0]]
		s.rows[n] = row{signs(line[:split]), signs(line[split:])}
	}
	return s
}

// slice returns the rows of slice z, or blank if the set does not hold it.
func (s *set) slice(z int, blank []row) []row {
	if z < s.first || z >= s.end() {
		return blank
	}
	return s.rows[(z-s.first)*s.dims[1]:][:s.dims[1]]
}

// not returns the cells of a set that are not in s.
func (s set) not(among set) set {
	result, blank := newSet(s.dims, among.first, among.end()), make([]row, s.dims[1])
	for z := among.first; z < among.end(); z++ {
		dst, own := result.slice(z, nil), s.slice(z, blank)
		for y, r := range among.slice(z, nil) {
			dst[y] = r.except(own[y])
		}
	}
	return result
}

// spread adds the cells of within that are next to a member along one of the axes that are on.
func (s set) spread(on [3]bool, within set) set {
	result, blank := newSet(s.dims, s.first-1, s.end()+1), make([]row, s.dims[1])
	for z := result.first; z < result.end(); z++ {
		dst, own, allowed, before, after := result.slice(z, nil), s.slice(z, blank), within.slice(z, blank), blank, blank
		if on[2] {
			before, after = s.slice(z-1, blank), s.slice(z+1, blank)
		}
		for y, r := range own {
			near := before[y].or(after[y])
			if on[0] {
				near = near.or(r.next()).or(r.previous())
			}
			if on[1] {
				near = near.or(own[max(y-1, 0)]).or(own[min(y+1, len(own)-1)])
			}
			dst[y] = r.or(near.and(allowed[y]))
		}
	}
	return result
}

// connected returns the cells that a chain of shared faces joins to one of them.
func (s set) connected(seed [3]int) set {
	result, height := newSet(s.dims, 0, s.dims[2]), s.dims[1]
	result.add(seed[0], seed[1], seed[2])
	start := seed[2]*height + seed[1]
	result.rows[start] = result.rows[start].filled(s.row(seed[1], seed[2]))
	first, last := seed[2], seed[2]
	for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
		y, z := queue[0]%height, queue[0]/height
		first, last = min(first, z), max(last, z)
		for _, to := range [4][2]int{{y - 1, z}, {y + 1, z}, {y, z - 1}, {y, z + 1}} {
			within, n := s.row(to[0], to[1]), to[1]*height+to[0]
			if met := result.rows[queue[0]].and(within); met != (row{}) && met.except(result.rows[n]) != (row{}) {
				result.rows[n], queue = result.rows[n].or(met.filled(within)), append(queue, n)
			}
		}
	}
	return set{s.dims, first, result.rows[first*height : (last+1)*height]}
}

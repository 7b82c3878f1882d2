// Package structure holds sets of voxels on the scanner's grid.
package structure

import (
	"iter"
	"slices"
	"sort"
)

// Run is the columns of a row from Start up to, but not including, End.
type Run struct{ Start, End int32 }

// Box is the voxels from Low up to, but not including, High.
type Box struct{ Low, High [3]int }

// Empty reports whether the box holds no voxel.
func (b Box) Empty() bool {
	return b.High[0] <= b.Low[0] || b.High[1] <= b.Low[1] || b.High[2] <= b.Low[2]
}

// Union returns the smallest box around two.
func (b Box) Union(other Box) Box {
	if b.Empty() {
		return other
	}
	for axis := 0; axis < 3 && !other.Empty(); axis++ {
		b.Low[axis], b.High[axis] = min(b.Low[axis], other.Low[axis]), max(b.High[axis], other.High[axis])
	}
	return b
}

// Padded returns the box with a margin on every side, as far as a volume of the given size goes.
func (b Box) Padded(margin, dims [3]int) Box {
	for axis, n := range dims {
		b.Low[axis], b.High[axis] = max(b.Low[axis]-margin[axis], 0), min(b.High[axis]+margin[axis], n)
	}
	return b
}

// Mask is a set of one volume's voxels, kept as runs along rows, so that its memory follows the
// size of the structure. It never changes: goroutines may share it, and views may cache by its
// address. A mask made from another shares the slices that they have in common.
type Mask struct {
	dims   [3]int
	first  int      // the slice of planes[0]
	planes []*plane // nil for an empty slice, but never at either end
	count  int
	bounds Box
}

// plane holds the runs of one slice. Those of a row ascend, and do not touch.
type plane struct {
	first       int     // the row of starts[0]
	starts      []int32 // into runs, for each row and one more
	runs        []Run
	count       int
	left, right int
}

func (p *plane) row(j int) []Run {
	if p == nil || j < p.first || j >= p.end() {
		return nil
	}
	from, to := p.starts[j-p.first], p.starts[j-p.first+1]
	return p.runs[from:to:to]
}

func (p *plane) end() int { return p.first + len(p.starts) - 1 }

// Empty returns the mask without voxels of a volume with so many columns, rows and slices.
func Empty(dims [3]int) *Mask { return &Mask{dims: dims} }

// assemble makes a mask of the slices from first on.
func assemble(dims [3]int, first int, planes []*plane) *Mask {
	for len(planes) > 0 && planes[0] == nil {
		first, planes = first+1, planes[1:]
	}
	for len(planes) > 0 && planes[len(planes)-1] == nil {
		planes = planes[:len(planes)-1]
	}
	if len(planes) == 0 {
		return Empty(dims)
	}
	m := &Mask{dims: dims, first: first, planes: planes}
	low, high := [3]int{dims[0], dims[1], first}, [3]int{0, 0, first + len(planes)}
	for _, p := range planes {
		if p != nil {
			m.count += p.count
			low[0], low[1], high[0], high[1] = min(low[0], p.left), min(low[1], p.first), max(high[0], p.right), max(high[1], p.end())
		}
	}
	m.bounds = Box{low, high}
	return m
}

// Dims returns the columns, rows and slices of the volume.
func (m *Mask) Dims() [3]int { return m.dims }

// Count returns the number of voxels.
func (m *Mask) Count() int { return m.count }

// Bounds returns the smallest box around the voxels.
func (m *Mask) Bounds() Box { return m.bounds }

func (m *Mask) plane(k int) *plane {
	if k < m.first || k >= m.first+len(m.planes) {
		return nil
	}
	return m.planes[k-m.first]
}

// Row returns the runs of row j in slice k, ascending; none outside the volume. Do not change them.
func (m *Mask) Row(j, k int) []Run { return m.plane(k).row(j) }

// At reports whether the voxel at column i, row j and slice k is in the mask.
func (m *Mask) At(i, j, k int) bool {
	runs := m.Row(j, k)
	n := sort.Search(len(runs), func(n int) bool { return int(runs[n].End) > i })
	return n < len(runs) && int(runs[n].Start) <= i
}

// Row is the runs of row J in slice K.
type Row struct {
	J, K int
	Runs []Run
}

// Rows yields the rows that have voxels, slice by slice.
func (m *Mask) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for n, p := range m.planes {
			if p == nil {
				continue
			}
			for j := p.first; j < p.end(); j++ {
				if runs := p.row(j); len(runs) > 0 && !yield(Row{j, m.first + n, runs}) {
					return
				}
			}
		}
	}
}

// Voxels yields the column, row and slice of the first voxel, and then of every stride-th.
func (m *Mask) Voxels(stride int) iter.Seq[[3]int] {
	return func(yield func([3]int) bool) {
		skip := 0
		for row := range m.Rows() {
			for _, run := range row.Runs {
				for ; skip < int(run.End-run.Start); skip += stride {
					if !yield([3]int{int(run.Start) + skip, row.J, row.K}) {
						return
					}
				}
				skip -= int(run.End - run.Start)
			}
		}
	}
}

// Equal reports whether two masks hold the same voxels of volumes of the same size.
func (m *Mask) Equal(other *Mask) bool {
	return m.dims == other.dims && m.first == other.first && slices.EqualFunc(m.planes, other.planes, func(a, b *plane) bool {
		return a == b || a != nil && b != nil && a.first == b.first && slices.Equal(a.starts, b.starts) && slices.Equal(a.runs, b.runs)
	})
}

// Fill writes a value at the mask's voxels in an array of the whole volume, column fastest.
func (m *Mask) Fill(labels []uint8, value uint8) {
	for row := range m.Rows() {
		line := labels[(row.K*m.dims[1]+row.J)*m.dims[0]:]
		for _, run := range row.Runs {
			for i := run.Start; i < run.End; i++ {
				line[i] = value
			}
		}
	}
}

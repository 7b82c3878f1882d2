package structure

import "voxroom/internal/parallel"

// Builder makes a mask from runs that come in order: by slice, then row, then column.
type Builder struct {
	dims   [3]int
	first  int
	planes []*plane
}

// NewBuilder starts a mask for a volume with so many columns, rows and slices.
func NewBuilder(dims [3]int) *Builder { return &Builder{dims: dims} }

// Add adds the columns from start up to end of row j in slice k, as far as the volume has them.
// It panics if they begin before those of the last call.
func (b *Builder) Add(j, k, start, end int) {
	if start, end = max(start, 0), min(end, b.dims[0]); start >= end || j < 0 || j >= b.dims[1] || k < 0 || k >= b.dims[2] {
		return
	}
	if len(b.planes) == 0 {
		b.first = k
	}
	if k < b.first+len(b.planes)-1 {
		panic("structure: slices are out of order")
	}
	for k >= b.first+len(b.planes) {
		b.planes = append(b.planes, nil)
	}
	b.planes[k-b.first] = b.planes[k-b.first].with(j, start, end)
}

// Mask returns what has been added. The builder must not be used again.
func (b *Builder) Mask() *Mask { return assemble(b.dims, b.first, b.planes) }

// with adds a run to a plane that is being built, and may be nil so far.
func (p *plane) with(j, start, end int) *plane {
	if p == nil {
		p = &plane{first: j, starts: []int32{0}, left: start}
	}
	row := p.row(j)
	if j < p.end()-1 || len(row) > 0 && start < int(row[len(row)-1].Start) {
		panic("structure: runs are out of order")
	}
	p.left, p.right = min(p.left, start), max(p.right, end)
	if len(row) > 0 && start <= int(row[len(row)-1].End) {
		last := &row[len(row)-1]
		p.count += max(end-int(last.End), 0)
		last.End = max(last.End, int32(end))
		return p
	}
	for p.end() <= j {
		p.starts = append(p.starts, int32(len(p.runs)))
	}
	p.runs, p.count = append(p.runs, Run{int32(start), int32(end)}), p.count+end-start
	p.starts[len(p.starts)-1]++
	return p
}

// FromRows makes a mask of voxels within a box. For each row of the box it calls mark, from several
// goroutines, with a cleared line whose first element is column box.Low[0].
func FromRows(dims [3]int, box Box, mark func(j, k int, line []bool)) *Mask {
	if box = box.Padded([3]int{}, dims); box.Empty() {
		return Empty(dims)
	}
	planes := make([]*plane, box.High[2]-box.Low[2])
	parallel.Each(len(planes), func(n int) {
		line := make([]bool, box.High[0]-box.Low[0])
		for j := box.Low[1]; j < box.High[1]; j++ {
			clear(line)
			mark(j, box.Low[2]+n, line)
			EachRun(line, func(_ bool, start, end int) { planes[n] = planes[n].with(j, box.Low[0]+start, box.Low[0]+end) })
		}
	})
	return assemble(dims, box.Low[2], planes)
}

// EachRun visits the stretches of a line that have one value other than zero.
func EachRun[T comparable](line []T, visit func(value T, start, end int)) {
	var zero T
	for end := 0; end < len(line); {
		start, value := end, line[end]
		for end < len(line) && line[end] == value {
			end++
		}
		if value != zero {
			visit(value, start, end)
		}
	}
}

// Where returns the voxels that pass a test, which it calls from several goroutines.
func Where(dims [3]int, inside func(i, j, k int) bool) *Mask {
	return FromRows(dims, Box{High: dims}, func(j, k int, line []bool) {
		for i := range line {
			line[i] = inside(i, j, k)
		}
	})
}

// FromBox returns the voxels of a box.
func FromBox(dims [3]int, box Box) *Mask {
	b, box := NewBuilder(dims), box.Padded([3]int{}, dims)
	for k := box.Low[2]; k < box.High[2]; k++ {
		for j := box.Low[1]; j < box.High[1]; j++ {
			b.Add(j, k, box.Low[0], box.High[0])
		}
	}
	return b.Mask()
}

// FromLabels returns a mask for each value but zero in an array of the whole volume, column fastest.
func FromLabels[T comparable](dims [3]int, labels []T) map[T]*Mask {
	builders := map[T]*Builder{}
	for row := range dims[1] * dims[2] {
		EachRun(labels[row*dims[0]:][:dims[0]], func(label T, start, end int) {
			if builders[label] == nil {
				builders[label] = NewBuilder(dims)
			}
			builders[label].Add(row%dims[1], row/dims[1], start, end)
		})
	}
	masks := map[T]*Mask{}
	for label, b := range builders {
		masks[label] = b.Mask()
	}
	return masks
}

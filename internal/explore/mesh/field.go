package mesh

import (
	"slices"

	"voxroom/internal/parallel"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// field is a box of a volume as one bit a voxel, with a margin of empty points all round and in
// every hole between slices, so that each surface closes. Lattice point x of a row is bit x%64 of
// its word x/64.
type field struct {
	bits        []uint64
	words, rows int // of a row, and of a plane
	low         [3]int
	planeOf     []int // of each slice, from low[2] on

	// origins holds the patient position of each plane's first lattice point.
	origins     []volume.Vec
	column, row volume.Vec
	leftHanded  bool
}

// newField returns an empty field for the voxels from low up to but not including high.
func newField(h *volume.Header, low, high [3]int) *field {
	g := &h.Geometry
	f := &field{
		words: (high[0] - low[0] + 2 + 63) / 64, rows: high[1] - low[1] + 2, low: low,
		column: g.Column, row: g.Row, leftHanded: g.Column.Cross(g.Row).Dot(g.Normal()) < 0,
	}
	// The margins follow the stack's tilt.
	axis := h.Grid().Steps[2]
	axis = axis.Scale(1 / axis.Dot(g.Normal()))
	slabs := h.Slabs()
	for k := low[2]; k < high[2]; k++ {
		origin := g.Position(float64(low[0]-1), float64(low[1]-1), k)
		if k == low[2] || slices.Contains(g.Holes, k-1) {
			f.origins = append(f.origins, origin.Sub(axis.Scale(2*slabs[k].Before)))
		}
		f.planeOf, f.origins = append(f.planeOf, len(f.origins)), append(f.origins, origin)
		if k == high[2]-1 || slices.Contains(g.Holes, k) {
			f.origins = append(f.origins, origin.Add(axis.Scale(2*slabs[k].After)))
		}
	}
	f.bits = make([]uint64, f.words*f.rows*len(f.origins)+1) // the last word has a next one
	return f
}

// lineStart returns the first word of row j of slice k. Column i is the row's bit i − low[0] + 1.
func (f *field) lineStart(j, k int) int {
	return (f.planeOf[k-f.low[2]]*f.rows + j - f.low[1] + 1) * f.words
}

func (f *field) setRow(j, k int, runs []structure.Run) {
	line, shift := f.bits[f.lineStart(j, k):], 1-f.low[0]
	for _, run := range runs {
		for x, end := uint(int(run.Start)+shift), uint(int(run.End)+shift); x < end; x = x&^63 + 64 {
			line[x/64] |= (1<<min(end-x, 64) - 1) << (x % 64)
		}
	}
}

// place moves points from the lattice to patient space.
func (f *field) place(points [][3]float32) {
	inParts(len(points), func(first, end int) {
		column, row := f.column, f.row
		for n := first; n < end; n++ {
			p := &points[n]
			plane := min(int(p[2]), len(f.origins)-2)
			x, y, z := float64(p[0]), float64(p[1]), float64(p[2])-float64(plane)
			a, b := &f.origins[plane], &f.origins[plane+1]
			p[0] = float32(a[0] + z*(b[0]-a[0]) + x*column[0] + y*row[0])
			p[1] = float32(a[1] + z*(b[1]-a[1]) + x*column[1] + y*row[1])
			p[2] = float32(a[2] + z*(b[2]-a[2]) + x*column[2] + y*row[2])
		}
	})
}

// inParts spreads a loop over vertices across the cores.
func inParts(count int, body func(first, end int)) {
	const part = 1 << 13
	parallel.Each((count+part-1)/part, func(n int) { body(n*part, min(count, (n+1)*part)) })
}

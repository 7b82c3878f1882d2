package wand

import "math"

// docs/structures.md says how these weights were chosen.
const (
	innerWeight   = 0.7
	compactWeight = 0.15
)

// proposal is one connected region around the click.
type proposal struct {
	field  *field
	cells  set
	voxels float64 // of the scan
	score  float64
}

// judge scores a region by the sharpness of its boundary, less that within it, and by how compact it
// is: the logarithm of the area of a cube of its volume over its own.
func (f *field) judge(s set) proposal {
	var area, boundary, inner, probes float64
	for n, r := range s.rows {
		if r == (row{}) {
			continue
		}
		y, z := n%f.Dims[1], s.first+n/f.Dims[1]
		line := f.sharpness[f.index([3]int{0, y, z}):]
		for face, beyond := range [6]row{r.next(), r.previous(), s.row(y-1, z), s.row(y+1, z), s.row(y, z-1), s.row(y, z+1)} {
			open := r.except(beyond)
			area, boundary = area+float64(open.count())/f.step[face/2], boundary+open.sum(line)/f.step[face/2]
		}
		const everyOther = 0x5555555555555555
		if sample := r.and(row{everyOther, everyOther}); (y+z)%3 == 0 {
			inner, probes = inner+sample.sum(line), probes+float64(sample.count())
		}
	}
	cells, size := float64(s.count()), f.step[0]*f.step[1]*f.step[2]
	p := proposal{field: f, cells: s, voxels: cells}
	for axis, n := range f.Dims {
		p.voxels *= float64(f.Box.High[axis]-f.Box.Low[axis]) / float64(n)
	}
	p.score = boundary/area - innerWeight*inner/max(probes, 1) + compactWeight*math.Log(6*math.Pow(cells*size, 2.0/3)/(area*size))
	return p
}

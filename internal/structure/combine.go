package structure

import "math"

// Union returns the voxels that are in either mask. Like Subtract and Intersect, it panics if the
// masks belong to volumes of different sizes.
func (m *Mask) Union(other *Mask) *Mask {
	return m.combine(other, func(a, b bool) bool { return a || b })
}

// Subtract returns the voxels that are not in the other mask.
func (m *Mask) Subtract(other *Mask) *Mask {
	return m.combine(other, func(a, b bool) bool { return a && !b })
}

// Intersect returns the voxels that are in both masks.
func (m *Mask) Intersect(other *Mask) *Mask {
	return m.combine(other, func(a, b bool) bool { return a && b })
}

func (m *Mask) combine(other *Mask, keep func(a, b bool) bool) *Mask {
	switch {
	case m.dims != other.dims:
		panic("structure: masks of different volumes")
	case other.count == 0 && keep(true, false):
		return m
	case m.count == 0 && keep(false, true):
		return other
	}
	first := min(m.first, other.first)
	planes := make([]*plane, max(m.bounds.High[2], other.bounds.High[2])-first)
	for n := range planes {
		a, b := m.plane(first+n), other.plane(first+n)
		switch {
		case a == b:
			if keep(true, true) {
				planes[n] = a
			}
		case a != nil && b != nil:
			for j := min(a.first, b.first); j < max(a.end(), b.end()); j++ {
				planes[n] = planes[n].withCombined(j, a.row(j), b.row(j), keep)
			}
		case a != nil && keep(true, false):
			planes[n] = a
		case b != nil && keep(false, true):
			planes[n] = b
		}
	}
	return assemble(m.dims, first, planes)
}

// withCombined sweeps over the ends of two rows' runs. After an odd number of a row's, it is inside that row.
func (p *plane) withCombined(j int, a, b []Run, keep func(a, b bool) bool) *plane {
	edge := func(runs []Run, n int) int32 {
		switch {
		case n == 2*len(runs):
			return math.MaxInt32
		case n%2 == 0:
			return runs[n/2].Start
		}
		return runs[n/2].End
	}
	var at int32
	for x, y := 0, 0; x < 2*len(a) || y < 2*len(b); {
		next := min(edge(a, x), edge(b, y))
		if keep(x%2 == 1, y%2 == 1) {
			p = p.with(j, int(at), int(next))
		}
		if at = next; edge(a, x) == at {
			x++
		}
		if edge(b, y) == at {
			y++
		}
	}
	return p
}

// Changed returns a box around the voxels that are in only one of two masks, and whether there are
// any. It is quick if one mask was made from the other.
func (m *Mask) Changed(other *Mask) (Box, bool) {
	difference := m.combine(other, func(a, b bool) bool { return a != b })
	return difference.bounds, difference.count > 0
}

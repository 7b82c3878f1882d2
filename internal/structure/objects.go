package structure

import (
	"cmp"
	"slices"
)

// Objects returns the parts whose voxels are joined by shared faces, the largest first.
func (m *Mask) Objects() []*Mask {
	roots := m.roots()
	builders := make([]*Builder, len(roots))
	n := 0
	for row := range m.Rows() {
		for _, run := range row.Runs {
			if roots[n] == int32(n) {
				builders[n] = NewBuilder(m.dims)
			}
			builders[roots[n]].Add(row.J, row.K, int(run.Start), int(run.End))
			n++
		}
	}
	var objects []*Mask
	for _, b := range builders {
		if b != nil {
			objects = append(objects, b.Mask())
		}
	}
	slices.SortStableFunc(objects, func(a, b *Mask) int { return cmp.Compare(b.count, a.count) })
	return objects
}

// roots returns, for each run, the first run of its object.
func (m *Mask) roots() []int32 {
	offsets := make([]int32, len(m.planes)+1)
	for n, p := range m.planes {
		if offsets[n+1] = offsets[n]; p != nil {
			offsets[n+1] += int32(len(p.runs))
		}
	}
	parents := make([]int32, offsets[len(m.planes)])
	for n := range parents {
		parents[n] = int32(n)
	}
	find := func(n int32) int32 {
		for parents[n] != n {
			n, parents[n] = parents[n], parents[parents[n]]
		}
		return n
	}
	firstRun := func(j, k int) int32 { return offsets[k-m.first] + m.plane(k).starts[j-m.plane(k).first] }
	for row := range m.Rows() {
		for _, before := range [2][2]int{{row.J - 1, row.K}, {row.J, row.K - 1}} {
			a, b := row.Runs, m.Row(before[0], before[1])
			for x, y := 0, 0; x < len(a) && y < len(b); {
				if a[x].Start < b[y].End && b[y].Start < a[x].End {
					p, q := find(firstRun(row.J, row.K)+int32(x)), find(firstRun(before[0], before[1])+int32(y))
					parents[max(p, q)] = min(p, q)
				}
				if a[x].End < b[y].End {
					x++
				} else {
					y++
				}
			}
		}
	}
	for n := range parents { // a parent always comes earlier
		parents[n] = parents[parents[n]]
	}
	return parents
}

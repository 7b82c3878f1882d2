package edit

import (
	"math"

	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

const (
	seedMargin = 0.15 // between the boundary and its strokes, as a share of the structure's radius
	seedPlanes = 5    // along each axis
)

// Seeded gives a structure strokes from which it can be learnt again: on some planes, a line a
// little inside its boundary and one a little outside. The structure stays as it is until the next stroke.
// One that is empty, or has strokes already, gets none.
func (d Draft) Seeded(spacing volume.Vec) Draft {
	if d.Learning() || d.Mask.Count() == 0 {
		return d
	}
	bounds, dims := d.Mask.Bounds(), d.Mask.Dims()
	radius := math.Cbrt(float64(d.Mask.Count()) * spacing[0] * spacing[1] * spacing[2] * 3 / (4 * math.Pi))
	var margin, pitch [3]int
	for axis, length := range spacing {
		margin[axis] = max(1, int(seedMargin*radius/length))
		pitch[axis] = max(2, (bounds.High[axis]-bounds.Low[axis])/seedPlanes)
	}
	room := structure.FromBox(dims, bounds.Padded([3]int{margin[0] + 2, margin[1] + 2, margin[2] + 2}, dims))
	others, one := room.Subtract(d.Mask), [3]int{1, 1, 1}
	core := d.Mask.Subtract(grown(others, margin))
	for less := margin; 4*core.Count() < d.Mask.Count(); { // a thin structure has less room
		less = [3]int{less[0] / 2, less[1] / 2, less[2] / 2}
		core = d.Mask.Subtract(grown(others, less))
	}
	planes := structure.FromRows(dims, room.Bounds(), func(j, k int, line []bool) {
		on := func(axis, at int) bool {
			return (at-(bounds.Low[axis]+bounds.High[axis])/2)%pitch[axis] == 0
		}
		whole := on(1, j) || on(2, k)
		for n := range line {
			line[n] = whole || on(0, room.Bounds().Low[0]+n)
		}
	})
	wide := grown(d.Mask, margin)
	d.Inside = core.Intersect(grown(room.Subtract(core), one)).Intersect(planes)
	d.Around = grown(wide, one).Subtract(wide).Intersect(planes)
	return d
}

// grown returns the voxels within so many of a mask's along each axis.
func grown(m *structure.Mask, by [3]int) *structure.Mask {
	for axis, distance := range by {
		for reached := 0; reached < distance; {
			var step [3]int
			step[axis] = min(reached+1, distance-reached)
			reached += step[axis]
			m = m.Union(shifted(m, step)).Union(shifted(m, [3]int{-step[0], -step[1], -step[2]}))
		}
	}
	return m
}

func shifted(m *structure.Mask, by [3]int) *structure.Mask {
	b := structure.NewBuilder(m.Dims())
	for row := range m.Rows() {
		for _, run := range row.Runs {
			b.Add(row.J+by[1], row.K+by[2], int(run.Start)+by[0], int(run.End)+by[0])
		}
	}
	return b.Mask()
}

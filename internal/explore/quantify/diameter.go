package quantify

import (
	"cmp"
	"math"
	"slices"

	"voxroom/internal/volume"
)

// chain is one side of a slice's convex hull, as columns and rows. Only the hulls' corners can be
// the ends of the longest diameter.
type chain [][2]int

// add extends the chain to a later row. Side is 1 for the left side and −1 for the right.
func (c *chain) add(i, j, side int) {
	points := *c
	for len(points) >= 2 {
		a, b := points[len(points)-2], points[len(points)-1]
		if side*((b[0]-a[0])*(j-a[1])-(i-a[0])*(b[1]-a[1])) < 0 {
			break
		}
		points = points[:len(points)-1]
	}
	*c = append(points, [2]int{i, j})
}

// diameter returns the longest distance between two points. Two points are no farther apart than
// the sum of their distances from the middle, so it tries the outermost first and stops early.
func diameter(points []volume.Vec) float64 {
	low, high := points[0], points[0]
	for _, p := range points {
		for axis := range p {
			low[axis], high[axis] = min(low[axis], p[axis]), max(high[axis], p[axis])
		}
	}
	type spoke struct{ x, y, z, length float64 }
	middle, spokes := low.Add(high).Scale(0.5), make([]spoke, len(points))
	for n, p := range points {
		d := p.Sub(middle)
		spokes[n] = spoke{d[0], d[1], d[2], d.Norm()}
	}
	slices.SortFunc(spokes, func(a, b spoke) int { return cmp.Compare(b.length, a.length) })
	longest, square := 0.0, 0.0
	for n, a := range spokes {
		for _, b := range spokes[n+1:] {
			if a.length+b.length <= longest {
				break
			}
			if d := (a.x-b.x)*(a.x-b.x) + (a.y-b.y)*(a.y-b.y) + (a.z-b.z)*(a.z-b.z); d > square {
				longest, square = math.Sqrt(d), d
			}
		}
	}
	return longest
}

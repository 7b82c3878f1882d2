package edit

import (
	"math"

	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// Brush is a disc on a plane, or a ball. Its directions are unit vectors at right angles, in patient space.
type Brush struct {
	Right, Down volume.Vec
	Radius      float64
	Ball        bool
}

// Sweep returns the voxels of a volume that the brush touches on its way between two points of its
// plane. However small it is, they include those that the points lie in.
func (b Brush) Sweep(h *volume.Header, from, to volume.Vec) *structure.Mask {
	g := &h.Geometry
	gap := g.Normal().Scale(h.Grid().Steps[2].Dot(g.Normal()))
	// The brush is the unit ball, or disc, of these axes.
	axes, corners := [3]volume.Vec{b.Right, b.Down, b.Right.Cross(b.Down)}, []volume.Vec{from, to}
	for n, axis := range axes {
		reach := (math.Abs(g.Column.Dot(axis)) + math.Abs(g.Row.Dot(axis)) + math.Abs(gap.Dot(axis))) / 2
		if n < 2 {
			reach = max(b.Radius, math.Sqrt2*reach)
		} else if b.Ball {
			reach = max(b.Radius, reach)
		}
		axes[n] = axis.Scale(1 / reach)
		for m, corner := range corners {
			corners = append(corners, corner.Add(axis.Scale(reach)))
			corners[m] = corner.Sub(axis.Scale(reach))
		}
	}
	local := func(step volume.Vec) volume.Vec {
		return volume.Vec{axes[0].Dot(step), axes[1].Dot(step), axes[2].Dot(step)}
	}
	box, path, column := structure.Around(h, corners), local(to.Sub(from)), local(g.Column)
	return structure.FromRows(h.Dims, box, func(j, k int, line []bool) {
		first := local(g.Position(float64(box.Low[0]), float64(j), k).Sub(from))
		for n := range line {
			p := first.Add(column.Scale(float64(n)))
			p = p.Sub(path.Scale(min(max(p.Dot(path)/max(path.Dot(path), 1e-12), 0), 1)))
			if b.Ball {
				line[n] = p.Dot(p) <= 1
			} else {
				line[n] = p[0]*p[0]+p[1]*p[1] <= 1 && math.Abs(p[2]) <= 1
			}
		}
	})
}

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
	box, path, column := structure.Around(h, corners).Padded([3]int{}, h.Dims), local(to.Sub(from)), local(g.Column)
	mask, whole := structure.NewBuilder(h.Dims), stretch{0, float64(h.Dims[0] - 1)}
	for k := box.Low[2]; k < box.High[2]; k++ {
		for j := box.Low[1]; j < box.High[1]; j++ {
			first, step, row := local(g.Position(0, float64(j), k).Sub(from)), column, whole
			if !b.Ball {
				row = row.between(first[2], step[2], -1, 1)
				first[2], step[2], path[2] = 0, 0, 0
			}
			if row = row.near(first, step, path); !row.empty() {
				mask.Add(j, k, int(math.Ceil(row.low)), int(row.high)+1)
			}
		}
	}
	return mask.Mask()
}

// stretch is the points first + n·step of a line for n from low to high.
type stretch struct{ low, high float64 }

var nowhere = stretch{math.Inf(1), math.Inf(-1)}

func (s stretch) empty() bool { return s.low > s.high }

func (s stretch) cut(low, high float64) stretch {
	if s = (stretch{max(s.low, low), min(s.high, high)}); s.empty() {
		return nowhere
	}
	return s
}

// between returns the part where least ≤ first + n·step ≤ most.
func (s stretch) between(first, step, least, most float64) stretch {
	if step != 0 {
		a, b := (least-first)/step, (most-first)/step
		return s.cut(min(a, b), max(a, b))
	} else if first < least || first > most {
		return nowhere
	}
	return s
}

// inBall returns the part that lies in the unit ball.
func (s stretch) inBall(first, step volume.Vec) stretch {
	a, b, c := step.Dot(step), first.Dot(step), first.Dot(first)-1
	if a == 0 {
		return s.between(c, 0, -1, 0)
	} else if b*b < a*c {
		return nowhere
	}
	root := math.Sqrt(b*b - a*c)
	return s.cut((-b-root)/a, (-b+root)/a)
}

// near returns the part within 1 of the segment from 0 to path. That shape is two balls and a
// cylinder, and as it is convex, their parts join up.
func (s stretch) near(first, step, path volume.Vec) stretch {
	start, end, middle := s.inBall(first, step), s.inBall(first.Sub(path), step), nowhere
	if square := path.Dot(path); square > 0 {
		along, pace := first.Dot(path)/square, step.Dot(path)/square
		middle = s.between(along, pace, 0, 1).inBall(first.Sub(path.Scale(along)), step.Sub(path.Scale(pace)))
	}
	return stretch{min(start.low, end.low, middle.low), max(start.high, end.high, middle.high)}
}

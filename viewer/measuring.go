package viewer

import (
	"math"
	"slices"

	"voxroom/internal/api"
	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// Distances in points.
const (
	grabReach = 7 // from a line or handle
	leastSize = 4 // of a new shape
)

var (
	measuredColour = explore.Colour{1, 0.86, 0.25}
	selectedColour = explore.Colour{0.45, 1, 0.55}
)

// Ruler is the tool that draws measurements and moves them. With no shape it only moves them.
type Ruler struct {
	Shape api.Shape

	on      *Reading
	m       *Measurement // being drawn or moved
	before  drawing
	handle  int // or −1 for the whole
	pressed Pointer
	drafted bool // m is new, and its last point follows the mouse
}

// Hint implements [Tool].
func (t *Ruler) Hint() string {
	return map[api.Shape]string{
		api.Length: "Drag, or click both ends", api.Ellipse: "Drag from corner to corner", api.Angle: "Drag one arm to the vertex, then click the other's end",
	}[t.Shape] + dot + "Drag a point to move it" + dot + "Delete: remove"
}

// Press implements [Tool].
func (t *Ruler) Press(p Pointer) bool {
	if t.drafting(p) {
		t.Drag(p)
		t.drafted = !t.tooSmall(p) // or else it is a double click
		return t.drafted
	}
	if t.drafted = false; p.Pane == Solid || p.Shift || p.Ctrl || p.Withdrawn {
		return false
	}
	t.on, t.pressed = p.Reading, p
	if t.m, t.handle = p.measurementAt(); t.m != nil && (t.handle >= 0 || t.Shape == "") {
		t.before, p.measured.selected, p.measured.held = t.m.drawing, t.m, t.m
		return true
	}
	if t.Shape == "" {
		return false
	}
	t.m = &Measurement{drawing: drawing{points: []volume.Vec{p.Patient, p.Patient}}, stored: api.Measurement{
		Work: api.Work{ID: api.NewID(), Series: p.Series.ID, Volume: p.Index}, Shape: t.Shape, Normal: p.Plane.Normal(),
	}}
	t.drafted = true
	t.Drag(p)
	return true
}

func (t *Ruler) drafting(p Pointer) bool { return t.drafted && t.on == p.Reading && p.shows(t.m) }

// tooSmall reports whether the mouse is still at the last point that was set.
func (t *Ruler) tooSmall(p Pointer) bool {
	if t.Shape == api.Ellipse {
		corner := p.Project(t.pressed.Patient)
		return min(math.Abs(p.X-corner.X), math.Abs(p.Y-corner.Y)) < leastSize*p.Scale
	}
	return p.to(p.Project(t.m.points[len(t.m.points)-2])) < leastSize*p.Scale
}

// Drag implements [Tool].
func (t *Ruler) Drag(p Pointer) {
	// The wheel may have moved on to another slice.
	normal, from := t.m.stored.Normal, t.pressed.Patient
	step := p.Patient.Sub(from)
	step = step.Sub(normal.Scale(step.Dot(normal)))
	points, isEllipse := slices.Clone(t.before.points), t.m.stored.Shape == api.Ellipse
	switch {
	case t.drafted && isEllipse:
		half := step.Scale(0.5)
		centre := from.Add(half)
		points = []volume.Vec{centre, centre.Add(p.Plane.Right.Scale(math.Abs(half.Dot(p.Plane.Right)))), centre.Add(p.Plane.Down.Scale(math.Abs(half.Dot(p.Plane.Down))))}
	case t.drafted:
		points = append(slices.Clone(t.m.points[:len(t.m.points)-1]), from.Add(step))
	case t.handle < 0:
		for n := range points {
			points[n] = points[n].Add(step)
		}
	case isEllipse: // the dragged axis turns the other with it
		own, other := 1+t.handle%2, 2-t.handle%2
		axis := t.m.handlesOf(points)[t.handle].Add(step).Sub(points[0])
		if axis.Norm() < leastSize*p.Scale*p.Plane.Pixel/2 {
			return
		}
		points[own], points[other] = points[0].Add(axis), points[0].Add(normal.Cross(axis).Unit().Scale(points[other].Sub(points[0]).Norm()))
	default:
		points[t.handle] = points[t.handle].Add(step)
	}
	t.m.points = points
}

// Release implements [Tool].
func (t *Ruler) Release(p Pointer) {
	own := t.on.measured
	switch own.held = nil; {
	case !t.drafted:
		if !slices.Equal(t.m.points, t.before.points) {
			t.on.commit(t.m, t.before)
		}
	case t.tooSmall(p): // a click, so the next one sets the point
	case len(t.m.points) < t.Shape.Points():
		t.m.points = append(t.m.points, t.m.points[1])
	default:
		own.all, own.selected, t.drafted = append(own.all, t.m), t.m, false
		t.on.commit(t.m, drawing{points: t.m.points, removed: true})
	}
}

// Figures implements [Tool]. It gives the shape that is being drawn.
func (t *Ruler) Figures(p Pointer) []Figure {
	if !t.drafting(p) {
		return nil
	}
	if p.Over {
		t.Drag(p)
	}
	return []Figure{p.figureOf(t.m, true)}
}

// MeasurementFigures returns the measurements that lie in the pane.
func (p Pointer) MeasurementFigures() (figures []Figure) {
	var near *Measurement
	if p.Over {
		near, _ = p.measurementAt()
	}
	for _, m := range p.Measurements() {
		if p.shows(m) {
			figures = append(figures, p.figureOf(m, m == near || m == p.Selected()))
		}
	}
	return figures
}

// shows reports whether a measurement lies on the slice in this tile.
func (t Tile) shows(m *Measurement) bool {
	if t.Pane == Solid || m.stored.Volume != t.Index || !slice.Parallel(t.Normal(t.Pane), m.stored.Normal) {
		return false
	}
	stops := t.Stops(t.Pane)
	return stops.Nearest(m.points[0]) == stops.Nearest(t.Crosshair)
}

func (r *Reading) inSight(m *Measurement) bool {
	return r.Scan != nil && slices.ContainsFunc(r.leader.Tiles(), func(t Tile) bool { return t.Reading == r && t.shows(m) })
}

// handlesOf returns the points that can be dragged: an ellipse's are the ends of its axes, by turns.
func (m *Measurement) handlesOf(points []volume.Vec) []volume.Vec {
	if m.stored.Shape != api.Ellipse {
		return points
	}
	return []volume.Vec{points[1], points[2], points[0].Scale(2).Sub(points[1]), points[0].Scale(2).Sub(points[2])}
}

func (p Pointer) figureOf(m *Measurement, lively bool) Figure {
	f := Figure{Colour: measuredColour, Label: p.Readout(m)}
	for _, point := range m.handlesOf(m.points) {
		f.Handles = append(f.Handles, p.Project(point))
	}
	f.Line = f.Handles
	if m.stored.Shape == api.Ellipse {
		const sides = 72
		e := ellipse{m.points[0], m.points[1].Sub(m.points[0]), m.points[2].Sub(m.points[0])}
		f.Line, f.Closed = nil, true
		for n := range sides {
			f.Line = append(f.Line, p.Project(e.at(2*math.Pi*float64(n)/sides)))
		}
	}
	f.Anchor = slices.MaxFunc(f.Line, func(a, b Pixel) int { return int(math.Copysign(1, a.X-b.X)) })
	if m.stored.Shape == api.Angle {
		f.Anchor = f.Line[1]
	}
	if lively {
		f.Colour = selectedColour
	} else {
		f.Handles = nil
	}
	return f
}

// measurementAt returns the latest measurement near the mouse, and the handle there or else −1.
func (p Pointer) measurementAt() (near *Measurement, handle int) {
	reach := grabReach * p.Scale
	for _, m := range slices.Backward(p.Measurements()) {
		if !p.shows(m) {
			continue
		}
		f := p.figureOf(m, true)
		if n := slices.IndexFunc(f.Handles, func(h Pixel) bool { return p.to(h) <= reach }); n >= 0 {
			return m, n
		}
		for n := 1; n < len(f.Line) && near == nil; n++ {
			if p.toSegment(f.Line[n-1], f.Line[n]) <= reach {
				near = m
			}
		}
	}
	return near, -1
}

func (p Pixel) to(other Pixel) float64 { return math.Hypot(p.X-other.X, p.Y-other.Y) }

func (p Pixel) toSegment(a, b Pixel) float64 {
	dx, dy := b.X-a.X, b.Y-a.Y
	share := min(max(((p.X-a.X)*dx+(p.Y-a.Y)*dy)/max(dx*dx+dy*dy, 1e-9), 0), 1)
	return p.to(Pixel{a.X + share*dx, a.Y + share*dy})
}

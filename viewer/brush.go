package viewer

import (
	"math"

	"voxroom/internal/explore"
	"voxroom/internal/explore/edit"
)

// The brush's radius in points, so that zooming in makes it finer.
const (
	MinBrush   = 1
	MaxBrush   = 80
	usualBrush = 9
	// Strokes to learn from are thinner than corrections.
	strokeShare = 0.4
)

var toolColour = explore.Colour{0.95, 0.96, 1}

// Nib is the shape of the brush and the eraser.
type Nib struct {
	Radius float64 // in points
	Ball   bool    // it reaches into the neighbouring slices too
}

// Resize makes the nib so many times larger.
func (n *Nib) Resize(factor float64) { n.Radius = min(max(n.Radius*factor, MinBrush), MaxBrush) }

// Brush is the tool that paints and erases on slices: strokes in the mode for those, and else the
// selected structure itself. Holding Alt turns it into its opposite.
type Brush struct {
	Erases bool
	Around bool // its strokes mark what surrounds the structure

	list *KeptList
	kept *Kept
	last Pointer
}

// takes reports whether a tool for structures takes a press. Shift and Ctrl leave it to the views.
func takes(p Pointer) bool { return p.Kept.Editable() && !p.Shift && !p.Ctrl }

// Hint implements [Tool].
func (b *Brush) Hint() string {
	return Dotted("Drag on a slice", "Alt: the opposite", "[ and ]: size", "Shift+drag: crosshair")
}

// Press implements [Tool].
func (b *Brush) Press(p Pointer) bool {
	if !takes(p) || p.Pane == Solid {
		return false
	}
	l := p.Kept
	b.list, b.kept, b.last = l, l.Selected(), p
	switch adds := b.Erases == p.Alt; {
	case b.kept == nil && l.mode == Strokes && !b.Erases:
		b.kept = l.AddEmpty("strokes")
	case b.kept == nil && l.mode != Strokes && adds:
		b.kept = l.AddEmpty("brush")
	case b.kept == nil && l.mode != Strokes:
		return false
	}
	if b.kept != nil {
		b.kept.Hidden = false
	}
	l.drawing = true
	b.Drag(p)
	return true
}

func (b *Brush) radius(p Pointer) float64 {
	if p.Kept.mode == Strokes && !b.Erases {
		return strokeShare * p.session.Nib.Radius * p.Scale
	}
	return p.session.Nib.Radius * p.Scale
}

// Drag implements [Tool].
func (b *Brush) Drag(p Pointer) {
	l, normal := b.list, p.Plane.Normal()
	if p.Kept != l || p.Scan != b.last.Scan || b.kept != nil && !l.holds(b.kept) {
		return
	}
	// The wheel may have moved on to another slice.
	from := b.last.Patient.Add(normal.Scale(p.Patient.Sub(b.last.Patient).Dot(normal)))
	nib := edit.Brush{Right: p.Plane.Right, Down: p.Plane.Down, Radius: b.radius(p) * p.Plane.Pixel, Ball: p.session.Nib.Ball && l.mode != Strokes}
	voxels := nib.Sweep(&p.Scan.Header, from, p.Patient)
	switch b.last = p; {
	case voxels.Count() == 0:
	case l.mode == Strokes && b.Erases:
		l.stroke(voxels, nil, false)
	case l.mode == Strokes:
		l.stroke(voxels, b.kept, b.Around != p.Alt)
	case b.kept == nil:
	case b.Erases != p.Alt:
		l.Change(b.kept, func(c *Content) { c.Draft = c.Erased(voxels) })
	default:
		l.Change(b.kept, func(c *Content) { c.Draft = c.Painted(voxels) })
	}
}

// Release implements [Tool].
func (b *Brush) Release(Pointer) {
	b.list.lift()
	b.list, b.kept, b.last = nil, nil, Pointer{}
}

// lift ends a drag of the brush.
func (l *KeptList) lift() {
	l.drawing = false
	l.update()
}

// Figures implements [Tool]. It gives the brush's outline.
func (b *Brush) Figures(p Pointer) []Figure {
	if !p.Over || p.Pane == Solid || !takes(p) {
		return nil
	}
	f, stroking := Figure{Colour: toolColour, Closed: true}, p.Kept.mode == Strokes
	if k := p.Kept.Selected(); stroking && !b.Erases && b.Around != p.Alt {
		f.Colour = aroundColour
	} else if k != nil && (stroking && !b.Erases || !stroking && b.Erases == p.Alt) {
		f.Colour = k.Colour
	}
	const sides = 40
	for n := range sides {
		sin, cos := math.Sincos(2 * math.Pi * float64(n) / sides)
		f.Line = append(f.Line, Pixel{p.X + cos*b.radius(p), p.Y + sin*b.radius(p)})
	}
	return []Figure{f}
}

// TakeBrush takes up the brush or the eraser, or puts it down if it is in hand already.
func (l *KeptList) TakeBrush(erases bool) {
	s := l.r.session
	if b, held := s.Tool.(*Brush); held && b.Erases == erases && !b.Around {
		s.Tool = nil
	} else if l.Editable() {
		if l.mode != Strokes {
			l.SetMode(List)
		}
		s.Tool = &Brush{Erases: erases}
	}
}

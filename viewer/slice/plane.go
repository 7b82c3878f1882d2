// Package slice cuts pictures from a volume's exact voxels, on the CPU and at any angle.
package slice

import (
	"math"
	"slices"
	"strings"

	"voxroom/internal/volume"
)

// Plane is a rectangle of pixels in patient space. Pixel (x, y) spans x to x+1 and y to y+1.
type Plane struct {
	Centre        volume.Vec
	Right, Down   volume.Vec // unit steps across the screen
	Pixel         float64    // side of a pixel, in patient units
	Width, Height int
}

// Normal returns the direction in which the viewer looks.
func (p Plane) Normal() volume.Vec { return p.Right.Cross(p.Down) }

// At returns the patient position of a point of the picture.
func (p Plane) At(x, y float64) volume.Vec {
	return p.Centre.Add(p.Right.Scale((x - float64(p.Width)/2) * p.Pixel)).Add(p.Down.Scale((y - float64(p.Height)/2) * p.Pixel))
}

// Project returns the point of the picture that lies in front of or behind a patient position.
func (p Plane) Project(patient volume.Vec) (x, y float64) {
	d := patient.Sub(p.Centre)
	return d.Dot(p.Right)/p.Pixel + float64(p.Width)/2, d.Dot(p.Down)/p.Pixel + float64(p.Height)/2
}

// View is one of the three directions of cutting.
type View int

// The views.
const (
	Axial View = iota
	Coronal
	Sagittal
)

// Axes is a right-handed frame of unit vectors, at or near the patient's left, back and head.
type Axes [3]volume.Vec

// PatientAxes returns the patient's own axes.
func PatientAxes() Axes { return Axes{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}} }

// ScanAxes returns the axes of a scan's rows, columns and normal, upright. One view of them is the
// acquired plane.
func ScanAxes(g *volume.Geometry) Axes {
	column, normal := g.Column.Unit(), g.Normal()
	return Axes{column, normal.Cross(column), normal}.Upright()
}

// Upright gives each axis the place and the sign of the patient axis nearest to it.
func (a Axes) Upright() Axes {
	var best Axes
	bestFit := 0.0
	for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		var axes Axes
		fit := 0.0
		for axis, from := range order {
			axes[axis] = a[from].Scale(math.Copysign(1, a[from][axis]))
			fit += axes[axis][axis]
		}
		// A reflection has a trace of at most 1, and some rotation has more, so none is chosen.
		if fit > bestFit {
			best, bestFit = axes, fit
		}
	}
	return best
}

// Screen returns a view's directions in radiological convention: from the feet, from the front and
// from the patient's left.
func (a Axes) Screen(v View) (right, down volume.Vec) {
	switch v {
	case Coronal:
		return a[0], a[2].Scale(-1)
	case Sagittal:
		return a[1], a[2].Scale(-1)
	default:
		return a[0], a[1]
	}
}

// Facing returns the view that looks along one of the axes, either way.
func (a Axes) Facing(axis volume.Vec) View {
	return View(slices.IndexFunc([]volume.Vec{Axial: a[2], Coronal: a[1], Sagittal: a[0]}, func(v volume.Vec) bool { return Parallel(v, axis) }))
}

// Turned returns the axes rotated about a unit vector, by the right-hand rule.
func (a Axes) Turned(about volume.Vec, radians float64) Axes {
	sin, cos := math.Sincos(radians)
	for n, v := range a {
		a[n] = v.Scale(cos).Add(about.Cross(v).Scale(sin)).Add(about.Scale(about.Dot(v) * (1 - cos)))
	}
	// Views turn about their own axes, which would multiply any rounding error at each turn.
	first, third := a[0].Unit(), a[0].Cross(a[1]).Unit()
	return Axes{first, third.Cross(first), third}
}

// Letters names a direction in patient space, the main part first: "L", or "AS" for an oblique one.
func Letters(direction volume.Vec) string {
	const noticeable = 0.17 // the sine of 10°
	axes := []int{0, 1, 2}
	slices.SortStableFunc(axes, func(a, b int) int { return int(math.Copysign(1, math.Abs(direction[b])-math.Abs(direction[a]))) })
	var letters strings.Builder
	for _, axis := range axes {
		if direction[axis] > noticeable {
			letters.WriteByte("LPS"[axis])
		} else if direction[axis] < -noticeable {
			letters.WriteByte("RAI"[axis])
		}
	}
	return letters.String()
}

// Parallel reports whether two unit vectors lie along one line.
func Parallel(a, b volume.Vec) bool { return math.Abs(a.Dot(b)) > 1-1e-9 }

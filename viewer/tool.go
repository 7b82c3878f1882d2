package viewer

import (
	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// Tool takes the left button, in place of windowing and turning.
type Tool interface {
	// Press reports whether the tool takes this press. If so it gets each Drag, and then one Release.
	Press(Pointer) bool
	Drag(Pointer)
	Release(Pointer)
	// Figures returns what to draw over a pane. It is asked for every pane in every frame.
	Figures(Pointer) []Figure
	// Hint says in one line how the tool is used.
	Hint() string
}

// Pointer is the mouse, as one pane of one series sees it.
type Pointer struct {
	Tile
	Plane slice.Plane
	Pixel
	// Over means that the mouse is over this pane, or a drag began there.
	Over bool
	// Patient is the position under the mouse. In the 3D pane it is only some point of the line of sight.
	Patient          volume.Vec
	Scale            float64 // pixels to the point
	Shift, Ctrl, Alt bool
}

// Voxel returns the column, row and slice under the mouse, if that has been scanned and has arrived.
func (p Pointer) Voxel() (i, j, k int, ok bool) { return p.Scan.Voxel(p.Patient) }

// Project returns where a patient position lies in the pane.
func (p Pointer) Project(patient volume.Vec) Pixel {
	x, y := p.Plane.Project(patient)
	return Pixel{x, y}
}

// Pixel is a point of a pane, counted from its top left corner.
type Pixel struct{ X, Y float64 }

// Figure is a line drawn over a pane.
type Figure struct {
	Line    []Pixel
	Closed  bool
	Colour  explore.Colour
	Handles []Pixel // points that can be dragged
	// Label is written beside Anchor, a string to a line.
	Label  []string
	Anchor Pixel
}

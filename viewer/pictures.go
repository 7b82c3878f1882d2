package viewer

import (
	"math"
	"slices"

	"voxroom/internal/volume"
	"voxroom/viewer/slice"
	"voxroom/viewer/solid"
)

// Picture describes a slice pane's picture, with outlines so many pixels wide.
func (r *Reading) Picture(plane slice.Plane, line int) slice.Request {
	request := slice.Request{Scan: r.Scan, Plane: plane, Ramp: r.Scan.Ramp(r.Window, r.Invert)}
	if r.Slab.Mode != slice.Thin && !r.Flat() {
		request.Slab = r.Slab
	}
	o := &request.Overlay
	o.Fill, o.Line = !r.session.OutlineOnly, line
	if s := r.overlaid(); s != nil {
		o.Atlas, o.Table = s.Drawn(), s.Table()
	}
	if r.showsStructures() {
		o.Masks, o.MaskScan = r.leader.withTicked(r.leader.SliceMasks), r.leader.Scan
	}
	return request
}

// Scene describes the 3D pane's picture. Its Grey is nil until the whole volume has arrived.
func (r *Reading) Scene(plane slice.Plane) solid.Scene {
	scene := solid.Scene{Plane: plane, Grey: r.grey, Ramp: r.Scan.Ramp(r.Window, r.Invert)}
	if r.IsCut {
		stops := r.Stops(r.Cut)
		scene.CutPoint, scene.CutNormal = stops.Onto(r.Scan.Centre(), stops.Nearest(r.Crosshair)), stops.Direction
	}
	limits := r.session.options.Limits
	if s := r.Structures(); s != nil {
		scene.Labels = s.labels(limits)
	}
	var previewed *solid.Labels
	if s := r.overlaid(); s != nil && len(s.Table().Layers) > 0 && !r.ImageOnly {
		previewed, scene.Table = scene.Labels, s.Table()
	}
	if layers := r.withNamed(r.SolidMasks); r.showsStructures() && len(layers) > 0 && !r.ImageOnly {
		if m := r.solidMasks; m.Masks == nil || m.with != previewed || m.Scan != r.Scan || !slices.Equal(m.Layers, layers[:min(len(layers), solid.MaxMasks)]) {
			r.solidMasks = solidMasks{solid.NewMasks(r.Scan, layers, previewed, limits), previewed}
		}
		scene.Masks = r.solidMasks.Masks
	}
	if _, ok := scene.Surfaces(); !ok {
		if scene.MIP = r.MIP; !r.MIP { // inverted, the air would hide the body
			scene.Ramp = r.Scan.Ramp(r.Window, r.Scan.Inverted)
		}
	} else if r.tintsMIP() {
		scene.MIP = true
	} else if !r.IsCut || r.cutYields {
		// The ramp is unused, and windowing should not redraw the scene.
		scene.Ramp, scene.CutPoint, scene.CutNormal = slice.Ramp{}, volume.Vec{}, volume.Vec{}
	}
	return scene
}

// solidMasks is the masks as they were last drawn in 3D, and the preview that they were drawn with.
type solidMasks struct {
	*solid.Masks
	with *solid.Labels
}

// ShowsCut reports whether the 3D view is cut open.
func (r *Reading) ShowsCut() bool { return r.Scene(slice.Plane{}).CutNormal != volume.Vec{} }

// CutOpen cuts the 3D view along a slice pane's plane, and turns it if it would see that edge on.
func (r *Reading) CutOpen(p Pane) {
	r.Cut, r.IsCut, r.cutYields = p, true, false
	if math.Abs(r.Normal(p).Dot(r.Normal(Solid))) > 0.3 {
		return
	}
	r.LookFrom(0)
	switch p {
	case Axial:
		r.Orbit(0, math.Pi/4)
	case Sagittal:
		r.LookFrom(math.Pi / 3)
	default:
	}
}

// TogglePiece keeps only the connected part of the structure at the crosshair, or all parts again.
func (r *Reading) TogglePiece() {
	if s := r.Structures(); s.Piece() > 0 {
		s.KeepAll()
	} else {
		s.KeepPiece(r.Crosshair)
	}
}

// Point moves the crosshair to a position and marks the structure there. With alone, it also hides
// all others.
func (r *Reading) Point(patient volume.Vec, alone bool) {
	if _, _, _, scanned := r.Scan.Voxel(patient); !scanned {
		return
	}
	r.MoveTo(patient)
	s := r.leader.Structures()
	if s == nil || r.leader.Kept.mode != Nodes || r != r.leader && !r.sharesFrame() {
		return
	}
	if code, ok := s.Atlas.CodeAt(patient); ok && s.Pick(code) && alone && !s.UsesCurves() {
		onePiece := s.Piece() > 0
		if s.Isolate(s.Current()); onePiece {
			s.KeepPiece(patient)
		}
		r.session.HideStructures = false
	}
}

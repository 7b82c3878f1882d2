package viewer

import (
	"cmp"
	"math"
	"slices"

	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// Pane is one of the four views.
type Pane int

// The panes. The first three match [slice.View].
const (
	Axial Pane = iota
	Coronal
	Sagittal
	Solid
)

// SlicePanes lists the panes that show slices.
var SlicePanes = [...]Pane{Axial, Coronal, Sagittal}

// Viewpoint is where the user is looking, and how.
type Viewpoint struct {
	Crosshair volume.Vec
	Window    volume.Window
	Invert    bool
	Slab      slice.Slab
	Active    Pane // gets the keys
	Maximised bool // the active pane fills the window
	// Cut, if IsCut, is the pane whose plane cuts the 3D view open.
	Cut   Pane
	IsCut bool
	// MIP draws the image in 3D as a projection, not shaded. ImageOnly draws it even if there are structures.
	MIP, ImageOnly bool

	cutYields   bool // the cut is the model's, for the image only: it would hide structures
	cameras     [4]camera
	patientAxes bool
	placed      *volume.Header // of the scan for which the cameras were set
	ownWindow   bool           // the user has set the window
}

type camera struct {
	axes slice.Axes
	view slice.View
	pan  volume.Vec
	zoom float64 // 1 fits the scan
	// The scan's size as the camera first saw it, so that turning does not zoom.
	width, height float64
}

func (r *Reading) newCamera(axes slice.Axes, view slice.View, margin float64) camera {
	right, down := axes.Screen(view)
	return camera{axes: axes, view: view, zoom: 1, width: margin * r.Scan.Extent(right), height: margin * r.Scan.Extent(down)}
}

// Flat reports whether the series is 2D pictures, which are shown as they are stored, in one pane.
func (r *Reading) Flat() bool { return isFlat(&r.Scan.Header) }

// place keeps the viewpoint for a new scan that lies as the last one did, and else starts afresh.
func (r *Reading) place() {
	if r.placed == nil || !r.touched || !liesAlike(r.placed, &r.Scan.Header) {
		r.reset()
		return
	}
	if !r.patientAxes && ownAxes(r.placed) != ownAxes(&r.Scan.Header) {
		r.aim()
	}
	// Time points keep their window, so that a change of brightness is the patient's.
	if len(r.Scan.Windows) > 0 || r.Flat() {
		r.chooseWindow()
	}
}

// ResetView goes back to the view that the series opens with, and so do those compared with it.
func (r *Reading) ResetView() {
	for _, each := range r.Compared() {
		if each.Scan != nil {
			each.reset()
		}
	}
}

func (r *Reading) reset() {
	s := r.Scan
	r.Viewpoint = Viewpoint{Maximised: r.Maximised, Active: r.Active}
	r.Slab.Thickness = 10 * s.Pitch(s.Geometry.Column.Unit())
	if s.Geometry.Scaled && r.Slab.Thickness > 1 {
		r.Slab.Thickness = 10
	}
	r.aim()
	if r.Flat() {
		r.Active = Axial
	} else if !r.Maximised && len(r.companions) == 0 {
		for _, pane := range SlicePanes {
			if r.Stops(pane).Acquired {
				r.Active = pane
			}
		}
	}
	r.chooseWindow()
	r.openAsModelSays()
	if r.linked() {
		r.join()
		return
	}
	r.MoveTo(s.Geometry.Position(float64(s.Dims[0]/2), float64(s.Dims[1]/2), openingSlice(&s.Header)))
}

func (r *Reading) aim() {
	const sliceMargin, solidMargin = 1.04, 1.25
	r.placed = new(r.Scan.Header) // a copy, which does not keep the voxels in memory
	axes := ownAxes(r.placed)
	if r.patientAxes && !r.Flat() {
		axes = slice.PatientAxes()
	}
	for _, pane := range SlicePanes {
		r.cameras[pane] = r.newCamera(axes, slice.View(pane), sliceMargin)
	}
	r.cameras[Solid] = r.newCamera(slice.PatientAxes(), slice.Coronal, solidMargin)
	if !r.Scan.Geometry.Oriented { // a block has no front, and shows its shape from a corner
		r.cameras[Solid] = r.newCamera(slice.PatientAxes(), slice.Axial, solidMargin)
		r.Orbit(-0.5, 0.4)
	}
}

// Oblique reports whether the scan's own axes differ from the patient's.
func (r *Reading) Oblique() bool {
	axes := ownAxes(&r.Scan.Header)
	return !r.Flat() && r.Scan.Geometry.Oriented && axes[0][0]+axes[1][1]+axes[2][2] < 3-1e-4
}

// OnPatientAxes reports whether slices are cut along the patient's axes, not along the scan's.
func (r *Reading) OnPatientAxes() bool { return r.patientAxes }

// UsePatientAxes chooses the axes to cut along.
func (r *Reading) UsePatientAxes(use bool) {
	r.patientAxes = use
	r.aim()
}

// Normal returns the direction in which a pane looks.
func (r *Reading) Normal(p Pane) volume.Vec {
	right, down := r.cameras[p].axes.Screen(r.cameras[p].view)
	return right.Cross(down)
}

// Stops returns the planes that a slice pane scrolls through.
func (r *Reading) Stops(p Pane) slice.Stops { return r.Scan.Stops(r.Normal(p)) }

// Plane returns what a pane of so many pixels shows.
func (r *Reading) Plane(p Pane, width, height int) slice.Plane {
	c := r.cameras[p]
	plane := slice.Plane{Centre: r.Scan.Centre().Add(c.pan), Width: width, Height: height}
	plane.Right, plane.Down = c.axes.Screen(c.view)
	plane.Pixel = max(c.width/float64(width), c.height/float64(height)) / c.zoom
	if p == Solid {
		return plane
	}
	if r.linked() {
		led := r.leader.Plane(p, width, height)
		plane.Centre, plane.Pixel = led.Centre.Add(r.offset), led.Pixel
	}
	stops := r.Stops(p)
	plane.Centre = stops.Onto(plane.Centre, stops.Nearest(r.Crosshair))
	return plane
}

// MoveTo puts the crosshair at a patient position. Each slice pane shows its nearest stop.
func (r *Reading) MoveTo(patient volume.Vec) {
	for _, other := range r.Compared() {
		if other.guide() == r.guide() {
			other.Crosshair = patient.Sub(r.offset).Add(other.offset)
			other.wantedSlice.Store(int64(other.Scan.Stops(other.Scan.Normal()).Nearest(other.Crosshair)))
		}
	}
}

// Scroll moves a slice pane on by so many stops.
func (r *Reading) Scroll(p Pane, steps int) {
	stops := r.Stops(p)
	r.MoveTo(stops.Onto(r.Crosshair, stops.Nearest(r.Crosshair)+steps))
}

// Pan drags a pane's picture by a step in patient space.
func (r *Reading) Pan(p Pane, step volume.Vec) {
	c := &r.guide().cameras[p]
	c.pan = c.pan.Sub(step)
}

// Zoom magnifies a pane's picture, and keeps a patient position where it is on the screen.
func (r *Reading) Zoom(p Pane, factor float64, fixed volume.Vec) {
	c, normal := &r.guide().cameras[p], r.Normal(p)
	zoom := min(max(c.zoom*factor, 0.2), 64)
	offset := fixed.Sub(r.offset).Sub(r.guide().Scan.Centre().Add(c.pan))
	offset = offset.Sub(normal.Scale(offset.Dot(normal)))
	c.pan, c.zoom = c.pan.Add(offset.Scale(1-c.zoom/zoom)), zoom
}

// Orbit turns the 3D view as if its near side were dragged right and down, by so many radians.
func (r *Reading) Orbit(right, down float64) {
	c := &r.cameras[Solid]
	across, upright := c.axes.Screen(c.view)
	c.axes = c.axes.Turned(across, -down).Turned(upright, right)
}

// LookFrom turns the 3D view about the patient's long axis: 0 is the front, π/2 the patient's left.
func (r *Reading) LookFrom(radians float64) {
	r.cameras[Solid].axes, r.cameras[Solid].view = slice.PatientAxes().Turned(volume.Vec{0, 0, 1}, radians), slice.Coronal
}

// paneAlong returns the slice pane that looks along a direction, if there is one.
func (r *Reading) paneAlong(normal volume.Vec) (Pane, bool) {
	n := slices.IndexFunc(SlicePanes[:], func(p Pane) bool { return slice.Parallel(r.Normal(p), normal) })
	return Pane(n), n >= 0
}

// turnTo returns a slice pane that looks along a direction, after turning the nearest if none does.
func (r *Reading) turnTo(normal volume.Vec) Pane {
	p := slices.MaxFunc(SlicePanes[:], func(a, b Pane) int {
		return cmp.Compare(math.Abs(r.Normal(a).Dot(normal)), math.Abs(r.Normal(b).Dot(normal)))
	})
	if own := r.Normal(p); !slice.Parallel(own, normal) {
		about := own.Cross(normal.Scale(math.Copysign(1, own.Dot(normal))))
		r.turn(p, about.Unit(), math.Asin(about.Norm()))
	}
	return p
}

// Tilt turns the other two slice panes clockwise about this one's line of sight. Past 45° each takes
// the convention of the plane that it is then nearest to, so that none is seen from behind.
func (r *Reading) Tilt(p Pane, radians float64) {
	for _, other := range SlicePanes {
		if other != p && !r.Flat() && len(r.Compared()) == 1 {
			r.turn(other, r.Normal(p), radians)
		}
	}
}

func (r *Reading) turn(p Pane, about volume.Vec, radians float64) {
	c := &r.cameras[p]
	c.axes = c.axes.Turned(about, radians)
	normal := r.Normal(p)
	c.axes = c.axes.Upright()
	c.view = c.axes.Facing(normal)
}

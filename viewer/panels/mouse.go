package panels

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/slice"
)

// drag is the state of the mouse over the panes.
type drag struct {
	pane    viewer.Pane
	tool    viewer.Tool    // that took the press
	last    viewer.Pointer // that the tool was given
	button  imgui.MouseButton
	moved   bool       // a button is down and has gone too far for a click
	doubled bool       // the press was the second of a double click
	from    imgui.Vec2 // where the press was, and then where the mouse last was
	anchor  volume.Vec // the patient position pressed
	wheel   float32    // the part of a notch that a touchpad has left over
	// crosshair is where that was before the last click, for a double click to put it back.
	crosshair volume.Vec
}

func (u *UI) handleMouse(tile viewer.Tile, at image.Rectangle) {
	r, pane := tile.Reading, tile.Pane
	imgui.SetCursorScreenPos(vec(at.Min))
	imgui.InvisibleButtonV(fmt.Sprint(r.Series.ID, " ", pane), vec(at.Size()),
		imgui.ButtonFlagsMouseButtonLeft|imgui.ButtonFlagsMouseButtonRight|imgui.ButtonFlagsMouseButtonMiddle)
	// The frame of the release can hold the end of a drag, and after a slow frame all of it.
	released := imgui.IsItemDeactivated()
	held := released || imgui.IsItemActive()
	if (held || imgui.IsItemHovered()) && imgui.IsMousePosValid() {
		u.panes.under = tile
	}
	d, io, pointer := &u.panes.drag, imgui.CurrentIO(), u.pointer(tile, at)
	plane, mouse, under := pointer.Plane, xy(float32(pointer.X), float32(pointer.Y)), pointer.Patient

	if imgui.IsItemHovered() && io.MouseWheel() != 0 {
		r.Activate(pane)
		u.turnWheel(r, pane, under)
	}
	if imgui.IsItemActivated() {
		r.Activate(pane)
		*d = drag{pane: pane, from: mouse, anchor: under, crosshair: d.crosshair, doubled: imgui.IsMouseDoubleClicked(imgui.MouseButtonLeft) && !io.KeyCtrl()}
		for _, button := range []imgui.MouseButton{imgui.MouseButtonRight, imgui.MouseButtonMiddle} {
			if imgui.IsMouseDown(button) {
				d.button = button
			}
		}
		if !d.doubled {
			d.crosshair = r.Crosshair
		}
		if tool := cmp.Or[viewer.Tool](u.session.Tool, &viewer.Ruler{}); d.button == imgui.MouseButtonLeft && tool.Press(pointer) {
			d.tool, d.last = tool, pointer
		}
		return
	}
	if held && d.tool != nil {
		d.feedTool(pointer, released)
	} else if step := mouse.Sub(d.from); held && pointer.Over {
		if d.moved = d.moved || math.Hypot(float64(step.X), float64(step.Y)) > float64(u.px(4)); d.moved && step != (imgui.Vec2{}) {
			u.dragTo(r, pane, plane, mouse)
			d.from = mouse
		} else if released && !d.moved && d.button == imgui.MouseButtonLeft {
			u.click(r, pane, plane, mouse)
		}
	}
	d.moved = d.moved && !released
}

func (d *drag) feedTool(p viewer.Pointer, released bool) {
	if p.Over && p.Pixel != d.last.Pixel {
		d.moved, d.last = true, p
		d.tool.Drag(p)
	}
	if released {
		d.tool.Release(d.last)
		d.tool = nil
	}
}

func (u *UI) click(r *viewer.Reading, pane viewer.Pane, plane slice.Plane, mouse imgui.Vec2) {
	d := &u.panes.drag
	if d.doubled {
		r.MoveTo(d.crosshair)
		u.session.Reading.Maximised = !u.session.Reading.Maximised
		return
	}
	point, ok := plane.At(float64(mouse.X), float64(mouse.Y)), true
	if pane == viewer.Solid {
		point, ok = r.Scene(plane).Pick(float64(mouse.X), float64(mouse.Y))
	}
	if ok {
		r.Point(point, imgui.CurrentIO().KeyCtrl())
		r.Kept.Click(point, imgui.CurrentIO().KeyCtrl())
	}
}

func (u *UI) turnWheel(r *viewer.Reading, pane viewer.Pane, under volume.Vec) {
	d, io := &u.panes.drag, imgui.CurrentIO()
	d.wheel += io.MouseWheel()
	notches := int(d.wheel)
	d.wheel -= float32(notches)
	switch {
	case io.KeyCtrl():
		u.session.Reading.Kept.Widen(notches)
	case pane == viewer.Solid:
		r.Zoom(pane, math.Pow(1.15, float64(io.MouseWheel())), under)
	case io.KeyShift() && r.Alignable():
		stops := r.Stops(pane)
		r.Align(stops.Onto(r.Crosshair, stops.Nearest(r.Crosshair)-notches).Sub(r.Crosshair))
	default:
		r.Scroll(pane, -notches)
	}
}

func (u *UI) dragTo(r *viewer.Reading, pane viewer.Pane, plane slice.Plane, mouse imgui.Vec2) {
	d, io := &u.panes.drag, imgui.CurrentIO()
	from, to := plane.At(float64(d.from.X), float64(d.from.Y)), plane.At(float64(mouse.X), float64(mouse.Y))
	right, down := float64((mouse.X-d.from.X)/u.scale), float64((mouse.Y-d.from.Y)/u.scale) // in points
	const radiansPerPoint, pointsPerZoom = 0.008, 200
	switch {
	case d.button == imgui.MouseButtonMiddle:
		r.Pan(pane, to.Sub(from))
	case d.button == imgui.MouseButtonRight:
		r.Zoom(pane, math.Exp(-down/pointsPerZoom), d.anchor)
	case pane == viewer.Solid:
		r.Orbit(right*radiansPerPoint, down*radiansPerPoint)
	case io.KeyShift() && r.Alignable():
		r.Align(from.Sub(to))
	case io.KeyShift():
		r.Point(to, false)
	case io.KeyCtrl():
		bearing := func(p volume.Vec) float64 {
			return math.Atan2(p.Sub(r.Crosshair).Dot(plane.Down), p.Sub(r.Crosshair).Dot(plane.Right))
		}
		r.Tilt(pane, bearing(to)-bearing(from))
	default:
		r.DragWindow(right, down)
	}
}

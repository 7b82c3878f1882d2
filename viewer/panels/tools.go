package panels

import (
	"image"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
)

// pointer returns the mouse as a tile sees it.
func (u *UI) pointer(tile viewer.Tile, at image.Rectangle) viewer.Pointer {
	io, mouse := imgui.CurrentIO(), imgui.MousePos().Sub(vec(at.Min))
	p := viewer.Pointer{
		Tile: tile, Plane: tile.Plane(tile.Pane, at.Dx(), at.Dy()), Pixel: viewer.Pixel{X: float64(mouse.X) + 0.5, Y: float64(mouse.Y) + 0.5},
		Over: tile == u.panes.under, Scale: float64(u.scale), Shift: io.KeyShift(), Ctrl: io.KeyCtrl(), Alt: io.KeyAlt(),
	}
	p.Patient = p.Plane.At(p.X, p.Y)
	return p
}

// drawFigures draws lines over a pane, on a dark edge so that they show on any image.
func (u *UI) drawFigures(figures []viewer.Figure, at image.Rectangle) {
	list := imgui.WindowDrawList()
	place := func(p viewer.Pixel) imgui.Vec2 { return vec(at.Min).Add(xy(float32(p.X), float32(p.Y))) }
	for _, f := range figures {
		tone, ends := colourOf(f.Colour), imgui.DrawFlagsNone
		if f.Closed {
			ends = imgui.DrawFlagsClosed
		}
		stroke := func(packed uint32, width float32) {
			for _, p := range f.Line {
				list.PathLineTo(place(p))
			}
			list.PathStrokeV(packed, ends, width*u.scale)
		}
		stroke(black.faded(0.55), 3.5)
		stroke(tone.packed(), 1.5)
		for _, p := range f.Handles {
			list.AddCircleFilled(place(p), u.px(5), black.faded(0.55))
			list.AddCircleV(place(p), u.px(4), tone.packed(), 0, 1.5*u.scale)
		}
		u.drawLabel(f.Label, tone, place(f.Anchor), at)
	}
}

// drawLabel writes to the right of a point, but within the pane. It writes nothing for a point out of sight.
func (u *UI) drawLabel(lines []string, tone colour, point imgui.Vec2, at image.Rectangle) {
	if !image.Pt(int(point.X), int(point.Y)).In(at) {
		return
	}
	p, lead, width := pen{smallSize + 1, tone}, u.px(17), float32(0)
	for _, line := range lines {
		width = max(width, u.measure(p, line))
	}
	x := min(point.X+u.px(12), float32(at.Max.X)-width-u.px(8))
	y := min(max(point.Y-lead/2, float32(at.Min.Y)), float32(at.Max.Y)-lead*float32(len(lines)))
	for n, line := range lines {
		u.caption(p, xy(x, y+float32(n)*lead), alignLeft, width+1, line)
	}
}

package panels

import (
	"image"
	"math"

	"github.com/AllenDang/cimgui-go/imgui"
)

func xy(x, y float32) imgui.Vec2 { return imgui.Vec2{X: x, Y: y} }

func vec(p image.Point) imgui.Vec2 { return xy(float32(p.X), float32(p.Y)) }

// px turns points into whole pixels.
func (u *UI) px(points float32) float32 { return float32(math.Round(float64(points * u.scale))) }

// region opens a fixed window with no decoration. It draws no background, which on a software
// renderer costs more than all else.
func (u *UI) region(name string, at image.Rectangle, padding imgui.Vec2, contents func()) {
	imgui.SetNextWindowPos(vec(at.Min))
	imgui.SetNextWindowSize(vec(at.Size()))
	imgui.PushStyleVarVec2(imgui.StyleVarWindowPadding, padding)
	imgui.PushStyleVarVec2(imgui.StyleVarWindowMinSize, xy(1, 1))
	imgui.BeginV(name, nil, imgui.WindowFlagsNoDecoration|imgui.WindowFlagsNoBackground|imgui.WindowFlagsNoMove|
		imgui.WindowFlagsNoScrollWithMouse|imgui.WindowFlagsNoBringToFrontOnFocus|imgui.WindowFlagsNoNav)
	imgui.PopStyleVarV(2)
	contents()
	imgui.End()
}

// tip explains the last item when the mouse rests on it.
func (u *UI) tip(lines ...string) {
	if imgui.BeginItemTooltip() {
		for _, line := range lines {
			u.wrapped(pen{smallSize, plain}, u.px(380), line)
		}
		imgui.EndTooltip()
	}
}

// button adds a button, highlighted while on, and reports a click.
func (u *UI) button(label string, on bool, tip string) bool {
	return u.sizedButton(label, 0, on, tip)
}

func (u *UI) sizedButton(label string, width float32, on bool, tip string) bool {
	if on {
		imgui.PushStyleColorU32(imgui.ColButton, chosen.packed())
		imgui.PushStyleColorU32(imgui.ColButtonHovered, chosen.packed())
		imgui.PushStyleColorU32(imgui.ColText, bright.packed())
	}
	clicked := imgui.ButtonV(label, xy(width, 0))
	if on {
		imgui.PopStyleColorV(3)
	}
	u.tip(tip)
	return clicked
}

// shareOfRow returns the width of each of so many items that fill the rest of the row.
func shareOfRow(items float32) float32 {
	return (imgui.ContentRegionAvail().X - (items-1)*imgui.CurrentStyle().ItemSpacing().X) / items
}

// menu adds a button that opens a list of choices.
func (u *UI) menu(id, label, tip string, choices func()) {
	at := imgui.CursorScreenPos()
	if u.button(label+"     ###"+id, false, tip) {
		imgui.OpenPopupStr(id)
	}
	u.dropDown(id, at, choices)
}

// dropDown marks the last button, which began at a point, as a menu, and draws that while it is open.
func (u *UI) dropDown(id string, at imgui.Vec2, choices func()) {
	corner := imgui.ItemRectMax()
	u.chevron(xy(corner.X-u.px(14), (at.Y+corner.Y)/2), true, muted)
	if imgui.IsPopupOpenStr(id) {
		if at.X < float32(u.screen.Size.X)-u.px(structuresWidth-2*gutter) {
			imgui.SetNextWindowPos(xy(at.X, corner.Y+u.px(4)))
		} else {
			imgui.SetNextWindowPosV(xy(corner.X, corner.Y+u.px(4)), imgui.CondAlways, xy(1, 0))
		}
		imgui.SetNextWindowSizeConstraints(xy(0, 0), xy(float32(u.screen.Size.X), float32(u.screen.Size.Y)-corner.Y-u.px(gutter)))
	}
	if imgui.BeginPopup(id) {
		choices()
		imgui.EndPopup()
	}
}

// chevron draws an arrowhead that points down, or else right.
func (u *UI) chevron(centre imgui.Vec2, down bool, c colour) {
	list, r := imgui.WindowDrawList(), u.px(4)
	for _, p := range [3]imgui.Vec2{xy(-r, -r/2), xy(0, r/2), xy(r, -r/2)} {
		if !down {
			p = xy(p.Y, p.X)
		}
		list.PathLineTo(centre.Add(p))
	}
	list.PathStrokeV(c.packed(), 0, 1.5*u.scale)
}

// progress draws a thin bar.
func (u *UI) progress(at imgui.Vec2, width float32, done float64) {
	list := imgui.WindowDrawList()
	list.AddRectFilled(at, at.Add(xy(width, u.px(3))), hovered.packed())
	list.AddRectFilled(at, at.Add(xy(width*float32(done), u.px(3))), accent.packed())
}

package panels

import (
	"image"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
	"voxroom/viewer/slice"
)

func (u *UI) drawCaptions(p viewer.Pointer, at image.Rectangle) {
	c := p.Captions(p.Pane, p.Plane)
	if p.Over && p.Pane != viewer.Solid {
		c.BottomLeft = append([]string{p.Probe(p.Patient)}, c.BottomLeft...)
	}
	inset := at.Inset(int(u.px(9)))
	first, last := vec(inset.Min), vec(inset.Max)
	middle, room, lead := first.Add(last).Div(2), float32(inset.Dx())/2-u.px(18), u.px(17)
	column := func(lines []string, tone colour, x, y, align float32) {
		for n, line := range lines {
			u.caption(pen{smallSize + 1, tone}, xy(x, y+float32(n)*lead), align, room, line)
		}
	}
	height := func(lines []string) float32 { return float32(len(lines)) * lead }
	column(c.TopLeft, captioned, first.X, first.Y, alignLeft)
	column(c.TopRight, captioned, last.X, first.Y, alignRight)
	for n, flag := range c.Flags { // these may take the whole width
		u.caption(pen{smallSize + 1, caution}, xy(first.X, first.Y+height(c.TopLeft)+float32(n)*lead+u.px(4)), alignLeft, 2*room, flag)
	}
	for n, mean := range c.Means {
		column([]string{mean.Text}, colourOf(mean.Colour), last.X, first.Y+height(c.TopRight)+float32(n)*lead+u.px(4), alignRight)
	}
	column(c.BottomLeft, captioned, first.X, last.Y-height(c.BottomLeft)+u.px(3), alignLeft)
	column(c.BottomRight, captioned, last.X-u.px(14), last.Y-height(c.BottomRight)+u.px(3), alignRight)
	list := imgui.WindowDrawList()
	list.AddRectFilled(last.Sub(xy(u.px(8), u.px(11))), last.Sub(xy(0, u.px(3))), paneColours[p.Pane].packed())

	letter := pen{textSize + 2, bright}
	u.caption(letter, xy(first.X, middle.Y-u.px(9)), alignLeft, room, c.Left)
	u.caption(letter, xy(last.X, middle.Y-u.px(9)), alignRight, room, c.Right)
	u.caption(letter, xy(middle.X, first.Y), alignCentre, room, c.Top)
	u.caption(letter, xy(middle.X, last.Y-u.px(16)), alignCentre, room, c.Bottom)

	if c.Bar > 0 {
		end := xy(last.X, last.Y-height(c.BottomRight)-u.px(8))
		start, tick := end.Sub(xy(float32(c.Bar), 0)), xy(0, u.px(5))
		for _, stroke := range []struct {
			shift float32
			tone  colour
		}{{u.px(1), black}, {0, captioned}} {
			for _, corner := range []imgui.Vec2{start.Sub(tick), start, end, end.Sub(tick)} {
				list.PathLineTo(corner.Add(xy(stroke.shift-0.5, stroke.shift-0.5)))
			}
			list.PathStrokeV(stroke.tone.packed(), 0, u.px(1))
		}
		u.caption(pen{smallSize, captioned}, xy((start.X+end.X)/2, end.Y-u.px(18)), alignCentre, room, c.BarLabel)
	}
}

// drawCrosshair draws where the other panes' planes meet this one, with a gap around the point.
func (u *UI) drawCrosshair(r *viewer.Reading, plane slice.Plane, at image.Rectangle) {
	x, y := plane.Project(r.Crosshair)
	centre, list := vec(at.Min).Add(xy(float32(x), float32(y))), imgui.WindowDrawList()
	// The lines stop short of the letters at the edges.
	inset := at.Inset(int(u.px(32)))
	list.PushClipRectV(vec(inset.Min), vec(inset.Max), true)
	defer list.PopClipRect()
	for _, other := range viewer.SlicePanes {
		if slice.Parallel(r.Normal(other), plane.Normal()) {
			continue
		}
		line := r.Normal(other).Cross(plane.Normal()).Unit()
		for _, sign := range [2]float32{-1, 1} {
			along := xy(float32(line.Dot(plane.Right)), float32(line.Dot(plane.Down))).Mul(sign)
			list.AddLineV(centre.Add(along.Mul(u.px(16))), centre.Add(along.Mul(float32(at.Dx()+at.Dy()))), paneColours[other].faded(0.45), u.px(1))
		}
	}
}

package panels

import (
	"image"
	"math"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer/render"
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

// pen is a size in points and a colour.
type pen struct {
	size   float32
	colour colour
}

// Text from files goes through the functions below only. ImGui's own take a text as a format, or
// end it at "##".

func (u *UI) measure(p pen, text string) float32 {
	if !u.fonts.ready(text) {
		return 0
	}
	imgui.PushFont(u.fonts.face, u.px(p.size))
	defer imgui.PopFont()
	return imgui.CalcTextSize(text).X
}

// fit shortens a text to a width, with an ellipsis.
func (u *UI) fit(p pen, text string, width float32) string {
	full := u.measure(p, text)
	if full <= width {
		return text
	}
	runes := []rune(text)
	for keep := min(len(runes)-1, int(float32(len(runes))*width/full)+2); keep > 0; keep-- {
		if short := string(runes[:keep]) + "…"; u.measure(p, short) <= width {
			return short
		}
	}
	return "…"
}

// The share of a text's width that lies left of its position.
const (
	alignLeft   = 0
	alignCentre = 0.5
	alignRight  = 1
)

// write draws one line that is at most width wide.
func (u *UI) write(p pen, at imgui.Vec2, align, width float32, text string) {
	if text = u.fit(p, text, width); u.fonts.ready(text) {
		if align != alignLeft {
			at.X -= align * u.measure(p, text)
		}
		imgui.WindowDrawList().AddTextFontPtr(u.fonts.face, u.px(p.size), at, p.colour.packed(), text)
	}
}

// caption writes with a shadow, to be read on any image.
func (u *UI) caption(p pen, at imgui.Vec2, align, width float32, text string) {
	u.write(pen{p.size, black}, at.Add(xy(u.px(1), u.px(1))), align, width, text)
	u.write(p, at, align, width, text)
}

// paragraph adds text to the layout, wrapped at the window's edge.
func (u *UI) paragraph(p pen, text string) { u.wrapped(p, 0, text) }

func (u *UI) wrapped(p pen, width float32, text string) {
	if text == "" || !u.fonts.ready(text) {
		return
	}
	imgui.PushFont(u.fonts.face, u.px(p.size))
	imgui.PushStyleColorU32(imgui.ColText, p.colour.packed())
	imgui.PushTextWrapPosV(width)
	imgui.TextUnformatted(text)
	imgui.PopTextWrapPos()
	imgui.PopStyleColor()
	imgui.PopFont()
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
	corner := imgui.ItemRectMax()
	u.chevron(xy(corner.X-u.px(14), (at.Y+corner.Y)/2), true, muted)
	if imgui.IsPopupOpenStr(id) {
		imgui.SetNextWindowPos(xy(at.X, corner.Y+u.px(4)))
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

// maxIcons is how many small pictures stay on the card before those out of sight are freed.
const maxIcons = 256

// icons keeps small pictures on the card.
type icons struct {
	pictures map[any]*render.Picture
}

// draw draws the picture of a key, which source makes when it is first needed.
func (c *icons) draw(key any, at imgui.Vec2, side float32, tint colour, source func() *image.RGBA) {
	picture := c.pictures[key]
	if picture == nil {
		picture = render.NewPicture()
		picture.Load(source())
		if c.pictures == nil {
			c.pictures = map[any]*render.Picture{}
		}
		c.pictures[key] = picture
	}
	texture := imgui.NewTextureRefTextureID(imgui.TextureID(picture.Texture()))
	imgui.WindowDrawList().AddImageV(*texture, at, at.Add(xy(side, side)), xy(0, 0), xy(1, 1), tint.packed())
	texture.Destroy()
}

// trim frees all pictures if there are more than limit. It must be called before any is drawn in
// a frame.
func (c *icons) trim(limit int) {
	if len(c.pictures) > limit {
		for _, picture := range c.pictures {
			picture.Delete()
		}
		clear(c.pictures)
	}
}

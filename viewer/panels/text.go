package panels

import (
	"image"
	"unsafe"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer/lettering"
	"voxroom/viewer/render"
)

// Text from files is drawn through this file only. ImGui's own calls take a text as a format, or
// end it at "##".

// pen is a size in points and a colour.
type pen struct {
	size   float32
	colour colour
}

// The share of a text's width that lies left of its position.
const (
	alignLeft   = 0
	alignCentre = 0.5
	alignRight  = 1
)

func loadFont() *imgui.Font {
	config := imgui.NewFontConfig()
	defer config.Destroy()
	config.SetFontDataOwnedByAtlas(false) // it is part of the executable
	return imgui.CurrentIO().Fonts().AddFontFromMemoryTTFV(
		uintptr(unsafe.Pointer(unsafe.SliceData(lettering.Font))), int32(len(lettering.Font)), 0, config, nil)
}

// measure returns the width of a text in the embedded font.
func (u *UI) measure(p pen, text string) float32 {
	imgui.PushFont(u.font, u.px(p.size))
	defer imgui.PopFont()
	return imgui.CalcTextSize(text).X
}

// line is a text that is ready to draw.
type line struct {
	text    string
	width   float32
	picture *render.Picture // if the embedded font cannot draw it
}

// fit shortens a text to a width, with an ellipsis.
func (u *UI) fit(p pen, text string, width float32) line {
	if !u.setter.Plain(text) {
		picture := u.set(lettering.Block{Text: text, Height: int(u.px(p.size)), Width: int(width), Lines: 1})
		return line{width: float32(picture.Size().X), picture: picture}
	}
	l, runes := line{text: text, width: u.measure(p, text)}, []rune(text)
	for keep := min(len(runes)-1, int(float32(len(runes))*width/max(l.width, 1))+2); l.width > width && keep >= 0; keep-- {
		l.text = string(runes[:keep]) + "…"
		l.width = u.measure(p, l.text)
	}
	return l
}

func (u *UI) set(block lettering.Block) *render.Picture {
	return u.icons.get(block, func() *image.RGBA { return u.setter.Set(block) })
}

func (u *UI) drawFitted(p pen, at imgui.Vec2, l line) {
	if l.picture != nil {
		drawPicture(l.picture, xy(float32(int(at.X)), float32(int(at.Y))), vec(l.picture.Size()), p.colour)
	} else {
		imgui.WindowDrawList().AddTextFontPtr(u.font, u.px(p.size), at, p.colour.packed(), l.text)
	}
}

// write draws one line that is at most width wide.
func (u *UI) write(p pen, at imgui.Vec2, align, width float32, text string) {
	l := u.fit(p, text, width)
	u.drawFitted(p, at.Sub(xy(align*l.width, 0)), l)
}

// caption writes on a dark backing, to be read on any image.
func (u *UI) caption(p pen, at imgui.Vec2, align, width float32, text string) {
	if text == "" {
		return
	}
	l := u.fit(p, text, width)
	at = xy(float32(int(at.X-align*l.width)), float32(int(at.Y)))
	imgui.WindowDrawList().AddRectFilled(at.Sub(xy(u.px(3), u.px(1))), at.Add(xy(l.width+u.px(3), u.px(p.size+2))), black.faded(0.7))
	u.drawFitted(p, at, l)
}

// paragraph adds text to the layout, wrapped at the window's edge.
func (u *UI) paragraph(p pen, text string) { u.wrapped(p, imgui.ContentRegionAvail().X, text) }

func (u *UI) wrapped(p pen, width float32, text string) {
	if text == "" {
		return
	}
	if !u.setter.Plain(text) {
		picture := u.set(lettering.Block{Text: text, Height: int(u.px(p.size)), Width: int(width)})
		u.drawFitted(p, imgui.CursorScreenPos(), line{picture: picture})
		imgui.Dummy(vec(picture.Size()))
		return
	}
	imgui.PushFont(u.font, u.px(p.size))
	imgui.PushStyleColorU32(imgui.ColText, p.colour.packed())
	imgui.PushTextWrapPosV(imgui.CursorPosX() + width)
	imgui.TextUnformatted(text)
	imgui.PopTextWrapPos()
	imgui.PopStyleColor()
	imgui.PopFont()
}

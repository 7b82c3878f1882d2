package panels

import (
	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/explore"
	"voxroom/viewer"
)

// colour is 0xRRGGBB.
type colour uint32

const (
	black     colour = 0x000000
	white     colour = 0xffffff
	panel     colour = 0x15181d
	raised    colour = 0x20252c
	hovered   colour = 0x2b323b
	rule      colour = 0x2a3038
	chosen    colour = 0x1f3a55
	accent    colour = 0x5aa9f0
	bright    colour = 0xe8ebef
	plain     colour = 0xc3c9d1
	muted     colour = 0x8a939f
	faint     colour = 0x59626d
	caution   colour = 0xf0b44c
	failure   colour = 0xf07a6e
	captioned colour = 0xd5dbe2
)

// paneColours mark each slice pane, and its line in the others.
var paneColours = [...]colour{viewer.Axial: 0xe06c62, viewer.Coronal: 0x6cc07a, viewer.Sagittal: 0xe0c55e, viewer.Solid: 0x8a939f}

// Sizes, in points.
const (
	textSize        = 15
	smallSize       = 13
	titleSize       = 19
	gutter          = 12
	toolbarHeight   = 48
	statusHeight    = 26
	worklistWidth   = 300
	structuresWidth = 330
)

func (c colour) vec(alpha float32) imgui.Vec4 {
	return imgui.Vec4{X: float32(c>>16) / 255, Y: float32(c>>8&255) / 255, Z: float32(c&255) / 255, W: alpha}
}

func (c colour) faded(alpha float32) uint32 {
	return uint32(c>>16|c&0xff00|c&255<<16) | uint32(alpha*255)<<24
}

func (c colour) packed() uint32 { return c.faded(1) }

func colourOf(c explore.Colour) colour {
	return colour(c[0]*255)<<16 | colour(c[1]*255)<<8 | colour(c[2]*255)
}

func applyTheme(scale float32) {
	style := imgui.CurrentStyle()
	style.SetWindowPadding(imgui.Vec2{X: gutter, Y: gutter})
	style.SetFramePadding(imgui.Vec2{X: 10, Y: 6})
	style.SetItemSpacing(imgui.Vec2{X: 6, Y: 8})
	style.SetWindowBorderSize(0)
	style.SetFrameRounding(4)
	style.SetGrabRounding(3)
	style.SetPopupRounding(6)
	style.SetScrollbarSize(10)
	style.ScaleAllSizes(scale)
	style.SetFontSizeBase(textSize * scale)

	colours := style.Colors()
	for c, parts := range map[colour][]imgui.Col{
		plain:   {imgui.ColText},
		muted:   {imgui.ColTextDisabled},
		panel:   {imgui.ColWindowBg, imgui.ColPopupBg, imgui.ColScrollbarBg},
		raised:  {imgui.ColFrameBg, imgui.ColButton},
		hovered: {imgui.ColFrameBgHovered, imgui.ColFrameBgActive, imgui.ColButtonHovered, imgui.ColHeaderHovered, imgui.ColScrollbarGrab},
		faint:   {imgui.ColBorder, imgui.ColScrollbarGrabHovered, imgui.ColScrollbarGrabActive},
		chosen:  {imgui.ColButtonActive, imgui.ColHeader, imgui.ColHeaderActive, imgui.ColTextSelectedBg},
		accent:  {imgui.ColCheckMark},
		rule:    {imgui.ColSeparator},
	} {
		for _, part := range parts {
			colours[part] = c.vec(1)
		}
	}
	// A slider's text can be read through its grip.
	colours[imgui.ColSliderGrab], colours[imgui.ColSliderGrabActive] = accent.vec(0.3), accent.vec(0.5)
	style.SetColors(&colours)
}

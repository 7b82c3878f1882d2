package panels

import (
	"image"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
)

const cardWidth = 460

// card adds a window that floats over the others, with the middle of its top edge at a point.
func (u *UI) card(name string, top image.Point, title string, tone colour, detail string, buttons func()) {
	imgui.SetNextWindowPosV(vec(top), imgui.CondAlways, xy(0.5, 0))
	imgui.PushStyleVarVec2(imgui.StyleVarWindowPadding, xy(u.px(20), u.px(16)))
	imgui.PushStyleVarFloat(imgui.StyleVarWindowRounding, u.px(6))
	imgui.PushStyleVarFloat(imgui.StyleVarWindowBorderSize, 1)
	imgui.BeginV(name, nil, imgui.WindowFlagsNoDecoration|imgui.WindowFlagsAlwaysAutoResize|imgui.WindowFlagsNoMove|imgui.WindowFlagsNoNav)
	imgui.PopStyleVarV(3)
	u.wrapped(pen{textSize + 2, tone}, u.px(cardWidth), title)
	u.wrapped(pen{textSize, plain}, u.px(cardWidth), detail)
	buttons()
	u.unfinished = u.unfinished || imgui.IsWindowAppearing() // it is sized in the frame after
	imgui.End()
}

func (u *UI) drawNotices(over image.Rectangle) {
	top := image.Pt((over.Min.X+over.Max.X)/2, over.Min.Y+int(u.px(70)))
	if edits, delay := u.session.Unsaved(); u.Leaving && edits > 0 {
		detail := "The window closes by itself once the daemon has everything."
		if delay != nil {
			detail += " So far: " + delay.Error()
		}
		u.card("leaving", top, viewer.Plural(edits, "edit")+" not saved yet", caution, detail, func() {
			u.Leaving = !u.button("Go on reading", true, "Keep the window open")
			imgui.SameLine()
			u.Abandoned = u.button("Close and lose them", false, "What was saved before stays")
		})
	} else if notice, detail, ok := u.session.Notice(); ok {
		tone := bright
		if notice.Cause != nil {
			tone = failure
		}
		u.card("notice", top, notice.Title, tone, detail, func() {
			if u.button("OK", true, "Close this message") {
				u.session.Dismiss()
			}
		})
	}
}

package panels

import (
	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/explore"
	"voxroom/viewer"
)

// drawNamed lists the structures that the model names.
func (u *UI) drawNamed(r *viewer.Reading) {
	if exists, asked := r.Research(); exists {
		if u.sizedButton("Show research output", shareOfRow(1), asked, "What a network made of this scan. It is not validated, and not for diagnosis.") {
			r.ToggleResearch()
		}
	}
	rows := r.NamedRows()
	if len(rows) == 0 {
		return
	}
	const mostInSight = 5
	height := u.px(24)
	imgui.PushStyleVarVec2(imgui.StyleVarItemSpacing, xy(0, 0))
	if imgui.BeginChildStrV("named", xy(0, height*min(float32(len(rows)), mostInSight+0.5)), 0, 0) {
		for _, row := range rows {
			imgui.PushIDInt(int32(row.Index))
			u.drawNamedRow(r, row, xy(imgui.ContentRegionAvail().X, height))
			imgui.PopID()
		}
	}
	imgui.PopStyleVar()
	imgui.EndChild()
}

func (u *UI) drawNamedRow(r *viewer.Reading, row viewer.NamedRow, size imgui.Vec2) {
	at := imgui.CursorScreenPos()
	if imgui.InvisibleButton("toggle", size) {
		r.ToggleNamed(row.Index)
	}
	if imgui.IsItemHovered() {
		imgui.WindowDrawList().AddRectFilledV(at, at.Add(size), raised.packed(), u.px(4), 0)
	}
	u.tip(row.Name, row.Definition)
	title, visibility, note := muted, explore.Hidden, pen{smallSize, muted}
	if row.Shown {
		title, visibility = bright, explore.Shown
	}
	if row.Research {
		note.colour, row.Measures = caution, viewer.Dotted("research", row.Measures)
	}
	right := at.X + size.X - u.px(30)
	u.write(pen{textSize, title}, at.Add(xy(u.px(4), u.px(4))), alignLeft, right-at.X-u.measure(note, row.Measures)-u.px(12), row.Name)
	u.write(note, xy(right, at.Y+u.px(5)), alignRight, size.X, row.Measures)
	u.drawBox(xy(at.X+size.X-u.px(14), at.Y+size.Y/2), visibility, colourOf(row.Colour))
}

package panels

import (
	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
)

func (u *UI) compareMenu(r *viewer.Reading) {
	const width = 380
	rows := r.Comparable()
	if len(rows) == 0 {
		u.wrapped(pen{textSize, muted}, u.px(width), "There is no other series of this study, and no other study with this patient's ID, issuer and birth date.")
	}
	study := ""
	for _, row := range rows {
		names := u.session.Names(row)
		if row.Study != study {
			heading := "Another study"
			if study = row.Study; study == r.Series.Study {
				heading = "This study"
			}
			u.wrapped(pen{smallSize, muted}, u.px(width), viewer.Dotted(heading, names.Date, names.Study))
		}
		compared := r.Compares(row.ID)
		imgui.BeginDisabledV(!compared && len(r.Compared()) == viewer.MaxCompared)
		if imgui.Checkbox("##"+row.ID, &compared) {
			r.ToggleCompare(row.ID)
		}
		imgui.EndDisabled()
		imgui.SameLine()
		u.wrapped(pen{textSize, plain}, u.px(width), viewer.Dotted(names.Series, viewer.Facts(row)))
	}
	if len(r.Compared()) > 1 && !r.Flat() {
		imgui.Separator()
		for _, pane := range viewer.SlicePanes {
			imgui.PushIDInt(int32(pane))
			if u.button(r.Title(pane), r.Active == pane, "Compare in this plane") {
				r.Active = pane
			}
			imgui.PopID()
			imgui.SameLine()
		}
	}
}

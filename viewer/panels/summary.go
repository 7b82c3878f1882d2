package panels

import (
	"fmt"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
)

func (u *UI) drawSummary(r *viewer.Reading) {
	imgui.SetCursorPosY(u.px(6))
	u.paragraph(pen{textSize + 2, bright}, "Structures")
	if row := r.Series; row.Type != "" {
		if s := r.Structures(); s != nil { // the series may have been analysed anew since
			row.Model = s.Atlas.Model
		}
		u.paragraph(pen{smallSize, muted}, viewer.Dotted(fmt.Sprintf("Type %s (%.0f%%)", row.Type, 100*row.Confidence), "Model "+row.Model))
	}
	const most = 3 // the worklist's tooltip has them all
	warnings := u.session.Names(r.Series).Warnings
	for _, warning := range warnings[:min(most, len(warnings))] {
		u.paragraph(pen{smallSize, caution}, warning)
	}
	if len(warnings) > most {
		u.paragraph(pen{smallSize, caution}, viewer.Plural(len(warnings)-most, "more warning"))
		u.tip(warnings[most:]...)
	}
}

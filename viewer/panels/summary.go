package panels

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
)

// drawSummary heads the right-hand panel with what the scan was taken for, and what is wrong with it.
func (u *UI) drawSummary(r *viewer.Reading) {
	if !r.Flat() {
		u.drawChoices(r)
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
	u.drawNamed(r)
}

func (u *UI) drawChoices(r *viewer.Reading) {
	row, s := r.Series, r.Structures()
	certainty := fmt.Sprintf("%.0f%% sure", 100*row.Confidence)
	if row.TypeChosen {
		certainty = "set by hand"
	} else if row.Type == "" {
		certainty = ""
	}
	if s != nil && !r.Analysing() { // the series may have been analysed anew since
		row.Model = s.Atlas.Model
	}
	width := shareOfRow(2)
	imgui.BeginDisabledV(r.Withdrawn)
	u.chooser("type", viewer.Dotted("Type", certainty), row.Type, width, "What kind of scan this is. It picks the model.", func() { u.typeMenu(r) })
	imgui.SameLine()
	u.chooser("model", "Model", row.Model, width, "What analyses the scan, and says how it opens", func() { u.modelMenu(r) })
	imgui.EndDisabled()
	u.paragraph(pen{smallSize, muted}, u.session.Names(row).ModelNote)
	switch {
	case s != nil && r.Analysing():
		u.paragraph(pen{smallSize, accent}, u.session.Status(row))
	case r.Reanalysed():
		if u.sizedButton("Load the new analysis", shareOfRow(1), true, "The series has been analysed again. What you have kept stays.") {
			r.TakeNewAnalysis()
		}
	}
}

// chooser adds a menu whose button shows a heading above the present choice.
func (u *UI) chooser(id, heading, choice string, width float32, tip string, choices func()) {
	at := imgui.CursorScreenPos()
	if imgui.ButtonV("##"+id, xy(width, u.px(44))) {
		u.session.FetchCatalogue()
		imgui.OpenPopupStr(id)
	}
	u.tip(tip)
	u.write(pen{smallSize - 1, muted}, at.Add(xy(u.px(10), u.px(6))), alignLeft, width-u.px(20), heading)
	u.write(pen{textSize, bright}, at.Add(xy(u.px(10), u.px(22))), alignLeft, width-u.px(34), cmp.Or(choice, "None yet"))
	u.dropDown(id, at, choices)
}

// choice adds a line to a menu, with a note on it, and reports a click. The texts may come from files.
func (u *UI) choice(name, note string, current bool) bool {
	at, size := imgui.CursorScreenPos(), xy(u.px(280), u.px(20))
	if note != "" {
		size.Y += u.px(16)
	}
	imgui.PushIDStr(name)
	defer imgui.PopID()
	clicked := imgui.SelectableBoolV("##choice", current, 0, size)
	if u.measure(pen{smallSize, muted}, note) > size.X-u.px(8) {
		u.tip(note)
	}
	u.write(pen{textSize, bright}, at.Add(xy(u.px(4), u.px(2))), alignLeft, size.X-u.px(8), name)
	u.write(pen{smallSize, muted}, at.Add(xy(u.px(4), u.px(20))), alignLeft, size.X-u.px(8), note)
	return clicked
}

func (u *UI) typeMenu(r *viewer.Reading) {
	row, catalogue := r.Series, u.session.Catalogue
	if u.choice("Automatic", "", !row.TypeChosen) && row.TypeChosen {
		r.SetType("")
	}
	for _, name := range catalogue.Types {
		if u.choice(name, "", row.TypeChosen && name == row.Type) {
			r.SetType(name)
		}
	}
	imgui.Separator()
	effect := "The scan is analysed again."
	if catalogue.MayTeach {
		effect = "The scan is analysed again, and your choice helps to recognise others like it."
	}
	u.wrapped(pen{smallSize, muted}, u.px(280), effect)
}

func (u *UI) modelMenu(r *viewer.Reading) {
	row := r.Series
	if u.choice("Automatic", "The model of the scan's type", !row.ModelChosen) && row.ModelChosen {
		r.SetModel("")
	}
	for _, model := range u.session.Catalogue.Models {
		var research, channels string
		if model.Research {
			research = "Research"
		}
		if len(model.Channels) > 0 {
			channels = "Needs " + strings.Join(model.Channels, ", ")
		}
		if u.choice(model.Name, viewer.Dotted(research, channels, model.Description), row.ModelChosen && model.Name == row.Model) {
			r.SetModel(model.Name)
		}
	}
}

package panels

import (
	"slices"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
)

func (u *UI) drawStrokes(r *viewer.Reading) {
	l, width := r.Kept, shareOfRow(3)
	brush, held := u.session.Tool.(*viewer.Brush)
	u.toolButton("Inside", width, held && !brush.Erases && !brush.Around, &viewer.Brush{}, "Draw within the selected structure (B)")
	imgui.SameLine()
	u.toolButton("Around", width, held && brush.Around, &viewer.Brush{Around: true}, "Draw on what surrounds it (or hold Alt)")
	imgui.SameLine()
	u.toolButton("Eraser", width, held && brush.Erases, &viewer.Brush{Erases: true}, "Rub out strokes, which are then unlearnt (E)")
	u.editNib(imgui.ContentRegionAvail().X)
	if u.sizedButton("Go to the richest slices", shareOfRow(1), false, "The slice on each axis that shows the most kinds of tissue. Any other works too.") {
		l.ShowRichestSlices()
	}
	u.paragraph(pen{smallSize, muted}, strokesAdvice(l))
	if imgui.BeginChildStrV("classes", xy(0, -imgui.FrameHeightWithSpacing()-u.px(4)), 0, 0) {
		u.drawKeptRows(r, slices.DeleteFunc(l.All(), func(k *viewer.Kept) bool { return !k.Learning() && k != l.Selected() }))
		if u.button("Add a class", false, "Find another structure at the same time") {
			l.AddEmpty("strokes")
			u.session.Tool = &viewer.Brush{}
		}
		if k := l.Selected(); k != nil {
			u.editName(l, k)
		}
	}
	imgui.EndChild()
	imgui.BeginDisabledV(len(l.Classes()) == 0)
	if u.sizedButton("Finish", shareOfRow(1), l.Surrounded(), "Drop the strokes, so that these structures stay as they are. They are saved either way.") {
		l.Finish()
	}
	imgui.EndDisabled()
}

func strokesAdvice(l *viewer.KeptList) string {
	switch {
	case len(l.Classes()) == 0:
		return "Draw a line along the middle of the structure, and then one around it."
	case !l.Surrounded():
		return "Now choose Around, or hold Alt, and draw on what surrounds it."
	}
	return "Where it is wrong, add a stroke. Strokes on three planes stop most leaks."
}

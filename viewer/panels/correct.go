package panels

import (
	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
)

// toolButton takes up a tool, or puts it down if held says that it is in hand.
func (u *UI) toolButton(label string, width float32, held bool, tool viewer.Tool, tip string) {
	if u.sizedButton(label, width, held, tip) {
		if u.session.Tool = tool; held {
			u.session.Tool = nil
		}
	}
}

func (u *UI) drawCorrections(r *viewer.Reading) {
	k, width := r.Kept.Selected(), shareOfRow(4)
	brush, brushing := u.session.Tool.(*viewer.Brush)
	_, cutting := u.session.Tool.(*viewer.Scissors)
	_, cropping := u.session.Tool.(*viewer.Crop)
	u.toolButton("Brush", width, brushing && !brush.Erases, &viewer.Brush{}, "Paint the selected structure on a slice (B)")
	imgui.SameLine()
	imgui.BeginDisabledV(k == nil)
	u.toolButton("Eraser", width, brushing && brush.Erases, &viewer.Brush{Erases: true}, "Rub out part of the selected structure (E)")
	imgui.SameLine()
	u.toolButton("Scissors", width, cutting, &viewer.Scissors{}, "Draw around a part, in 3D or on a slice, to cut it away")
	imgui.SameLine()
	u.toolButton("Box", width, cropping, &viewer.Crop{}, "Confine the selected structure to a box")
	imgui.EndDisabled()
	if nib := &u.session.Nib; brushing {
		u.editNib(imgui.ContentRegionAvail().X - width - imgui.CurrentStyle().ItemSpacing().X)
		imgui.SameLine()
		if u.sizedButton("Ball", width, nib.Ball, "Reach into the neighbouring slices too") {
			nib.Ball = !nib.Ball
		}
	}
}

func (u *UI) editNib(width float32) {
	imgui.SetNextItemWidth(width)
	radius := float32(u.session.Nib.Radius)
	if imgui.SliderFloatV("##nib", &radius, viewer.MinBrush, viewer.MaxBrush, "Size  %.0f", imgui.SliderFlagsNoInput|imgui.SliderFlagsLogarithmic) {
		u.session.Nib.Radius = float64(radius)
	}
	u.tip("The size of the brush and the eraser on the screen ([ and ])")
}

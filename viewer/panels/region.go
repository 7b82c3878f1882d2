package panels

import (
	"fmt"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
)

// drawRegion holds the controls for one click and the wheel.
func (u *UI) drawRegion(r *viewer.Reading) {
	l, region := r.Kept, r.Kept.Region()
	switch {
	case !region.Clicked:
		u.paragraph(pen{textSize, plain}, "Click well inside an organ or a lesion, in any view.")
		return
	case region.Steps == 0 && region.Waiting:
		u.paragraph(pen{textSize, plain}, "Finding its outline…")
		return
	case region.Steps == 0:
		u.paragraph(pen{textSize, plain}, "Nothing has an outline there. Click somewhere else.")
		return
	}
	step := int32(region.Step + 1)
	imgui.SetNextItemWidth(imgui.ContentRegionAvail().X)
	if imgui.SliderIntV("##region", &step, 1, int32(region.Steps), fmt.Sprintf("Size %%d of %d", region.Steps), imgui.SliderFlagsNoInput) {
		l.Widen(int(step) - 1 - region.Step)
	}
	u.tip("Ctrl+wheel, or W and N")
	width := shareOfRow(2)
	if u.sizedButton("Widen", width, false, "Show the next larger region (W)") {
		l.Widen(1)
	}
	imgui.SameLine()
	if u.sizedButton("Narrow", width, false, "Show the next smaller region (N)") {
		l.Widen(-1)
	}
	if region.Mask != nil {
		u.paragraph(pen{textSize, bright}, region.Measures)
	}
	u.paragraph(pen{smallSize, muted}, "Ctrl+wheel widens and narrows it. A click outside it, or Ctrl+click, starts again.")
	u.drawKeep(r)
}

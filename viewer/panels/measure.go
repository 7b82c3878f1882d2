package panels

import (
	"fmt"
	"strings"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/api"
	"voxroom/viewer"
)

var rulers = []struct {
	shape          api.Shape
	name, key, tip string
}{
	{api.Length, "Length", "l", "Measure a length"},
	{api.Angle, "Angle", "a", "Measure an angle"},
	{api.Ellipse, "Ellipse", "r", "Measure the mean and SD in a region"},
}

func (u *UI) measuring(shape api.Shape) bool {
	ruler, ok := u.session.Tool.(*viewer.Ruler)
	return ok && ruler.Shape == shape
}

func (u *UI) toggleRuler(shape api.Shape) {
	if u.measuring(shape) {
		u.session.Tool = nil
	} else {
		u.session.Tool = &viewer.Ruler{Shape: shape}
	}
}

// measuringTools adds a button for each tool if there is room, and else one menu for all.
func (u *UI) measuringTools(r *viewer.Reading, roomy bool) {
	all := r.Measurements()
	if !roomy {
		u.menu("measurements", "Measure", "Measure lengths, angles and regions", func() {
			for _, ruler := range rulers {
				if imgui.MenuItemBoolV(ruler.name, strings.ToUpper(ruler.key), u.measuring(ruler.shape), true) {
					u.toggleRuler(ruler.shape)
				}
			}
			u.listMeasurements(r, all)
		})
		return
	}
	for n, ruler := range rulers {
		if n > 0 {
			imgui.SameLine()
		}
		if u.button(ruler.name, u.measuring(ruler.shape), fmt.Sprintf("%s (%s)", ruler.tip, strings.ToUpper(ruler.key))) {
			u.toggleRuler(ruler.shape)
		}
	}
	if len(all) > 0 {
		imgui.SameLine()
		u.menu("measurements", fmt.Sprintf("List (%d)", len(all)), "Go back to a measurement, or remove it", func() { u.listMeasurements(r, all) })
	}
}

func (u *UI) listMeasurements(r *viewer.Reading, all []*viewer.Measurement) {
	for n, m := range all {
		imgui.PushIDInt(int32(n))
		at, size := imgui.CursorScreenPos(), xy(u.px(300), imgui.FrameHeight())
		if imgui.SelectableBoolV("##show", m == r.Selected(), 0, size) {
			r.Reveal(m)
		}
		u.write(pen{textSize, bright}, at.Add(xy(u.px(4), u.px(6))), alignLeft, u.px(180), r.Readout(m)[0])
		u.write(pen{smallSize, muted}, at.Add(xy(size.X-u.px(4), u.px(7))), alignRight, u.px(110), r.Whereabouts(m))
		imgui.SameLine()
		if u.button("Remove", false, "Remove this measurement (Delete)") {
			r.Remove(m)
		}
		imgui.PopID()
	}
}

package panels

import "github.com/AllenDang/cimgui-go/imgui"

type helpGroup struct {
	title string
	rows  [][2]string
}

var helpColumns = [2][]helpGroup{{
	{"Mouse", [][2]string{
		{"Left drag", "Window and level; in 3D, turn"},
		{"Middle drag", "Pan"},
		{"Right drag", "Zoom"},
		{"Wheel", "Slices; in 3D, zoom"},
		{"Click, Shift+drag", "Move the crosshair"},
		{"Ctrl+drag", "Turn the other two planes"},
		{"Double-click", "Enlarge a view, and back"},
	}},
	{"Reading", [][2]string{
		{"↑ ↓, Home, End", "Slices"},
		{"← →", "Time points, echoes and b-values"},
		{"Page Up, Page Down", "Previous and next series"},
		{"1 to 9, 0", "Window presets; as opened"},
		{"I", "Invert"},
		{"Space", "Reset the view"},
		{"X, F", "Hide the crosshair; the side panels"},
		{"H", "Hide identity"},
	}},
}, {
	{"Structures", [][2]string{
		{"Ctrl+click", "Show only the structure there"},
		{"Ctrl+wheel, W, N", "Widen and narrow it"},
		{"P", "Only the part I clicked"},
		{"C, S", "Find one by a click; by strokes"},
		{"K", "Keep what is shown"},
		{"B, E, [ ]", "Brush, eraser, and their size"},
		{"G, O", "Hide them; outline or fill them"},
	}},
	{"Measuring and editing", [][2]string{
		{"L, A, R", "Length, angle, region"},
		{"Delete", "Remove the green measurement"},
		{"Escape", "Put the tool down"},
		{"Ctrl+Z, Ctrl+Y", "Undo and redo"},
	}},
}}

func (u *UI) drawHelp() {
	const id = "help"
	wanted, open := u.helpWanted, imgui.IsPopupOpenStr(id)
	u.helpWanted = false
	if wanted && !open {
		imgui.OpenPopupStr(id)
	} else if !open {
		return
	}
	imgui.SetNextWindowPosV(vec(u.screen.Size.Div(2)), imgui.CondAlways, xy(0.5, 0.5))
	imgui.PushStyleVarVec2(imgui.StyleVarWindowPadding, xy(u.px(28), u.px(24)))
	defer imgui.PopStyleVar()
	if !imgui.BeginPopup(id) {
		return
	}
	for n, column := range helpColumns {
		if n > 0 {
			imgui.SameLineV(0, u.px(40))
		}
		imgui.BeginGroup()
		for m, group := range column {
			if m > 0 {
				imgui.Dummy(xy(0, u.px(8)))
			}
			u.wrapped(pen{textSize + 2, bright}, u.px(400), group.title)
			for _, row := range group.rows {
				u.wrapped(pen{textSize, accent}, u.px(400), row[0])
				imgui.SameLineV(u.px(160), 0)
				u.wrapped(pen{textSize, plain}, u.px(400), row[1])
			}
		}
		imgui.EndGroup()
	}
	if wanted && open || imgui.IsKeyPressedBool(imgui.KeyEscape) {
		imgui.CloseCurrentPopup()
	}
	imgui.EndPopup()
}

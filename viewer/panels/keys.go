package panels

import (
	"maps"
	"strconv"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
)

// Pressed takes a key, named by the small letter or sign that it types, or as in "down" and "ctrl+z".
// Keys do not pass through ImGui, which knows their places but not the keyboard's layout.
func (u *UI) Pressed(key string) { u.keys = append(u.keys, key) }

func (u *UI) handleKeys() {
	keys := u.keys
	u.keys = nil
	// A key could take away the image or the history under a tool's stroke.
	if imgui.CurrentIO().WantTextInput() || u.panes.drag.tool != nil && imgui.IsAnyMouseDown() {
		return
	}
	for _, key := range keys {
		if act := u.sessionKeys()[key]; act != nil {
			act()
		} else if r := u.shown(); r != nil {
			if act := u.readingKeys(r)[key]; act != nil {
				r.Touch()
				r.Focused().Touch()
				act()
			}
		}
	}
}

func (u *UI) sessionKeys() map[string]func() {
	s := u.session
	return map[string]func(){
		"page down": func() { s.OpenNeighbour(1) },
		"page up":   func() { s.OpenNeighbour(-1) },
		"escape":    u.backOut,
		"h":         u.toggleIdentity,
		"g":         func() { s.HideStructures = !s.HideStructures },
		"o":         func() { s.OutlineOnly = !s.OutlineOnly },
		"f":         func() { u.hideSides = !u.hideSides },
		"x":         func() { u.hideCrosshair = !u.hideCrosshair },
		"?":         func() { u.helpWanted = true },
	}
}

// backOut closes a notice, or else puts down the tool and closes the dialog.
func (u *UI) backOut() {
	if _, _, news := u.session.Notice(); news {
		u.session.Dismiss()
	} else {
		u.session.Tool, u.kept.dialog = nil, dialog{}
	}
}

func (u *UI) readingKeys(opened *viewer.Reading) map[string]func() {
	r := opened.Focused()
	scroll := func(steps int) func() {
		return func() {
			if r.ActivePane() != viewer.Solid {
				r.Scroll(r.ActivePane(), steps)
			}
		}
	}
	const allTheWay = 1 << 30
	keys := map[string]func(){
		"down": scroll(1), "up": scroll(-1), "end": scroll(allTheWay), "home": scroll(-allTheWay),
		"right":  func() { r.ShowVolume(r.WantedVolume() + 1) },
		"left":   func() { r.ShowVolume(r.WantedVolume() - 1) },
		" ":      r.ResetView,
		"i":      func() { r.Invert = !r.Invert },
		"ctrl+z": opened.History.Undo, "ctrl+y": opened.History.Redo,
		"0": r.ResetWindow,
	}
	for _, ruler := range rulers {
		keys[ruler.key] = func() { u.toggleRuler(ruler.shape) }
	}
	if m := r.Selected(); m != nil {
		keys["delete"] = func() { r.Remove(m) }
	}
	for n, w := range r.Presets() {
		keys[strconv.Itoa(n+1)] = func() { r.SetWindow(w) }
	}
	if opened.Kept.Editable() {
		maps.Copy(keys, u.structureKeys(opened))
	}
	return keys
}

func (u *UI) structureKeys(r *viewer.Reading) map[string]func() {
	const resize = 1.25
	l, s := r.Kept, u.session
	keys := map[string]func(){
		"w": func() { l.Widen(1) }, "n": func() { l.Widen(-1) }, "k": l.Keep,
		"b": func() { l.TakeBrush(false) }, "e": func() { l.TakeBrush(true) },
		"]": func() { s.Nib.Resize(resize) }, "[": func() { s.Nib.Resize(1 / resize) },
		"c": func() { l.SetMode(viewer.Regions) },
		"s": func() {
			l.SetMode(viewer.Strokes)
			s.Tool = &viewer.Brush{}
		},
	}
	if r.Structures() != nil && l.Mode() == viewer.Nodes {
		keys["p"] = r.TogglePiece
	}
	return keys
}

var helpTable = [][][2]string{{
	{"Left drag", "Window and level; in 3D, turn"},
	{"Middle drag", "Pan"},
	{"Right drag", "Zoom"},
	{"Wheel, ↑ ↓, Home, End", "Slices"},
	{"Click, Shift+drag", "Move the crosshair"},
	{"Ctrl+drag", "Turn the other two planes"},
	{"Double-click", "Enlarge a view, and back"},
}, {
	{"Page Up, Page Down", "Previous and next series"},
	{"← →", "Time points, echoes and b-values"},
	{"1 to 9, 0", "Window presets; as opened"},
	{"I", "Invert"},
	{"Space", "Reset the view"},
	{"X", "Hide the crosshair"},
	{"F", "Hide the side panels"},
	{"H", "Hide identity"},
	{"L, A, R", "Measure a length, an angle, a region"},
	{"Delete", "Remove the green measurement"},
}, {
	{"Ctrl+click", "Show only the structure there"},
	{"Ctrl+wheel, W, N", "Widen and narrow it"},
	{"P", "Only the part I clicked"},
	{"C, S", "Find a structure by one click; by strokes"},
	{"K", "Keep what is shown"},
	{"B, E, [ ]", "Brush, eraser, and their size"},
	{"G", "Hide the structures"},
	{"O", "Outline or fill"},
	{"Ctrl+Z, Ctrl+Y", "Undo and redo a change of structures"},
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
	u.wrapped(pen{titleSize, bright}, u.px(400), "Mouse and keys")
	for _, group := range helpTable {
		imgui.Dummy(xy(0, u.px(4)))
		for _, row := range group {
			u.wrapped(pen{textSize, accent}, u.px(400), row[0])
			imgui.SameLineV(u.px(220), 0)
			u.wrapped(pen{textSize, plain}, u.px(400), row[1])
		}
	}
	if wanted && open || imgui.IsKeyPressedBool(imgui.KeyEscape) {
		imgui.CloseCurrentPopup()
	}
	imgui.EndPopup()
}

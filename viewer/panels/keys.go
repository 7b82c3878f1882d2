package panels

import (
	"unicode"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
)

// shortcut is a key, by the character that it types or, if it types none, by its place.
type shortcut struct {
	typed rune
	chord imgui.KeyChord
	act   func()
}

// Typed takes a character from the keyboard. Characters, unlike key codes, follow its layout.
func (u *UI) Typed(char rune) { u.typed = append(u.typed, char) }

func (u *UI) handleKeys() {
	typed := u.typed
	u.typed = nil
	if imgui.CurrentIO().WantTextInput() {
		return
	}
	run := func(shortcuts []shortcut) (used bool) {
		for _, s := range shortcuts {
			for range s.presses(typed) {
				s.act()
				used = true
			}
		}
		return used
	}
	run(u.sessionShortcuts())
	if r := u.shown(); r != nil && run(u.readingShortcuts(r.Focused())) {
		r.Touch()
		r.Focused().Touch()
	}
}

func (s shortcut) presses(typed []rune) (count int) {
	if s.typed == 0 {
		key := imgui.Key(s.chord &^ imgui.KeyChord(imgui.ModMask))
		if imgui.CurrentIO().KeyMods() == s.chord&imgui.KeyChord(imgui.ModMask) && imgui.IsKeyPressedBool(key) {
			return 1
		}
	}
	for _, char := range typed {
		if unicode.ToLower(char) == s.typed {
			count++
		}
	}
	return count
}

func pressed(key imgui.Key, act func()) shortcut {
	return shortcut{chord: imgui.KeyChord(key), act: act}
}

func (u *UI) sessionShortcuts() []shortcut {
	s := u.session
	return []shortcut{
		pressed(imgui.KeyPageDown, func() { s.OpenNeighbour(1) }),
		pressed(imgui.KeyPageUp, func() { s.OpenNeighbour(-1) }),
		{typed: 'h', act: u.toggleIdentity},
		{typed: 'g', act: func() { s.HideStructures = !s.HideStructures }},
		{typed: 'o', act: func() { s.OutlineOnly = !s.OutlineOnly }},
		{typed: 'f', act: func() { u.hideSides = !u.hideSides }},
		{typed: 'x', act: func() { u.hideCrosshair = !u.hideCrosshair }},
		{typed: '?', act: func() { u.helpWanted = true }},
	}
}

func (u *UI) readingShortcuts(r *viewer.Reading) []shortcut {
	scroll := func(steps int) func() {
		return func() {
			if r.ActivePane() != viewer.Solid {
				r.Scroll(r.ActivePane(), steps)
			}
		}
	}
	const allTheWay = 1 << 30
	shortcuts := []shortcut{
		pressed(imgui.KeyDownArrow, scroll(1)),
		pressed(imgui.KeyUpArrow, scroll(-1)),
		pressed(imgui.KeyEnd, scroll(allTheWay)),
		pressed(imgui.KeyHome, scroll(-allTheWay)),
		pressed(imgui.KeyRightArrow, func() { r.ShowVolume(r.WantedVolume() + 1) }),
		pressed(imgui.KeyLeftArrow, func() { r.ShowVolume(r.WantedVolume() - 1) }),
		{typed: ' ', act: r.ResetView},
		{typed: 'i', act: func() { r.Invert = !r.Invert }},
		{typed: '0', act: r.ResetWindow},
	}
	presets := r.Presets()
	for n, w := range presets[:min(9, len(presets))] {
		shortcuts = append(shortcuts, shortcut{typed: '1' + rune(n), act: func() { r.SetWindow(w) }})
	}
	if s := u.session.Reading.Structures(); s != nil {
		shortcuts = append(shortcuts, pressed(imgui.ModCtrl|imgui.KeyZ, s.Undo), pressed(imgui.ModCtrl|imgui.KeyY, s.Redo))
		shortcuts = append(shortcuts, shortcut{typed: 'p', act: u.session.Reading.TogglePiece})
		if !s.UsesCurves() {
			shortcuts = append(shortcuts, shortcut{typed: 'w', act: s.Widen}, shortcut{typed: 'n', act: s.Narrow})
		}
	}
	return shortcuts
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
}, {
	{"Ctrl+click", "Show only the structure there"},
	{"Ctrl+wheel, W, N", "Widen and narrow it"},
	{"P", "Keep only the part at the crosshair"},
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

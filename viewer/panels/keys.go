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
		"s": l.TakeStrokes,
	}
	if r.Structures() != nil && l.Mode() == viewer.Nodes {
		keys["p"] = r.TogglePiece
	}
	return keys
}

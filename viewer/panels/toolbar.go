package panels

import (
	"fmt"
	"image"
	"strconv"
	"strings"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/explore/quantify"
	"voxroom/internal/preset"
	"voxroom/viewer"
	"voxroom/viewer/slice"
)

func (u *UI) drawToolbar(at image.Rectangle) {
	margin := (float32(at.Dy()) - imgui.FrameHeight()) / 2
	u.region("toolbar", at, xy(u.px(gutter), margin), func() {
		u.write(pen{titleSize, bright}, xy(u.px(gutter), (float32(at.Dy())-u.px(titleSize))/2), alignLeft, u.px(120), "voxroom")
		// The tools start above the images where there is room, and else further left.
		const nameWidth, sessionWidth = 100, 180
		r, room := u.shown(), float32(at.Dx())-u.px(sessionWidth)
		if r != nil {
			width := u.px(toolsWidth(r.Focused()))
			imgui.SetCursorPosX(max(u.px(nameWidth), min(u.px(worklistWidth), room-width)))
			u.readingTools(r.Focused(), u.px(nameWidth)+width <= room)
			imgui.SameLine()
		}
		imgui.SetCursorPosX(max(imgui.CursorPosX(), float32(at.Dx())-u.px(sessionWidth)))
		if u.sizedButton("Hide identity", u.px(110), u.session.HideIdentity, "Hide names, IDs, dates and descriptions everywhere (H)") {
			u.toggleIdentity()
		}
		imgui.SameLine()
		if u.sizedButton("Keys", u.px(sessionWidth-110-6-gutter), false, "List the mouse buttons and keys (?)") {
			u.helpWanted = true
		}
	})
}

// toolsWidth is about what the tools take, in points.
func toolsWidth(r *viewer.Reading) float32 {
	width := float32(800)
	if r.Series.Volumes > 1 {
		width += 160
	}
	if r.Outdated {
		width += 180
	}
	return width
}

func (u *UI) toggleIdentity() {
	u.session.HideIdentity = !u.session.HideIdentity
	u.worklist.search = "" // it is often a name
}

func (u *UI) readingTools(r *viewer.Reading, roomy bool) {
	u.menu("window", "Window", "Window presets (1 to 9)", func() { u.windowMenu(r) })
	if !r.Flat() {
		imgui.SameLine()
		u.menu("slab", viewer.SlabNames[r.Slab.Mode], "Project a slab of slices", func() { slabMenu(r) })
		imgui.SameLine()
		u.menu("planes", "Planes", "The directions in which slices are cut", func() { u.planesMenu(r) })
		imgui.SameLine()
		imgui.BeginDisabledV(len(r.Compared()) > 1)
		u.menu("solid", "3D", "Choose what the 3D view shows, turn it, or cut it open", func() { solidMenu(r) })
		imgui.EndDisabled()
	}
	imgui.SameLine()
	u.menu("compare", "Compare", "Show other series and prior studies beside this one", func() { u.compareMenu(u.session.Reading) })
	imgui.SameLine()
	if u.button("Reset", false, "Go back to the opening view (Space)") {
		r.ResetView()
	}
	imgui.SameLineV(0, u.px(18))
	u.measuringTools(r, roomy)
	if r.Series.Volumes > 1 {
		imgui.SameLineV(0, u.px(18))
		imgui.SetNextItemWidth(u.px(140))
		number := int32(r.WantedVolume() + 1)
		if imgui.SliderIntV("##volume", &number, 1, int32(r.Series.Volumes), fmt.Sprintf("Volume %%d of %d", r.Series.Volumes), imgui.SliderFlagsNoInput) {
			r.ShowVolume(int(number) - 1)
		}
		u.tip("Time points, echoes or b-values (← and →)")
	}
	if r.Outdated && !r.Withdrawn {
		imgui.SameLineV(0, u.px(18))
		if u.button("Load the new images", true, "The series has changed since you opened it. What you have kept and measured is carried over.") {
			r.Refresh()
		}
	}
	if imgui.IsWindowFocusedV(imgui.FocusedFlagsChildWindows) && imgui.IsAnyItemActive() {
		r.Touch()
	}
}

func (u *UI) windowMenu(r *viewer.Reading) {
	for n, w := range r.Presets() {
		key, name := "", strings.ReplaceAll(w.Name, "#", " ")
		if n < 9 {
			key = strconv.Itoa(n + 1)
		}
		label := fmt.Sprintf("%s  %s / %s##%d", name, quantify.Number(w.Width), quantify.Number(w.Center), n)
		if imgui.MenuItemBoolV(label, key, w.Width == r.Window.Width && w.Center == r.Window.Center, true) {
			r.SetWindow(w)
		}
	}
	if imgui.MenuItemBoolV("As opened", "0", false, true) {
		r.ResetWindow()
	}
	imgui.Separator()
	if imgui.MenuItemBoolV("Invert", "I", r.Invert, true) {
		r.Invert = !r.Invert
	}
}

func slabMenu(r *viewer.Reading) {
	for mode, name := range viewer.SlabNames {
		if imgui.RadioButtonBool(name, r.Slab.Mode == slice.SlabMode(mode)) {
			r.Slab.Mode = slice.SlabMode(mode)
		}
	}
	imgui.BeginDisabledV(r.Slab.Mode == slice.Thin)
	// The slider counts voxels, as it cannot resolve nanometres.
	pitch := r.Scan.Pitch(r.Scan.Geometry.Column.Unit())
	voxels, most := float32(r.Slab.Thickness/pitch), float32(2*r.Scan.Extent(r.Normal(r.ActivePane()))/pitch)
	if imgui.SliderFloatV("##thickness", &voxels, 1, max(most, 2), quantify.Length(r.Slab.Thickness, r.Scan.Geometry.Known),
		imgui.SliderFlagsLogarithmic|imgui.SliderFlagsNoInput|imgui.SliderFlagsNoRoundToFormat) {
		r.Slab.Thickness = float64(voxels) * pitch
	}
	imgui.EndDisabled()
}

func (u *UI) planesMenu(r *viewer.Reading) {
	if imgui.MenuItemBoolV("As acquired, voxel for voxel", "", !r.OnPatientAxes(), true) {
		r.UsePatientAxes(false)
	}
	if imgui.MenuItemBoolV("Along the patient's axes", "", r.OnPatientAxes(), r.Oblique()) {
		r.UsePatientAxes(true)
	}
	imgui.Separator()
	u.paragraph(pen{smallSize, muted}, "Ctrl+drag around the crosshair turns the other two planes.")
}

func solidMenu(r *viewer.Reading) {
	if imgui.MenuItemBoolV("Structures, where there are any", "", !r.ImageOnly, true) {
		r.ImageOnly = false
	}
	for n, name := range []string{"The image, shaded", "The image, as a MIP"} {
		if mip := n == 1; imgui.MenuItemBoolV(name, "", r.ImageOnly && r.MIP == mip, true) {
			r.ImageOnly, r.MIP = true, mip
		}
	}
	imgui.Separator()
	if r.Scan.Geometry.Oriented {
		for n, side := range []string{"the front", "behind", "the left", "the right", "above", "below"} {
			if imgui.MenuItemBool("From " + side) {
				r.LookFromSide(preset.Sides[n])
			}
		}
		imgui.Separator()
	}
	if imgui.MenuItemBoolV("Uncut", "", !r.ShowsCut(), true) {
		r.IsCut = false
	}
	for _, pane := range viewer.SlicePanes {
		if imgui.MenuItemBoolV(fmt.Sprintf("Cut at %s##%d", r.Title(pane), pane), "", r.ShowsCut() && r.Cut == pane, true) {
			r.CutOpen(pane)
		}
	}
}

package panels

import (
	"fmt"
	"image"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/api"
	"voxroom/internal/explore"
	"voxroom/viewer"
)

// structuresPanel holds what the right-hand panel keeps for one analysis.
type structuresPanel struct {
	of       *viewer.Structures
	revealed explore.NodeID // the node last scrolled into view
	curve    int            // the curve being edited
	held     int            // its control point being dragged
}

func (p *structuresPanel) follow(s *viewer.Structures) {
	if s != p.of {
		*p = structuresPanel{of: s, revealed: explore.None}
	}
}

func (u *UI) drawStructures(at image.Rectangle) {
	u.region("structures", at, xy(u.px(gutter), u.px(2)), func() {
		r := u.shown()
		if r == nil {
			return
		}
		if imgui.IsWindowHoveredV(imgui.HoveredFlagsChildWindows|imgui.HoveredFlagsAllowWhenBlockedByActiveItem) && imgui.IsAnyItemActive() {
			r.Touch()
		}
		u.drawSummary(r)
		if !r.Kept.Editable() {
			u.drawAbsence(r)
			return
		}
		u.drawModes(r)
		switch s, mode := r.Structures(), r.Kept.Mode(); {
		case mode == viewer.List:
			u.drawKept(r)
		case s == nil:
			u.drawAbsence(r)
		case mode == viewer.Regions:
			u.drawRegion(r)
		case mode == viewer.Strokes:
			u.drawStrokes(r)
		default:
			u.drawNodes(r, s)
		}
	})
}

func (u *UI) drawNodes(r *viewer.Reading, s *viewer.Structures) {
	before := s.Table()
	u.drawKeep(r)
	u.drawPiece(r, s)
	if s.UsesCurves() {
		u.drawCurves(s)
	} else {
		u.drawTree(r, s)
	}
	if s.Table() != before { // a change is meant to be seen
		u.session.HideStructures = false
	}
}

func (u *UI) drawKeep(r *viewer.Reading) {
	imgui.BeginDisabledV(!r.Kept.CanKeep())
	label := "Keep what is shown###keep"
	if r.Kept.Keeping() {
		label = "Keeping…###keep"
	}
	if u.sizedButton(label, shareOfRow(1), r.Kept.CanKeep(), "Store it with the scan, to correct, measure and export (K)") {
		r.Kept.Keep()
	}
	imgui.EndDisabled()
}

// drawAbsence says why there are no structures.
func (u *UI) drawAbsence(r *viewer.Reading) {
	row, quiet := r.Series, pen{textSize, muted}
	switch {
	case r.Index != row.Representative && row.Analysis != "" && !r.Analysed() && !r.Analysing():
		u.paragraph(quiet, fmt.Sprintf("Volume %d of this series was analysed on arrival.", row.Representative+1))
		if u.button("Analyse this one", true, "Find the same structures in the volume that is shown") {
			r.AnalyseVolume()
		}
		imgui.SameLine()
		if u.button("Show that one", false, "Go to the volume that was analysed") {
			r.ShowVolume(row.Representative)
		}
	case r.Withdrawn:
	case r.StructureTrouble != nil:
		u.paragraph(pen{textSize, failure}, "The structures could not be loaded: "+r.StructureTrouble.Error())
	case r.Outdated:
		u.paragraph(quiet, "Load the new images to get their structures.")
	case r.Analysed():
		u.paragraph(quiet, "Loading…")
	case row.State == api.Failed:
		u.paragraph(pen{textSize, failure}, "No structures: "+u.session.Reason(row))
	case r.Flat():
		u.paragraph(quiet, "2D images are not analysed.")
	default:
		u.paragraph(pen{textSize, plain}, u.session.Status(row))
		u.progress(imgui.CursorScreenPos(), imgui.ContentRegionAvail().X, row.Progress)
		imgui.Dummy(xy(0, u.px(6)))
		u.paragraph(quiet, "You can read the images now. The structures appear when the analysis is done.")
	}
}

func (u *UI) drawModes(r *viewer.Reading) {
	l, s, width, prefs := r.Kept, r.Structures(), shareOfRow(4), &u.session.Preferences
	curves := s != nil && s.UsesCurves()
	mode := func(label string, width float32, mode viewer.Mode, on bool, tip string) bool {
		clicked := u.sizedButton(label, width, on && l.Mode() == mode, tip)
		if clicked {
			l.SetMode(mode)
		}
		return clicked
	}
	if mode("Tree", width, viewer.Nodes, !curves, "Choose among groups of similar voxels") && s != nil {
		s.UseCurves(false)
	}
	imgui.SameLine()
	if mode("Curves", width, viewer.Nodes, curves, "Choose voxels by drawing a curve over their features") && s != nil {
		s.UseCurves(true)
		if len(s.Curves()) == 0 {
			s.AddCurve()
		}
	}
	imgui.SameLine()
	mode("Click", width, viewer.Regions, true, "Find an organ or a lesion with one click and the wheel (C)")
	imgui.SameLine()
	if mode("Strokes", width, viewer.Strokes, true, "Find structures from a few strokes in and around them (S)") {
		l.TakeStrokes()
	}
	kept := fmt.Sprintf("Kept (%d)###kept", len(l.All()))
	mode(kept, 2*width+imgui.CurrentStyle().ItemSpacing().X, viewer.List, true, "The structures that are stored with this scan")
	imgui.SameLine()
	if u.sizedButton("Outline", width, prefs.OutlineOnly, "Draw only outlines on the slices (O)") {
		prefs.OutlineOnly = !prefs.OutlineOnly
	}
	imgui.SameLine()
	if u.sizedButton("Hide", width, prefs.HideStructures, "Hide all structures (G)") {
		prefs.HideStructures = !prefs.HideStructures
	}
	imgui.Separator()
}

func (u *UI) drawPiece(r *viewer.Reading, s *viewer.Structures) {
	label, voxels := "Only the part I clicked", s.Piece()
	if voxels > 0 {
		label = viewer.Dotted("One connected part", viewer.Bulk(voxels, s.Atlas.Grid))
	}
	code, inside := s.Atlas.CodeAt(r.Crosshair)
	imgui.BeginDisabledV(voxels == 0 && (!inside || s.Table().LayerOf[code] == 0))
	if u.sizedButton(label+"###piece", shareOfRow(1), voxels > 0, "Click on a shown structure, then hide its parts that do not touch that place (P)") {
		r.TogglePiece()
	}
	imgui.EndDisabled()
}

// editLook adds controls for a structure's colour and opacity, given those that it has now.
func (u *UI) editLook(look explore.Look, layer explore.Layer) (edited explore.Look, changed bool) {
	edited = look
	rgb := [3]float32(layer.Colour)
	if imgui.ColorEdit3V("##colour", &rgb, imgui.ColorEditFlagsNoInputs|imgui.ColorEditFlagsNoTooltip|imgui.ColorEditFlagsNoOptions|imgui.ColorEditFlagsNoDragDrop) {
		edited.Colour = rgb
	}
	u.tip("Colour")
	imgui.SameLine()
	imgui.SetNextItemWidth(imgui.ContentRegionAvail().X - u.px(62))
	percent := 100 * layer.Opacity
	if imgui.SliderFloatV("##opacity", &percent, 5, 100, "Opacity in 3D  %.0f%%", imgui.SliderFlagsNoInput) {
		edited.Opacity = percent / 100
	}
	imgui.SameLine()
	if u.sizedButton("Auto", imgui.ContentRegionAvail().X, false, "Go back to the automatic colour and opacity") {
		edited.Colour, edited.Opacity = explore.Colour{}, 0
	}
	return edited, edited != look
}

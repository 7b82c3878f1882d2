package panels

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/explore"
	"voxroom/viewer"
)

const maxCurves = 6

func (u *UI) drawCurves(s *viewer.Structures) {
	defer imgui.EndChild()
	if !imgui.BeginChildStr("curves") {
		return
	}
	p := &u.structures
	for n := range s.Curves() {
		if u.sizedButton(fmt.Sprint(n+1), u.px(30), n == p.curve, "Edit this curve") {
			p.curve = n
		}
		corner := imgui.ItemRectMax()
		imgui.WindowDrawList().AddRectFilled(corner.Sub(xy(u.px(30), u.px(2))), corner, colourOf(s.Table().Layers[n].Colour).packed())
		imgui.SameLine()
	}
	imgui.BeginDisabledV(len(s.Curves()) == maxCurves)
	if u.button("Add", false, "Add a curve that selects voxels like the one you last clicked") {
		s.AddCurve()
		p.curve = len(s.Curves()) - 1
	}
	imgui.EndDisabled()
	if len(s.Curves()) == 0 {
		u.paragraph(pen{smallSize, muted}, "Click a voxel in any view, then add a curve to select all like it.")
		return
	}
	p.curve = min(p.curve, len(s.Curves())-1)
	curve, layer, width := s.Curves()[p.curve], s.Table().Layers[p.curve], imgui.ContentRegionAvail().X

	curve.Points = u.editPoints(curve, xy(width, u.px(170)), colourOf(layer.Colour))
	at := imgui.CursorScreenPos()
	// The matrix gives way to the three rows of controls beneath it.
	matrix := xy(width, min(width, max(u.px(60), imgui.ContentRegionAvail().Y-3*imgui.FrameHeightWithSpacing())))
	imgui.Dummy(matrix)
	u.tip("How alike the features are, in the order of the curve above. A bright block is a group that acts together.")
	drawPicture(u.icons.get(s.Atlas, func() *image.RGBA { return similarityPicture(s.Atlas) }), at, matrix, white)

	imgui.SetNextItemWidth(width)
	percent := float32(100 * curve.Threshold)
	if imgui.SliderFloatV("##threshold", &percent, 0, 100, "Threshold  %.1f%%", imgui.SliderFlagsNoInput) {
		curve.Threshold = float64(percent) / 100
	}
	u.tip("A higher threshold keeps fewer voxels")
	curve.Look, _ = u.editLook(curve.Look, layer)
	s.SetCurve(p.curve, curve)

	voxels := 0
	for _, code := range s.Atlas.Select(curve) {
		voxels += s.Atlas.Counts[code]
	}
	if u.button("Remove", false, "Remove this curve") {
		s.RemoveCurve(p.curve)
	}
	imgui.SameLineV(0, u.px(gutter))
	u.paragraph(pen{textSize, plain}, viewer.Bulk(voxels, s.Atlas.Grid)+" selected")
}

// editPoints draws a curve, and returns its control points as the mouse leaves them.
func (u *UI) editPoints(curve explore.Curve, size imgui.Vec2, tone colour) []explore.Point {
	at, list, grip := imgui.CursorScreenPos(), imgui.WindowDrawList(), u.px(5)
	imgui.InvisibleButtonV("plot", size, imgui.ButtonFlagsMouseButtonLeft|imgui.ButtonFlagsMouseButtonRight)
	u.tip("The weight of each feature. Drag a point, click to add one, right-click to remove one.")
	inner := size.Sub(xy(2*grip, 2*grip))
	place := func(p explore.Point) imgui.Vec2 {
		return at.Add(xy(grip+float32(p.X)*inner.X, grip+float32(1-p.Y)/2*inner.Y))
	}
	mouse := imgui.MousePos().Sub(at).Sub(xy(grip, grip))
	under := explore.Point{X: min(max(float64(mouse.X/inner.X), 0), 1), Y: min(max(float64(1-2*mouse.Y/inner.Y), -1), 1)}

	points, held := slices.Clone(curve.Points), &u.structures.held
	if imgui.IsItemActivated() {
		*held = slices.IndexFunc(points, func(p explore.Point) bool {
			d := place(p).Sub(imgui.MousePos())
			return math.Hypot(float64(d.X), float64(d.Y)) <= float64(2*grip)
		})
		if imgui.IsMouseDown(imgui.MouseButtonRight) {
			if *held >= 0 && len(points) > 1 {
				points = slices.Delete(points, *held, *held+1)
			}
			*held = -1
		} else if *held < 0 {
			*held = len(points)
			if next := slices.IndexFunc(points, func(p explore.Point) bool { return p.X > under.X }); next >= 0 {
				*held = next
			}
			points = slices.Insert(points, *held, under)
		}
	} else if n := *held; imgui.IsItemActive() && n >= 0 && n < len(points) && imgui.IsMouseDragging(imgui.MouseButtonLeft) {
		if n > 0 {
			under.X = max(under.X, points[n-1].X)
		}
		if n+1 < len(points) {
			under.X = min(under.X, points[n+1].X)
		}
		points[n] = under
	}

	list.AddRectFilled(at, at.Add(size), black.packed())
	list.AddLineV(place(explore.Point{}), place(explore.Point{X: 1}), faint.packed(), u.px(1))
	for _, p := range slices.Concat([]explore.Point{{Y: points[0].Y}}, points, []explore.Point{{X: 1, Y: points[len(points)-1].Y}}) {
		list.PathLineToMergeDuplicate(place(p))
	}
	list.PathStrokeV(tone.packed(), 0, u.px(2))
	for _, p := range points {
		list.AddCircleFilled(place(p), grip-u.px(1), bright.packed())
	}
	return points
}

// similarityPicture shows the features' correlations in spectral order, from black at −1 to white at 1.
func similarityPicture(a *explore.Atlas) *image.RGBA {
	const side = 600 // large enough that each feature is a sharp square
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	for n := 0; n < side*side && len(a.Order) > 0; n++ {
		x, y := n%side, n/side
		likeness := (1 + a.Similarity[a.Order[y*len(a.Order)/side]][a.Order[x*len(a.Order)/side]]) / 2
		level := uint8(215 * min(likeness*likeness, 1))
		picture.SetRGBA(x, y, color.RGBA{level, level, level, 255})
	}
	return picture
}

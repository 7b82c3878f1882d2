package panels

import (
	"cmp"
	"image"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/explore"
	"voxroom/viewer"
)

// Sizes in points. Split nodes are only headings, and take less room than tips.
const (
	tipHeight   = 58
	splitHeight = 26
	maxIndent   = 12
	indentRoom  = 36
)

func (u *UI) drawTree(r *viewer.Reading, s *viewer.Structures) {
	if imgui.BeginChildStrV("nodes", xy(0, -2*imgui.FrameHeightWithSpacing()-u.px(4)), 0, 0) {
		rows, deepest := r.TreeRows(), 1
		for _, row := range rows {
			deepest = max(deepest, s.Atlas.Nodes[row.ID].Depth)
		}
		imgui.PushStyleVarVec2(imgui.StyleVarItemSpacing, xy(0, 0))
		// A click changes the rows, so it waits until they are drawn.
		var clicked func()
		for _, row := range rows {
			imgui.PushIDInt(int32(row.ID))
			if act := u.drawNode(s, row, u.px(min(maxIndent, indentRoom/float32(deepest))*float32(s.Atlas.Nodes[row.ID].Depth))); act != nil {
				clicked = act
			}
			imgui.PopID()
		}
		imgui.PopStyleVar()
		if clicked != nil {
			clicked()
		}
	}
	imgui.EndChild()
	u.drawNodeTools(s)
}

// drawNode draws one row, and returns what a click on it asks for, or nil.
func (u *UI) drawNode(s *viewer.Structures, row viewer.TreeRow, indent float32) (act func()) {
	id := row.ID
	node, split, list := s.Atlas.Nodes[id], s.IsSplit(id), imgui.WindowDrawList()
	at, size := imgui.CursorScreenPos(), xy(imgui.ContentRegionAvail().X, u.px(tipHeight))
	if split {
		size.Y = u.px(splitHeight)
	}
	if id == s.Current() {
		list.AddRectFilledV(at, at.Add(size), chosen.packed(), u.px(4), 0)
	} else if imgui.IsWindowHovered() && imgui.IsMouseHoveringRect(at, at.Add(size)) {
		list.AddRectFilledV(at, at.Add(size), raised.packed(), u.px(4), 0)
	}
	left, boxWidth := at.X+indent+u.px(22), u.px(28)
	part := func(name string, width float32, tip string, action func(explore.NodeID)) {
		if imgui.InvisibleButton(name, xy(max(width, 1), size.Y)) {
			act = func() { action(id) }
		}
		u.tip(tip)
	}
	splitTip := "Split into two parts"
	if split {
		splitTip = "Join the parts"
	} else if len(node.Children) == 0 {
		splitTip = "This cannot be split further"
	}
	part("split", left-at.X, splitTip, s.ToggleSplit)
	imgui.SameLine()
	part("isolate", at.X+size.X-left-boxWidth, "Show only this", s.Isolate)
	imgui.SameLine()
	part("toggle", boxWidth, "Show or hide", s.Toggle)
	if id == s.Current() && u.structures.revealed != id {
		u.structures.revealed = id
		if !imgui.IsItemVisible() {
			imgui.SetScrollHereY()
		}
	}
	if !imgui.IsItemVisible() {
		return act
	}

	if len(node.Children) > 0 {
		u.chevron(xy(left-u.px(11), at.Y+size.Y/2), split, muted)
	}
	visibility, tone, right := s.Visibility(id), colourOf(s.Colour(id)), at.X+size.X-boxWidth
	if split {
		tone = muted
		u.write(pen{smallSize, muted}, xy(left, at.Y+u.px(6)), alignLeft, right-left, row.Name)
	} else {
		corner, side := xy(left, at.Y+u.px(3)), size.Y-u.px(6)
		drawPicture(u.icons.get(&s.Atlas.Nodes[id], func() *image.RGBA { return s.Silhouettes.Of(node.Codes) }), corner, xy(side, side), tone)
		left += side + u.px(10)
		title := bright
		if visibility == explore.Hidden {
			title = muted
		}
		u.write(pen{textSize, title}, xy(left, at.Y+u.px(12)), alignLeft, right-left, row.Name)
		u.write(pen{smallSize, muted}, xy(left, at.Y+u.px(32)), alignLeft, right-left, row.Measures)
	}
	u.drawBox(xy(right+boxWidth/2, at.Y+size.Y/2), visibility, tone)
	return act
}

// drawBox draws a tick box in a structure's colour.
func (u *UI) drawBox(centre imgui.Vec2, visibility explore.Visibility, tone colour) {
	list, half := imgui.WindowDrawList(), xy(u.px(8), u.px(8))
	if visibility != explore.Shown {
		list.AddRectV(centre.Sub(half), centre.Add(half), faint.packed(), u.px(3), 0, u.px(1))
		if visibility == explore.PartlyShown {
			list.AddRectFilled(centre.Sub(xy(u.px(4), u.px(1))), centre.Add(xy(u.px(4), u.px(1))), tone.packed())
		}
		return
	}
	list.AddRectFilledV(centre.Sub(half), centre.Add(half), tone.packed(), u.px(3), 0)
	for _, p := range [3]imgui.Vec2{xy(-4.5, 0), xy(-1.5, 3.5), xy(4.5, -3.5)} {
		list.PathLineTo(centre.Add(p.Mul(u.scale)))
	}
	list.PathStrokeV(panel.packed(), 0, u.px(2))
}

func (u *UI) drawNodeTools(s *viewer.Structures) {
	id, width := s.Current(), shareOfRow(3)
	imgui.BeginDisabledV(id == explore.None || id == explore.Root)
	if u.sizedButton("Widen", width, false, "Show this structure with its nearest relative (W)") {
		s.Widen()
	}
	imgui.EndDisabled()
	imgui.SameLine()
	imgui.BeginDisabledV(id == explore.None || len(s.Atlas.Nodes[id].Children) == 0)
	if u.sizedButton("Narrow", width, false, "Keep the part with the voxel you clicked, or else the larger part (N)") {
		s.Narrow()
	}
	imgui.EndDisabled()
	imgui.SameLine()
	if u.sizedButton("As opened", width, false, "Go back to the structures shown on opening") {
		s.Reset()
	}
	if id = s.Current(); id == explore.None || s.IsSplit(id) || len(s.Atlas.Nodes[id].Codes) == 0 {
		u.paragraph(pen{smallSize, muted}, "Click a structure to see it alone, tick it to add it, or open its arrow to split it.")
		return
	}
	layer, table := explore.Layer{Colour: s.Colour(id), Opacity: cmp.Or(s.Look(id).Opacity, 1)}, s.Table()
	if n := table.LayerOf[s.Atlas.Nodes[id].Codes[0]]; n > 0 {
		layer = table.Layers[n-1]
	}
	if look, changed := u.editLook(s.Look(id), layer); changed {
		s.SetLook(id, look)
	}
}

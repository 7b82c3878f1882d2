package panels

import (
	"cmp"
	"fmt"
	"math"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/explore"
	"voxroom/internal/explore/quantify"
	"voxroom/internal/structure"
	"voxroom/viewer"
)

const keptHeight = 30 // of a row, in points

// keptPanel holds what is being typed into the list of stored structures.
type keptPanel struct {
	of       *viewer.KeptList
	revealed *viewer.Kept // last scrolled into view
	naming   *viewer.Kept
	name     string
	renamed  bool // since the field was entered
	spacing  string
	misread  error // why the spacing was not taken
	dialog   dialog
}

// drawKept lists the stored structures, under the tools that correct them.
func (u *UI) drawKept(r *viewer.Reading) {
	l := r.Kept
	u.drawCorrections(r)
	u.drawSpacing(r)
	if l.Trouble != nil {
		u.paragraph(pen{smallSize, failure}, "The kept structures could not be loaded: "+l.Trouble.Error())
	}
	if imgui.BeginChildStrV("kept", xy(0, -u.exchangeHeight(l)), 0, 0) {
		u.drawKeptRows(r, l.All())
		if len(l.All()) == 0 {
			u.paragraph(pen{smallSize, muted}, "Nothing is kept yet. Find a structure above and keep it, or paint one with the brush.")
		}
		if u.button("New", false, "Add an empty structure, to paint with the brush") {
			l.AddEmpty("brush")
			u.session.Tool = &viewer.Brush{}
		}
		if k := l.Selected(); k != nil {
			u.drawDetails(r, k)
		}
	}
	imgui.EndChild()
	u.drawExchange(r)
}

// drawKeptRows lists structures. No row moves when another is chosen, or a double click could land on a button.
func (u *UI) drawKeptRows(r *viewer.Reading, all []*viewer.Kept) {
	const details = 330 // points left for the chosen one's, where there is room
	if len(all) == 0 {
		return
	}
	height := min(u.px(keptHeight)*float32(len(all)), max(u.px(3.5*keptHeight), imgui.ContentRegionAvail().Y-u.px(details)))
	imgui.PushStyleVarVec2(imgui.StyleVarItemSpacing, xy(0, 0))
	if imgui.BeginChildStrV("rows", xy(0, height), 0, 0) {
		for n, k := range all {
			imgui.PushIDInt(int32(n))
			u.drawKeptRow(r, k)
			imgui.PopID()
		}
	}
	imgui.PopStyleVar()
	imgui.EndChild()
}

func (u *UI) drawKeptRow(r *viewer.Reading, k *viewer.Kept) {
	l, list := r.Kept, imgui.WindowDrawList()
	at, size, boxWidth := imgui.CursorScreenPos(), xy(imgui.ContentRegionAvail().X, u.px(keptHeight)), u.px(28)
	if k == l.Selected() {
		list.AddRectFilledV(at, at.Add(size), chosen.packed(), u.px(4), 0)
	} else if imgui.IsWindowHovered() && imgui.IsMouseHoveringRect(at, at.Add(size)) {
		list.AddRectFilledV(at, at.Add(size), raised.packed(), u.px(4), 0)
	}
	if imgui.InvisibleButton("select", xy(size.X-boxWidth, size.Y)) {
		l.Select(k)
	}
	if imgui.IsItemHovered() && imgui.IsMouseDoubleClicked(imgui.MouseButtonLeft) {
		l.GoTo(k.Mask)
	}
	u.tip(l.Label(k), "Click to work on it; double-click to go to it")
	if k == l.Selected() && u.kept.revealed != k {
		if u.kept.revealed = k; !imgui.IsItemVisible() {
			imgui.SetScrollHereYV(0)
		}
	}
	imgui.SameLineV(0, 0)
	if imgui.InvisibleButton("toggle", xy(boxWidth, size.Y)) {
		l.SetHidden(k, !k.Hidden)
	}
	u.tip("Show or hide")

	title, visibility, note, text := bright, explore.Shown, pen{smallSize, muted}, "…"
	if k.Hidden {
		title, visibility = muted, explore.Hidden
	}
	if whole, _, ok := l.Figures(k); ok && whole.Voxels == 0 {
		text = "empty"
	} else if ok {
		text = quantify.Bulk(whole.Volume, r.Scan.Geometry.Known)
	}
	if k.Review {
		note.colour, text = caution, viewer.Dotted("review", text)
	} else if l.IsCopy(k) {
		note.colour, text = caution, viewer.Dotted("copy", text)
	}
	right := at.X + size.X - boxWidth - u.px(2)
	u.write(pen{textSize, title}, at.Add(xy(u.px(8), u.px(7))), alignLeft, right-at.X-u.measure(note, text)-u.px(16), l.Label(k))
	u.write(note, xy(right, at.Y+u.px(8)), alignRight, size.X, text)
	u.drawBox(xy(at.X+size.X-boxWidth/2, at.Y+size.Y/2), visibility, colourOf(k.Colour))
}

func (u *UI) drawDetails(r *viewer.Reading, k *viewer.Kept) {
	l := r.Kept
	imgui.Separator()
	if k.Review {
		u.paragraph(pen{smallSize, caution}, "It was drawn on other images, or imported on trust. Check it on these.")
		if u.sizedButton("I have checked it", shareOfRow(1), true, "Take the review flag off") {
			l.Change(k, func(c *viewer.Content) { c.Review = false })
		}
	}
	if l.IsCopy(k) {
		u.paragraph(pen{smallSize, caution}, "It was changed in two places at once, so both are kept. Delete the one that you do not need.")
	}
	u.editName(l, k)
	if look, changed := u.editLook(k.Look, k.Layer); changed {
		l.Change(k, func(c *viewer.Content) { c.Look = look })
	}
	u.drawFiguresOf(r, k)
	if s := k.Stored; s.Author != "" && !u.session.HideIdentity {
		changed := ""
		if s.Editor != s.Author {
			changed = "changed by " + s.Editor
		}
		u.paragraph(pen{smallSize, muted}, viewer.Dotted("By "+s.Author, s.Method, changed, s.Saved.Local().Format("2006-01-02 15:04")))
	}
	width := shareOfRow(3)
	if u.sizedButton("Outline", width, k.Outline, "Draw only this structure's outline on the slices") {
		l.Change(k, func(c *viewer.Content) { c.Outline = !c.Outline })
	}
	imgui.SameLine()
	imgui.BeginDisabledV(!l.Ready())
	if u.sizedButton("Refine", width, false, "Turn it into strokes, and improve it with more. Rub out those around it where it should grow.") {
		l.Refine(k)
	}
	imgui.EndDisabled()
	imgui.SameLine()
	if u.sizedButton("Delete", width, false, "Delete this structure. Ctrl+Z brings it back.") {
		l.Remove(k)
	}
	if !k.Box.Empty() && u.sizedButton("Remove the box", shareOfRow(1), false, "Bring back what was found outside this structure's box") {
		l.Change(k, func(c *viewer.Content) { c.Draft = c.Boxed(structure.Box{}) })
	}
}

// editName saves a name as it is typed, so that no way of leaving the field can lose it.
func (u *UI) editName(l *viewer.KeptList, k *viewer.Kept) {
	if p := &u.kept; !u.session.HideIdentity {
		imgui.PushIDStr(fmt.Sprintf("%p", k)) // so that what is being typed cannot pass to another structure
		defer imgui.PopID()
		if p.naming != k {
			p.name = k.Name
		}
		imgui.SetNextItemWidth(imgui.ContentRegionAvail().X)
		typed := imgui.InputTextWithHint("##name", "Name", &p.name, imgui.InputTextFlagsAutoSelectAll, nil)
		if u.tip("Name"); typed {
			l.Rename(k, p.name, p.naming == k && p.renamed)
		}
		if p.renamed = p.renamed || typed; imgui.IsItemActive() {
			p.naming = k
		} else {
			p.naming, p.renamed = nil, false
		}
	}
}

// drawFiguresOf gives a structure's figures in all, and those of its largest objects.
func (u *UI) drawFiguresOf(r *viewer.Reading, k *viewer.Kept) {
	whole, objects, fresh := r.Kept.Figures(k)
	if whole.Voxels == 0 {
		return
	}
	known, width, height := r.Scan.Geometry.Known, imgui.ContentRegionAvail().X, u.px(18)
	line := func(tone colour, cells ...string) {
		at := imgui.CursorScreenPos()
		imgui.Dummy(xy(width, height))
		ends := [...]float32{0, 0.13, 0.41, 0.58, 0.73, 1}
		for n, cell := range cells {
			u.write(pen{smallSize, tone}, xy(at.X+ends[n+1]*width, at.Y+u.px(2)), alignRight, (ends[n+1]-ends[n])*width, cell)
		}
	}
	figures := func(tone colour, name string, f quantify.Figures) {
		if !fresh {
			tone = faint
		}
		number := func(value float64) string {
			if math.IsNaN(value) {
				return "–"
			}
			return quantify.Number(value)
		}
		line(tone, name, quantify.Bulk(f.Volume, known), number(f.Mean), number(f.SD), quantify.Length(f.Diameter, known))
	}
	imgui.PushStyleVarVec2(imgui.StyleVarItemSpacing, xy(0, 0))
	line(muted, "", "Volume", cmp.Or(r.Unit(), "Mean"), "SD", "Longest")
	u.tip("The volume, the mean value and its standard deviation, and the longest diameter")
	figures(bright, "All", whole)
	if len(objects) > 1 {
		const inSight = 5
		if imgui.BeginChildStrV("objects", xy(0, height*min(float32(len(objects)), inSight+0.5)), 0, imgui.WindowFlagsNoScrollbar) {
			first := min(int(imgui.ScrollY()/height), len(objects)-1)
			end := min(first+inSight+2, len(objects))
			imgui.Dummy(xy(0, height*float32(first)))
			for n := first; n < end; n++ {
				figures(plain, fmt.Sprint(n+1), objects[n])
				if u.tip(fmt.Sprintf("Connected object %d of %d. Click to go to it.", n+1, len(objects))); imgui.IsItemClicked() && fresh {
					r.Kept.GoTo(k.Mask.Objects()[n])
				}
			}
			imgui.Dummy(xy(0, height*float32(len(objects)-end)))
		}
		imgui.EndChild()
	}
	imgui.PopStyleVar()
	imgui.Dummy(xy(0, 0))
}

// drawSpacing asks for the size of a voxel where the files do not give it.
func (u *UI) drawSpacing(r *viewer.Reading) {
	entered, p := r.EnteredSpacing(), &u.kept
	if r.Scan.Geometry.Scaled && entered == "" {
		return
	}
	imgui.SetNextItemWidth(imgui.ContentRegionAvail().X - u.px(62))
	done := imgui.InputTextWithHint("##spacing", cmp.Or(entered, "Voxel size, such as 5 nm"), &p.spacing, imgui.InputTextFlagsEnterReturnsTrue, nil)
	u.tip("The files do not give the size of a voxel. Enter one number or three, as in 1 x 1 x 3 mm.")
	imgui.SameLine()
	if u.sizedButton("Set", imgui.ContentRegionAvail().X, false, "Use this voxel size for all lengths and volumes of the series") || done {
		p.misread = r.EnterSpacing(p.spacing)
	}
	if p.misread != nil {
		u.paragraph(pen{smallSize, failure}, p.misread.Error())
	}
}

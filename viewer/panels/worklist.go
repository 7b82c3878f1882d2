package panels

import (
	"cmp"
	"image"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/api"
	"voxroom/viewer"
)

// lineHeights are in points.
var lineHeights = [...]float32{viewer.PatientLine: 50, viewer.NameLine: 34, viewer.StudyLine: 22, viewer.SeriesLine: 64}

var orderNames = [...]string{viewer.ByArrival: "Newest", viewer.ByStudyDate: "Date", viewer.ByName: "Name"}

type worklistPanel struct {
	search   string
	order    viewer.Order
	revealed string // the series last scrolled into view
}

func (u *UI) drawWorklist(at image.Rectangle) {
	w := &u.worklist
	u.region("worklist", at, xy(0, 0), func() {
		imgui.SetCursorPos(xy(u.px(gutter), u.px(2)))
		imgui.SetNextItemWidth(float32(at.Dx()) - u.px(2*gutter+96))
		flags := imgui.InputTextFlagsEscapeClearsAll
		if u.session.HideIdentity {
			flags |= imgui.InputTextFlagsPassword
		}
		imgui.InputTextWithHint("##search", "Search", &w.search, flags, nil)
		u.tip("Search names, IDs, dates, accession numbers, descriptions and types")
		imgui.SameLine()
		u.menu("order", orderNames[w.order], "Sort the patients", func() {
			for order, name := range []string{"Newest arrival first", "Latest study first", "By name"} {
				if imgui.MenuItemBoolV(name, "", w.order == viewer.Order(order), true) {
					w.order = viewer.Order(order)
				}
			}
		})
		u.session.Worklist.Arrange(w.search, w.order)
		if imgui.BeginChildStr("lines") {
			u.drawLines()
		}
		imgui.EndChild()
	})
}

// drawLines draws only the lines in sight.
func (u *UI) drawLines() {
	list := &u.session.Worklist
	lines := list.Lines()
	if len(lines) == 0 {
		var text string // without the daemon, nothing is known
		if list.Len() > 0 {
			text = "Nothing matches the search"
		} else if u.session.Offline == nil && !u.session.Connecting() {
			text = "No scans yet"
		}
		imgui.SetCursorPos(xy(u.px(gutter), u.px(gutter)))
		u.paragraph(pen{textSize, muted}, text)
		imgui.Dummy(xy(0, 0))
		return
	}
	var heights [len(lineHeights)]float32
	for level, points := range lineHeights {
		heights[level] = u.px(points)
	}
	top, sight, width := imgui.ScrollY(), imgui.WindowHeight(), imgui.ContentRegionAvail().X
	open, y := u.session.OpenID(), float32(0)
	for _, line := range lines {
		height := heights[line.Level]
		if line.Level == viewer.SeriesLine && line.ID == open && u.worklist.revealed != open {
			u.worklist.revealed = open
			if y < top || y+height > top+sight {
				imgui.SetScrollYFloat(y - sight/2)
				u.unfinished = true
			}
		}
		if y+height > top && y < top+sight {
			imgui.SetCursorPos(xy(0, y))
			u.drawLine(line, xy(width, height))
		}
		y += height
	}
	imgui.SetCursorPos(xy(0, y))
	imgui.Dummy(xy(0, 0))
}

func (u *UI) drawLine(line viewer.Line, size imgui.Vec2) {
	row := u.session.Worklist.Row(line.ID)
	names, at := u.session.Names(row), imgui.CursorScreenPos()
	left, room := at.X+u.px(gutter), size.X-2*u.px(gutter)
	switch line.Level {
	case viewer.PatientLine, viewer.NameLine:
		imgui.WindowDrawList().AddRectFilled(xy(left, at.Y+u.px(5)), xy(left+room, at.Y+u.px(6)), rule.packed())
		u.write(pen{textSize, bright}, xy(left, at.Y+u.px(14)), alignLeft, room, names.Patient)
		u.write(pen{smallSize, muted}, xy(left, at.Y+u.px(33)), alignLeft, room, viewer.Dotted(names.Record, names.Born))
	case viewer.StudyLine:
		u.write(pen{smallSize, plain}, xy(left, at.Y+u.px(4)), alignLeft, room, cmp.Or(viewer.Dotted(names.Date, names.Study), "Study"))
	case viewer.SeriesLine:
		u.drawSeries(row, names, size)
	}
}

func (u *UI) drawSeries(row api.Series, names viewer.Names, size imgui.Vec2) {
	at, list := imgui.CursorScreenPos(), imgui.WindowDrawList()
	// The ID ties a press to its series, so a list that moves before the release opens no other.
	if imgui.InvisibleButton("series "+row.ID, size) {
		u.session.Open(row.ID)
	}
	if row.ID == u.session.OpenID() {
		list.AddRectFilled(at, at.Add(size), chosen.packed())
	} else if imgui.IsItemHovered() {
		list.AddRectFilled(at, at.Add(size), raised.packed())
	}
	status := u.session.Status(row)
	if imgui.IsItemHovered() {
		u.tip(append([]string{names.Series, viewer.Facts(row), status, names.Source}, names.Warnings...)...)
	}

	corner, side := at.Add(xy(u.px(gutter), u.px(5))), size.Y-u.px(10)
	ground := raised
	if row.Viewable {
		ground = black
	}
	list.AddRectFilled(corner, corner.Add(xy(side, side)), ground.packed())
	if thumbnail := u.session.Thumbnail(row); thumbnail != nil {
		drawPicture(u.icons.get(thumbnail, func() *image.RGBA { return thumbnail }), corner, xy(side, side), white)
	}
	left := corner.X + side + u.px(10)
	room := at.X + size.X - left - u.px(gutter)
	title, tone := plain, muted
	switch {
	case row.State == api.Failed:
		tone = failure
	case row.State == api.Skipped, row.State == api.Evicted:
		title = muted
	case row.State != api.Ready:
		tone = accent
	case len(names.Warnings) > 0:
		tone = caution
	}
	u.write(pen{textSize, title}, xy(left, at.Y+u.px(7)), alignLeft, room, names.Series)
	y := at.Y + u.px(26)
	if facts := viewer.Facts(row); facts != "" {
		u.write(pen{smallSize, muted}, xy(left, y), alignLeft, room, facts)
		y += u.px(16)
	}
	u.write(pen{smallSize, tone}, xy(left, y), alignLeft, room, status)
	if row.State == api.Analysing {
		u.progress(xy(left, at.Y+u.px(58)), room, row.Progress)
	}
}

package panels

import (
	"image"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
	"voxroom/viewer/render"
	"voxroom/viewer/slice"
)

// panes holds what the four views keep from frame to frame.
type panes struct {
	painters  [viewer.MaxCompared]slice.Painter
	pictures  [viewer.MaxCompared]*render.Picture
	raycaster *render.Raycaster
	drag      drag
	under     viewer.Tile // has the mouse
}

func (p *panes) forget() {
	clear(p.painters[:])
	p.drag, p.under = drag{}, viewer.Tile{}
	p.raycaster.Forget()
}

func (u *UI) drawPanes(at image.Rectangle) {
	u.region("panes", at, xy(0, 0), func() {
		r := u.shown()
		if r == nil {
			u.screen.Blacken(at)
			title, detail := u.vacancy()
			u.notice(at, title, detail)
			return
		}
		tiles := r.Tiles()
		places := tiling(at, len(tiles), int(u.px(2)))
		if places[0].Empty() {
			return
		}
		// Input first: a change in one pane shows in the others in the same frame.
		u.panes.under = viewer.Tile{}
		for n, tile := range tiles {
			if tile.Scan != nil {
				u.handleMouse(tile, places[n])
			}
		}
		for n, tile := range tiles {
			imgui.PushClipRect(vec(places[n].Min), vec(places[n].Max), true)
			u.drawTile(n, tile, places[n])
			if len(tiles) > 1 && tile.Reading == r.Focused() && tile.Pane == tile.ActivePane() {
				imgui.WindowDrawList().AddRectV(vec(places[n].Min), vec(places[n].Max), accent.faded(0.55), 0, 0, u.px(1))
			}
			imgui.PopClipRect()
		}
	})
}

// tiling shares a rectangle among so many tiles, in one row or, from four on, in two.
func tiling(at image.Rectangle, count, gap int) (places []image.Rectangle) {
	rows := min(2, 1+count/4)
	columns := (count + rows - 1) / rows
	step := image.Pt((at.Dx()+gap)/columns, (at.Dy()+gap)/rows)
	for n := range count {
		corner := at.Min.Add(image.Pt(n%columns*step.X, n/columns*step.Y))
		places = append(places, image.Rectangle{Min: corner, Max: corner.Add(step).Sub(image.Pt(gap, gap))})
	}
	return places
}

// absence says why a series has no image yet.
func absence(r *viewer.Reading) (title, detail string) {
	switch {
	case r.Withdrawn:
		return "This series is no longer in the worklist", ""
	case r.Trouble != nil:
		return "This series could not be loaded", r.Trouble.Error()
	}
	return "", "Loading…"
}

// vacancy says why there is no image.
func (u *UI) vacancy() (title, detail string) {
	s := u.session
	switch {
	case s.Offline != nil:
		return "Waiting for the voxroom daemon", s.Offline.Error()
	case s.Connecting():
		return "Connecting…", ""
	case s.Reading != nil:
		return absence(s.Reading)
	case s.Importing() != "":
		return s.Importing(), ""
	case s.Obstacle() != nil:
		return "Nothing to show", s.Obstacle().Error()
	case s.Awaiting():
		return "This series is still arriving", "It will open when its images are in."
	}
	return "No scan is open", "Drop DICOM, NIfTI or HDF5 files on this window, or copy them into the watched folder."
}

// notice writes in the middle of a rectangle.
func (u *UI) notice(at image.Rectangle, title, detail string) {
	middle, room := vec(at.Min.Add(at.Max).Div(2)), float32(at.Dx())-2*u.px(gutter)
	u.write(pen{titleSize, plain}, middle.Sub(xy(0, u.px(26))), alignCentre, room, title)
	p := pen{textSize, muted}
	width := min(room, u.px(620), u.measure(p, detail)+u.px(2))
	imgui.SetCursorScreenPos(middle.Add(xy(-width/2, u.px(6))))
	u.wrapped(p, width, detail)
	imgui.Dummy(xy(0, 0))
}

// drawTile draws the n-th tile.
func (u *UI) drawTile(n int, tile viewer.Tile, at image.Rectangle) {
	r, p := tile.Reading, &u.panes
	if r.Scan == nil {
		u.screen.Blacken(at)
		title, detail := absence(r)
		u.notice(at, title, detail)
		return
	}
	plane := r.Plane(tile.Pane, at.Dx(), at.Dy())
	if tile.Pane == viewer.Solid {
		u.drawSolid(r, plane, at)
	} else {
		if p.pictures[n] == nil {
			p.pictures[n] = render.NewPicture()
		}
		if picture, changed := p.painters[n].Paint(r.Picture(plane, int(u.px(1)))); changed {
			p.pictures[n].Load(picture)
		}
		u.screen.Show(p.pictures[n], at)
		if !r.Flat() && !u.hideCrosshair {
			u.drawCrosshair(r, plane, at)
		}
	}
	pointer := u.pointer(tile, at)
	u.drawFigures(pointer.MeasurementFigures(), at)
	if tool := u.session.Tool; tool != nil {
		u.drawFigures(tool.Figures(pointer), at)
	}
	u.drawCaptions(pointer, at)
}

func (u *UI) drawSolid(r *viewer.Reading, plane slice.Plane, at image.Rectangle) {
	var picture *render.Picture
	var again bool
	var err error
	if scene := r.Scene(plane); scene.Grey != nil {
		picture, again, err = u.panes.raycaster.Draw(scene, u.pace())
	}
	switch u.unfinished = u.unfinished || again; { // a drag ends with an event, which brings the next frame
	case err != nil:
		u.screen.Blacken(at)
		u.notice(at, "No 3D view", err.Error())
	case picture == nil:
		u.screen.Blacken(at)
		u.notice(at, "", "Preparing the 3D view…")
	default:
		u.screen.Show(picture, at)
	}
}

func (u *UI) pace() render.Pace {
	switch {
	case u.Thorough:
		return render.Whole
	case u.panes.drag.moved && u.panes.drag.pane != viewer.Solid:
		return render.Elsewhere
	case u.panes.drag.moved, imgui.IsAnyItemActive() && imgui.IsMouseDragging(imgui.MouseButtonLeft):
		return render.Moving
	}
	return render.Resting
}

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
	painters  [len(viewer.SlicePanes)]slice.Painter
	pictures  [len(viewer.SlicePanes)]*render.Picture
	raycaster *render.Raycaster // made when first needed, as its shaders take a while
	noSolid   error             // why there is no raycaster
	drag      drag
}

func (p *panes) forget() {
	clear(p.painters[:])
	p.drag = drag{}
	if p.raycaster != nil {
		p.raycaster.Forget()
	}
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
		shown, gap := r.Panes(), int(u.px(2))
		places := []image.Rectangle{at}
		if len(shown) > 1 {
			size := at.Size().Sub(image.Pt(gap, gap)).Div(2)
			places = nil
			for n := range shown {
				corner := at.Min.Add(image.Pt(n%2*(size.X+gap), n/2*(size.Y+gap)))
				places = append(places, image.Rectangle{Min: corner, Max: corner.Add(size)})
			}
		}
		if places[0].Dx() < 1 || places[0].Dy() < 1 {
			return
		}
		// Input first: a change in one pane shows in the others in the same frame.
		for n, pane := range shown {
			u.handleMouse(r, pane, places[n])
		}
		for n, pane := range shown {
			imgui.PushClipRect(vec(places[n].Min), vec(places[n].Max), true)
			u.drawPane(r, pane, places[n])
			imgui.PopClipRect()
		}
	})
}

// vacancy says why there is no image.
func (u *UI) vacancy() (title, detail string) {
	s := u.session
	switch {
	case s.Offline != nil:
		return "Waiting for the voxroom daemon", s.Offline.Error()
	case s.Connecting():
		return "Connecting…", ""
	case s.Reading != nil && s.Reading.Withdrawn:
		return "This series is no longer in the worklist", ""
	case s.Reading != nil && s.Reading.Trouble != nil:
		return "This series could not be loaded", s.Reading.Trouble.Error()
	case s.Reading != nil:
		return "", ""
	case s.Obstacle() != nil:
		return "Nothing to show", s.Obstacle().Error()
	case s.OpenID() != "":
		return "This series is still arriving", "It will open when its images are in."
	}
	return "No scan is open", "Copy DICOM, NIfTI or HDF5 files into the watched folder. The first scan opens by itself."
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

func (u *UI) drawPane(r *viewer.Reading, pane viewer.Pane, at image.Rectangle) {
	plane := r.Plane(pane, at.Dx(), at.Dy())
	if pane == viewer.Solid {
		u.drawSolid(r, plane, at)
	} else {
		if u.panes.pictures[pane] == nil {
			u.panes.pictures[pane] = render.NewPicture()
		}
		if picture, changed := u.panes.painters[pane].Paint(r.Picture(plane, int(u.px(1)))); changed {
			u.panes.pictures[pane].Load(picture)
		}
		u.screen.Show(u.panes.pictures[pane], at)
		if !r.Flat() && !u.hideCrosshair {
			u.drawCrosshair(r, plane, at)
		}
	}
	u.drawCaptions(r, pane, plane, at)
	if pane == r.Active && len(r.Panes()) > 1 {
		imgui.WindowDrawList().AddRectV(vec(at.Min), vec(at.Max), accent.faded(0.55), 0, 0, u.px(1))
	}
}

func (u *UI) drawSolid(r *viewer.Reading, plane slice.Plane, at image.Rectangle) {
	p, scene := &u.panes, r.Scene(plane)
	if scene.Grey == nil {
		u.screen.Blacken(at)
		u.notice(at, "", "Preparing the 3D view…")
		return
	}
	if p.raycaster == nil {
		p.raycaster, p.noSolid = render.NewRaycaster()
	}
	err := p.noSolid
	if err == nil {
		var picture *render.Picture
		var finished bool
		pace := u.pace()
		if picture, finished, err = p.raycaster.Draw(scene, pace); err == nil {
			u.screen.Show(picture, at)
			// A drag ends with an event, which brings the next frame.
			u.unfinished = u.unfinished || !finished && pace == render.Resting
			return
		}
	}
	u.screen.Blacken(at)
	u.notice(at, "No 3D view", err.Error())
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

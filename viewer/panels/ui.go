// Package panels is the viewer's window, made with Dear ImGui: it draws a [viewer.Session] and
// turns the mouse and keys into changes to it.
package panels

import (
	"errors"
	"image"

	"github.com/AllenDang/cimgui-go/imgui"
	"github.com/AllenDang/cimgui-go/impl/opengl3"

	"voxroom/viewer"
	"voxroom/viewer/lettering"
	"voxroom/viewer/render"
)

// UI is the whole window. There can be only one.
type UI struct {
	// Thorough draws the 3D view whole in one frame, however long that takes.
	Thorough bool
	// Leaving means that the window is to close once all edits are saved, and Abandoned that it is to close at once.
	Leaving, Abandoned bool

	session *viewer.Session
	scale   float32
	font    *imgui.Font
	setter  *lettering.Setter
	icons   icons
	screen  render.Screen

	reading    *viewer.Reading // the one that the fields below belong to
	panes      panes
	structures structuresPanel
	kept       keptPanel

	worklist      worklistPanel
	exchange      exchangeChoices
	hideSides     bool
	hideCrosshair bool
	keys          []string // pressed since the last frame
	helpWanted    bool
	unfinished    bool
}

// New sets ImGui up in the current GL context. Scale is pixels to the point.
func New(session *viewer.Session, scale float32) (*UI, error) {
	imgui.CreateContext()
	io := imgui.CurrentIO()
	io.SetIniFilename("")
	io.SetConfigInputTextCursorBlink(false) // blinking would need frames while idle
	io.SetMouseDoubleClickTime(0.4)         // as desktops have it
	applyTheme(scale)
	if !opengl3.InitV("#version 330 core") {
		return nil, errors.New("OpenGL could not be set up for the panels")
	}
	setter, err := lettering.New()
	return &UI{session: session, scale: scale, font: loadFont(), setter: setter, panes: panes{raycaster: render.NewRaycaster()}}, err
}

// Frame draws the window, and reports whether it needs another frame even with no input.
func (u *UI) Frame(screen render.Screen) (again bool) {
	u.screen = screen
	u.session.Update()
	u.icons.nextFrame()
	background := panel.vec(1)
	screen.Clear(background.X, background.Y, background.Z)
	opengl3.NewFrame()
	imgui.CurrentIO().SetDisplaySize(vec(screen.Size))
	// ImGui holds events back so that each frame sees at most one change of a button, and what a
	// click changes may show only in the frame after.
	u.unfinished = imgui.CurrentContext().InputEventsQueue().Size > 0
	imgui.NewFrame()

	// All that can open another series comes first, so that the rest draws one patient.
	at := u.layout()
	u.handleKeys()
	if !at.worklist.Empty() {
		u.drawWorklist(at.worklist)
	}
	u.follow(u.session.Reading)
	u.drawStatus(at.status)
	u.drawToolbar(at.toolbar)
	if !at.structures.Empty() {
		u.drawStructures(at.structures)
	}
	u.drawPanes(at.panes)
	u.drawDialog(at.panes)
	u.drawNotices(at.panes)
	u.drawHelp()

	imgui.Render()
	screen.Bind()
	opengl3.RenderDrawData(imgui.CurrentDrawData())
	return u.unfinished
}

// Preparing reports whether the 3D view is still working out the surfaces of its structures.
func (u *UI) Preparing() bool { return u.panes.raycaster.Preparing() }

// follow lets go of all that belonged to the series before.
func (u *UI) follow(r *viewer.Reading) {
	if r != u.reading {
		u.reading = r
		u.panes.forget()
	}
	var structures *viewer.Structures
	if r == nil {
		u.kept = keptPanel{}
	} else {
		if structures = r.Structures(); u.kept.of != r.Kept {
			u.kept = keptPanel{of: r.Kept}
		}
		const left = imgui.MouseButtonLeft
		if imgui.IsMouseClickedBool(left) { // the last drag may have ended only a frame ago
			r.History.Hold(false)
		}
		r.History.Hold(imgui.IsMouseDown(left) || imgui.IsMouseReleased(left))
	}
	u.structures.follow(structures)
}

// shown returns the open series once it has a picture, or nil.
func (u *UI) shown() *viewer.Reading {
	if r := u.session.Reading; r != nil && r.Scan != nil {
		return r
	}
	return nil
}

type layout struct{ toolbar, worklist, panes, structures, status image.Rectangle }

func (u *UI) layout() layout {
	size := u.screen.Size
	top, bottom := int(u.px(toolbarHeight)), size.Y-int(u.px(statusHeight))
	left, right := int(u.px(worklistWidth)), size.X-int(u.px(structuresWidth))
	if u.hideSides && u.shown() != nil {
		left, right = 0, size.X
	}
	return layout{
		toolbar:    image.Rect(0, 0, size.X, top),
		worklist:   image.Rect(0, top, left, bottom),
		panes:      image.Rect(left, top, right, bottom),
		structures: image.Rect(right, top, size.X, bottom),
		status:     image.Rect(0, bottom, size.X, size.Y),
	}
}

func (u *UI) drawStatus(at image.Rectangle) {
	u.region("status", at, xy(0, 0), func() {
		const notice = "Not a certified medical device"
		y, quiet := float32(at.Min.Y)+u.px(6), pen{smallSize, muted}
		room := float32(at.Dx()) - u.measure(quiet, notice) - 3*u.px(gutter)
		u.write(quiet, xy(float32(at.Max.X)-u.px(gutter), y), alignRight, float32(at.Dx()), notice)
		p, text := u.statusLine()
		u.write(p, xy(u.px(gutter), y), alignLeft, room, text)
	})
}

func (u *UI) statusLine() (pen, string) {
	r := u.shown()
	switch edits, delay := u.session.Unsaved(); {
	case delay != nil:
		return pen{smallSize, caution}, viewer.Plural(edits, "edit") + " waiting to be saved: " + delay.Error()
	case r == nil: // the panes say why
		return pen{smallSize, muted}, ""
	case u.session.Offline != nil:
		return pen{smallSize, caution}, "Reconnecting: " + u.session.Offline.Error()
	case r.Trouble != nil:
		return pen{smallSize, failure}, "Loading has stopped: " + r.Trouble.Error()
	case u.session.Exporting():
		return pen{smallSize, accent}, "Exporting…"
	case u.session.Importing() != "":
		return pen{smallSize, accent}, u.session.Importing()
	case u.session.Tool != nil:
		return pen{smallSize, muted}, viewer.Dotted(u.session.Tool.Hint(), "Escape: put the tool down")
	case r.Active == viewer.Solid:
		return pen{smallSize, muted}, "Drag: turn   ·   Right drag or wheel: zoom   ·   Middle drag: pan   ·   Ctrl+click: show one structure   ·   Double-click: enlarge"
	}
	return pen{smallSize, muted}, "Drag: window   ·   Wheel: slices   ·   Right drag: zoom   ·   Middle drag: pan   ·   Click: crosshair   ·   Ctrl+click: show one structure"
}

package main

import (
	"context"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"time"

	"github.com/AllenDang/cimgui-go/imgui"
	"github.com/go-gl/gl/v3.3-core/gl"

	"voxroom/viewer"
	"voxroom/viewer/panels"
	"voxroom/viewer/render"
)

// window is the viewer, driven through ImGui's input as a user would drive it.
type window struct {
	session  *viewer.Session
	ui       *panels.UI
	screen   render.Screen
	pictures string // the folder for photographs, if they are wanted
}

// newWindow returns a window of 1920×1080 that shows the worklist, with nothing open.
func newWindow(daemon viewer.Daemon, pictures string) *window {
	w := &window{screen: render.NewOffscreen(image.Pt(1920, 1080)), pictures: pictures}
	w.session = viewer.NewSession(context.Background(), daemon, viewer.Options{Open: viewer.Request{Series: "0"}, Limits: render.Limits(), Wake: func() {}})
	w.ui = must(panels.New(w.session, 1))
	w.until(func() bool { return !w.session.Connecting() })
	return w
}

// frame draws the window to the end, and reports whether it asks to be drawn again.
func (w *window) frame() (again bool) {
	defer gl.Finish()
	return w.ui.Frame(w.screen)
}

// until draws frames until a condition holds, and returns how long that took.
func (w *window) until(holds func() bool) time.Duration {
	began := time.Now()
	for done := false; !done; done = holds() {
		w.frame()
	}
	return time.Since(began)
}

func (w *window) settle() time.Duration {
	return w.until(func() bool { return must(w.session.Settled()) })
}

func (w *window) finish() {
	for w.frame() {
		continue
	}
}

// point brings the mouse to a place, and presses the left button there if held.
func (w *window) point(x, y float32, held bool) {
	io := imgui.CurrentIO()
	io.SetDeltaTime(1) // long enough not to make a double click
	w.finish()
	io.SetDeltaTime(1.0 / 60)
	io.AddMousePosEvent(x, y)
	io.AddMouseButtonEvent(0, held)
	w.finish()
}

func (w *window) photograph(name string) {
	if w.pictures == "" {
		return
	}
	w.finish()
	file := must(os.Create(filepath.Join(w.pictures, name+".png")))
	check(errors.Join(png.Encode(file, w.screen.Capture()), file.Close()))
}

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
	news     chan struct{}
	pictures string        // the folder for photographs, if they are wanted
	longest  time.Duration // of the frames since it was last cleared
}

// nothing is a series that has no images, so that no other opens by itself.
const nothing = "0"

// newWindow returns a window of 1920×1080 that shows the worklist, with nothing open.
func newWindow(d *daemon, pictures string) *window {
	w := &window{screen: render.NewOffscreen(image.Pt(1920, 1080)), news: make(chan struct{}, 1), pictures: pictures}
	w.session = viewer.NewSession(context.Background(), d, viewer.Options{
		Open: viewer.Request{Series: nothing}, Limits: render.Limits(), ReadLabels: viewer.LabelsBy(d.voxroom, d.path("socket")),
		Wake: func() {
			select {
			case w.news <- struct{}{}:
			default:
			}
		},
	})
	w.ui = must(panels.New(w.session, 1))
	w.until(func() bool { return !w.session.Connecting() })
	return w
}

// frame draws the window to the end, and reports whether it asks to be drawn again.
func (w *window) frame() (again bool) {
	began := time.Now()
	again = w.ui.Frame(w.screen)
	gl.Finish()
	w.longest = max(w.longest, time.Since(began))
	return again
}

// until draws as the real window does, until all input is taken and a condition holds. It returns how long that took.
func (w *window) until(holds func() bool) time.Duration {
	for began := time.Now(); ; {
		again := w.frame()
		if imgui.CurrentContext().InputEventsQueue().Size == 0 && holds() {
			return time.Since(began)
		} else if again {
			continue
		}
		select {
		case <-w.news:
		case <-time.After(time.Minute):
			w.photograph("stuck")
			check(errors.New("nothing has happened for a minute"))
		}
	}
}

// shown reports whether all work is done, and the 3D view has its first picture of the result.
func (w *window) shown() bool { return must(w.session.Settled()) && !w.ui.Preparing() }

func (w *window) settle() time.Duration { return w.until(w.shown) }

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

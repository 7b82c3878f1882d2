// Package display runs the viewer, in a window or once into an image. Its functions must be called
// on the main thread.
package display

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"sync/atomic"
	"time"
	"unicode"

	imguiglfw "github.com/AllenDang/cimgui-go/impl/glfw"
	"github.com/go-gl/gl/v3.3-core/gl"
	"github.com/go-gl/glfw/v3.3/glfw"

	"voxroom/internal/api"
	"voxroom/viewer"
	"voxroom/viewer/panels"
	"voxroom/viewer/remote"
	"voxroom/viewer/render"
)

// Options says what to show, and how large.
type Options struct {
	Daemon       *api.Client
	Open         viewer.Request // if zero, the latest scan opens
	Import       []string       // files and folders to import, and to open instead
	ReadLabels   viewer.LabelReader
	Remote       string // the address at which a window takes requests
	HideIdentity bool
	Size         image.Point // in pixels; zero for the default
	Scale        float32     // pixels to the point; zero for the default
}

// MinSize is the smallest window, in points.
var MinSize = image.Pt(1200, 640)

const (
	// ImGui takes a few frames to answer a click: press, release, and the layout that follows.
	framesPerEvent = 3
	// tooltipWait is how long after the last event one more frame is drawn, for a tooltip to appear.
	tooltipWait = 400 * time.Millisecond
	// lastWait is how long a viewer that is told to end waits for the daemon to take its edits.
	lastWait = 10 * time.Second
)

func start(ctx context.Context, o Options, wake func()) (*viewer.Session, *panels.UI, error) {
	// The session outlives the context, to save the last edits.
	session := viewer.NewSession(context.WithoutCancel(ctx), o.Daemon, viewer.Options{Open: o.Open, Import: o.Import, ReadLabels: o.ReadLabels, Limits: render.Limits(), Wake: wake})
	session.HideIdentity = o.HideIdentity
	ui, err := panels.New(session, o.Scale)
	if err != nil {
		session.Close()
	}
	return session, ui, err
}

// Run shows the window until the user closes it or the context ends.
func Run(ctx context.Context, o Options) error {
	// GLFW's binding only logs that it has no display, and panics at the next call.
	if os.Getenv("DISPLAY") == "" {
		return errors.New("there is no display (DISPLAY is not set); --screenshot works without one")
	}
	window, err := openWindow(&o)
	if err != nil {
		return err
	}
	// GLFW is left to end with the process: terminating it would race with a last wake.

	var frames atomic.Int32 // still to be drawn
	wake := func() {
		frames.CompareAndSwap(0, 1)
		glfw.PostEmptyEvent()
	}
	session, ui, err := start(ctx, o, wake)
	if err != nil {
		return err
	}
	defer session.Close()
	defer context.AfterFunc(ctx, wake)()
	listening, stopListening := context.WithCancel(ctx)
	defer stopListening()
	var summoned atomic.Bool
	// Of several windows, the first takes the requests.
	_ = remote.Listen(listening, o.Remote, func(request viewer.Request) <-chan error {
		summoned.Store(true)
		return session.AskLater(request)
	})
	listen(window, ui, func() { frames.Store(framesPerEvent) })
	window.SetDropCallback(func(_ *glfw.Window, paths []string) {
		ui.Dropped(paths)
		frames.Store(framesPerEvent)
	})
	window.SetCloseCallback(func(*glfw.Window) {
		ui.Leaving = true
		frames.Store(framesPerEvent)
	})
	imguiglfw.InitForOpenGL(imguiglfw.NewGLFWwindowFromC(window.Handle()), true)

	frames.Store(framesPerEvent)
	for lingered := false; !ui.Abandoned && ctx.Err() == nil; {
		if edits, _ := session.Unsaved(); ui.Leaving && edits == 0 {
			break
		}
		switch {
		case frames.Load() > 0:
			glfw.PollEvents()
			frames.Add(-1)
			lingered = false
		case !lingered:
			glfw.WaitEventsTimeout(tooltipWait.Seconds())
			lingered = true
		default:
			glfw.WaitEvents()
			continue
		}
		imguiglfw.NewFrame()
		if ui.Frame(render.Screen{Size: image.Pt(window.GetFramebufferSize())}) {
			frames.CompareAndSwap(0, 1)
		}
		window.SwapBuffers()
		if summoned.Swap(false) {
			window.Focus()
		}
	}
	if ui.Abandoned {
		return session.Flush(0)
	}
	return session.Flush(lastWait)
}

// openWindow also fills in the default size and scale.
func openWindow(o *Options) (window *glfw.Window, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the display %s could not be opened; --screenshot works without one", os.Getenv("DISPLAY"))
		}
	}()
	if err := glfw.Init(); err != nil {
		return nil, err
	}
	monitor := glfw.GetPrimaryMonitor()
	if o.Scale == 0 {
		o.Scale, _ = monitor.GetContentScale()
	}
	if o.Size == (image.Point{}) {
		_, _, o.Size.X, o.Size.Y = monitor.GetWorkarea()
		glfw.WindowHint(glfw.Maximized, glfw.True)
	}
	glfw.WindowHint(glfw.ContextVersionMajor, 3)
	glfw.WindowHint(glfw.ContextVersionMinor, 3)
	glfw.WindowHint(glfw.OpenGLProfile, glfw.OpenGLCoreProfile)
	glfw.WindowHint(glfw.DepthBits, 0)
	glfw.WindowHint(glfw.StencilBits, 0)
	// The title names no patient: task bars and screen sharing show it.
	if window, err = glfw.CreateWindow(o.Size.X, o.Size.Y, "voxroom", nil, nil); err != nil {
		return nil, fmt.Errorf("no window with OpenGL 3.3: %w", err)
	}
	window.SetSizeLimits(int(float32(MinSize.X)*o.Scale), int(float32(MinSize.Y)*o.Scale), glfw.DontCare, glfw.DontCare)
	window.MakeContextCurrent()
	glfw.SwapInterval(1)
	return window, gl.Init()
}

// keyNames names the keys that type nothing.
var keyNames = map[glfw.Key]string{
	glfw.KeyUp: "up", glfw.KeyDown: "down", glfw.KeyLeft: "left", glfw.KeyRight: "right",
	glfw.KeyEscape: "escape", glfw.KeyDelete: "delete", glfw.KeyBackspace: "delete", glfw.KeyEnter: "enter",
	glfw.KeyHome: "home", glfw.KeyEnd: "end", glfw.KeyPageUp: "page up", glfw.KeyPageDown: "page down",
}

// listen calls changed on every event that can change the picture. ImGui chains its own callbacks
// to these.
func listen(window *glfw.Window, ui *panels.UI, changed func()) {
	window.SetCharCallback(func(_ *glfw.Window, char rune) {
		ui.Pressed(string(unicode.ToLower(char)))
		changed()
	})
	window.SetKeyCallback(func(_ *glfw.Window, key glfw.Key, scancode int, action glfw.Action, mods glfw.ModifierKey) {
		if action != glfw.Release && mods&glfw.ModControl != 0 {
			ui.Pressed("ctrl+" + glfw.GetKeyName(key, scancode))
		} else if action != glfw.Release {
			ui.Pressed(keyNames[key])
		}
		changed()
	})
	window.SetMouseButtonCallback(func(*glfw.Window, glfw.MouseButton, glfw.Action, glfw.ModifierKey) { changed() })
	window.SetCursorPosCallback(func(*glfw.Window, float64, float64) { changed() })
	window.SetCursorEnterCallback(func(*glfw.Window, bool) { changed() })
	window.SetScrollCallback(func(*glfw.Window, float64, float64) { changed() })
	window.SetFramebufferSizeCallback(func(*glfw.Window, int, int) { changed() })
	window.SetRefreshCallback(func(*glfw.Window) { changed() })
}

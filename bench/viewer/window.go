package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"github.com/AllenDang/cimgui-go/imgui"
	"github.com/go-gl/gl/v3.3-core/gl"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/panels"
	"voxroom/viewer/render"
)

const (
	listedSeries = 10000
	timedFrames  = 60
)

var largeCT = synth.AxialGrid([3]int{512, 512, 600}, volume.Vec{0.7, 0.7, 0.7})

// crowded is a daemon whose worklist is padded with rows that have no images.
type crowded struct{ *api.Client }

func (c crowded) Events(ctx context.Context, handle func(api.Event)) error {
	return c.Client.Events(ctx, func(event api.Event) {
		for n := 0; event.Snapshot && len(event.Series) < listedSeries; n++ {
			patient := strconv.Itoa(n / 4)
			event.Series = append(event.Series, api.Series{
				ID: strconv.Itoa(n), Study: patient, State: api.Evicted,
				Identity: volume.Identity{PatientName: "Patient^" + patient, PatientID: patient, StudyDate: "20240101", Description: "Series"},
			})
		}
		handle(event)
	})
}

// serve starts a daemon, and returns once it has analysed the large CT.
func serve(ctx context.Context, voxroom, dir string) (daemon *exec.Cmd, client *api.Client, id string, err error) {
	drop, socket, settings := filepath.Join(dir, "drop"), filepath.Join(dir, "socket"), filepath.Join(dir, "settings.toml")
	if err := errors.Join(os.Mkdir(drop, 0o755), os.WriteFile(settings, nil, 0o644), nifti.Write(filepath.Join(drop, "ct.nii"), synth.Phantom(largeCT))); err != nil {
		return nil, nil, "", err
	}
	daemon = exec.Command(voxroom, "serve", "--config", settings, "--drop", drop, "--state", filepath.Join(dir, "state"), "--socket", socket, "--settle", "1s")
	daemon.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := daemon.Start(); err != nil {
		return nil, nil, "", err
	}
	client = api.NewClient(socket)
	for deadline := time.Now().Add(15 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if rows, _ := client.List(ctx); len(rows) > 0 && rows[0].State == api.Ready { // it may not be listening yet
			return daemon, client, rows[0].ID, nil
		} else if len(rows) > 0 && rows[0].State == api.Failed {
			return daemon, nil, "", errors.New(rows[0].Reason)
		}
	}
	return daemon, nil, "", errors.New("the daemon did not analyse the CT")
}

// window is the viewer, driven through ImGui's input as a user would drive it.
type window struct {
	session *viewer.Session
	ui      *panels.UI
	screen  render.Screen
}

// until draws frames until a condition holds, and returns how long that took.
func (w window) until(holds func() bool) time.Duration {
	began := time.Now()
	for done := false; !done; done = holds() {
		w.ui.Frame(w.screen)
		gl.Finish()
	}
	return time.Since(began)
}

// gesture times frames with the mouse at a place, each after an input.
func (w window) gesture(name string, x, y float32, held bool, input func(frame int)) {
	io := imgui.CurrentIO()
	io.AddMousePosEvent(x, y)
	io.AddMouseButtonEvent(0, held)
	for n := 0; w.ui.Frame(w.screen) || n < 30; n++ { // long enough not to make a double click
		continue
	}
	took := median(timedFrames, func(frame int) {
		input(frame)
		w.ui.Frame(w.screen)
	})
	io.AddMouseButtonEvent(0, false)
	fmt.Printf("| %s | %.1f ms, %.0f frames a second |\n", name, milliseconds(took), 1/took.Seconds())
}

func timeWindow(ctx context.Context, voxroom string) error {
	dir, err := os.MkdirTemp("", "voxroom-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	daemon, client, id, err := serve(ctx, voxroom, dir)
	if daemon != nil {
		defer func() { _ = errors.Join(daemon.Process.Signal(syscall.SIGTERM), daemon.Wait()) }()
	}
	if err != nil {
		return err
	}
	debug.FreeOSMemory() // the CT that was written

	began := time.Now()
	w := window{screen: render.NewOffscreen(image.Pt(1920, 1080))}
	w.session = viewer.NewSession(ctx, crowded{client}, viewer.Options{Open: viewer.Request{Series: "0"}, Limits: render.Limits(), Wake: func() {}})
	defer w.session.Close()
	if w.ui, err = panels.New(w.session, 1); err != nil {
		return err
	}
	w.until(func() bool { return !w.session.Connecting() })
	fmt.Printf("| 1920×1080, a CT of 512×512×600 | |\n|---|---|\n| Start to a worklist of %d series | %.0f ms |\n", listedSeries, milliseconds(time.Since(began)))

	w.session.Open(id)
	r := w.session.Reading
	first := w.until(func() bool { return r.Scan != nil || r.Trouble != nil })
	all := w.until(func() (settled bool) {
		settled, err = w.session.Settled()
		return settled || err != nil
	})
	if err != nil {
		return err
	}
	fmt.Printf("| Click to first slice | %.0f ms |\n| Click to all slices, structures and 3D | %.0f ms |\n", milliseconds(first), milliseconds(first+all))
	w.timeGestures()

	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return err
	}
	kB, err := strconv.Atoi(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]))
	fmt.Printf("| Memory, for a volume of %d MB | %d MB |\n\n", len(r.Scan.Data)>>20, kB>>10)
	return err
}

func (w window) timeGestures() {
	io := imgui.CurrentIO()
	wheel := func(int) { io.AddMouseWheelEvent(0, -1) }
	drag := func(name string, x, y float32) {
		w.gesture(name, x, y, true, func(frame int) { io.AddMousePosEvent(x+10+float32(frame), y) })
	}
	w.gesture("Scrolling the worklist", 150, 600, false, wheel)
	w.gesture("Scrolling axial slices", 600, 300, false, wheel)
	w.gesture("Scrolling sagittal slices", 600, 800, false, wheel)
	drag("Windowing three views", 600, 300)
	drag("Turning the 3D view", 1200, 800)
	w.session.Reading.Active, w.session.Reading.Maximised = viewer.Axial, true
	w.gesture("Scrolling one enlarged view", 900, 500, false, wheel)
	drag("Windowing one enlarged view", 900, 500)
}

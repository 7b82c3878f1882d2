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

	"github.com/go-gl/gl/v3.3-core/gl"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/panels"
	"voxroom/viewer/render"
)

const listedSeries = 10000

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

func (w window) settle() (took time.Duration, err error) {
	took = w.until(func() (settled bool) {
		settled, err = w.session.Settled()
		return settled || err != nil
	})
	return took, err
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
	// The CT that was written is no part of the viewer's peak.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return err
	}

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
	all, err := w.settle()
	if err != nil {
		return err
	}
	fmt.Printf("| Click to first slice | %.0f ms |\n| Click to all slices, structures and 3D | %.0f ms |\n", milliseconds(first), milliseconds(first+all))
	opened := w.timeGestures()
	r.Kept.Add(r.Index, organs()...)
	if _, err := w.settle(); err != nil {
		return err
	}
	for n, kept := range w.timeGestures() {
		fmt.Printf("| %s | %.0f frames a second; %.0f with three kept structures |\n", kept.name, 1/opened[n].frame.Seconds(), 1/kept.frame.Seconds())
	}
	w.timeBrush()

	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return err
	}
	kB, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	fmt.Printf("| Peak memory, for a volume of %d MB | %d MB |\n\n", len(r.Scan.Data)>>20, kB>>10)
	return err
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
)

// daemon is a real one, in a folder of its own.
type daemon struct {
	*api.Client
	voxroom, dir string
	process      *exec.Cmd
	listed       atomic.Int32 // its worklist is padded to so many series, with rows that have no images
}

func serve(voxroom string) *daemon {
	d := &daemon{voxroom: voxroom, dir: must(os.MkdirTemp("", "voxroom-bench"))}
	d.Client = api.NewClient(d.path("socket"))
	d.start()
	return d
}

// start starts the daemon with an empty store. It may follow stop.
func (d *daemon) start() {
	check(errors.Join(os.MkdirAll(d.path("drop"), 0o700), os.WriteFile(d.path("settings.toml"), []byte(`backend = "cpu"`), 0o600)))
	d.process = exec.Command(d.voxroom, "serve", "--config", d.path("settings.toml"), "--drop", d.path("drop"), "--state", d.path("state"), "--socket", d.path("socket"), "--settle", "200ms")
	d.process.Stderr, d.process.SysProcAttr = must(os.Create(d.path("log"))), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(d.process.Start())
	d.await(10*time.Second, func([]api.Series) bool { return true })
}

func (d *daemon) path(name string) string { return filepath.Join(d.dir, name) }

func (d *daemon) stop() {
	_ = errors.Join(d.process.Process.Signal(syscall.SIGTERM), d.process.Wait(), os.RemoveAll(d.dir))
}

func (d *daemon) Events(ctx context.Context, handle func(api.Event)) error {
	return d.Client.Events(ctx, func(event api.Event) {
		for n := 0; event.Snapshot && len(event.Series) < int(d.listed.Load()); n++ {
			patient := strconv.Itoa(n / 4)
			event.Series = append(event.Series, api.Series{
				ID: strconv.Itoa(n), Study: patient, State: api.Evicted,
				Identity: volume.Identity{PatientName: "Patient^" + patient, PatientID: patient, StudyDate: "20240101", Description: "Series"},
			})
		}
		handle(event)
	})
}

// await returns once the daemon's list meets a condition.
func (d *daemon) await(patience time.Duration, holds func([]api.Series) bool) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if rows, err := d.List(context.Background()); err == nil && holds(rows) {
			return
		}
	}
	check(fmt.Errorf("the daemon did not get there in %v:\n%s", patience, must(os.ReadFile(d.path("log")))))
}

// Places in the made-up CT, as shares of its width, height and length.
var spine, lung = volume.Vec{0.5, 0.675, 0.5}, volume.Vec{0.31, 0.5, 0.65}

func within(r *viewer.Reading, shares volume.Vec) volume.Vec {
	dims := r.Scan.Dims
	return r.Scan.Geometry.Position(shares[0]*float64(dims[0]), shares[1]*float64(dims[1]), int(shares[2]*float64(dims[2])))
}

// analyse drops a made-up CT, and returns its ID once it is ready.
func (d *daemon) analyse(grid volume.Grid) (id string) {
	staged := d.path("ct.nii")
	check(nifti.Write(staged, synth.Phantom(grid)))
	check(os.Rename(staged, d.path("drop/ct.nii")))
	d.await(2*time.Minute, func(rows []api.Series) bool {
		for _, row := range rows {
			if row.State == api.Failed {
				check(errors.New(row.Reason))
			} else if row.State == api.Ready && slices.Equal(row.Dims, grid.Dims[:]) {
				id = row.ID
			}
		}
		return id != ""
	})
	return id
}

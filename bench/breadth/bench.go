package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"voxroom/internal/api"
)

// bench runs the steps of one load. After an error it does nothing more.
type bench struct {
	load
	ctx                context.Context
	executable, folder string
	client             *api.Client
	row                api.Series // the CT's
	mask               []byte     // of its soft tissue, by a threshold
	deleted            string     // the ID of a structure that can be restored
	port               string     // of the PACS
	timings            []timing
	err                error
}

func (b *bench) path(name string) string { return filepath.Join(b.folder, name) }

func (b *bench) untimed(step string, do func() error) {
	if b.err == nil {
		if err := do(); err != nil {
			b.err = fmt.Errorf("%v: %s: %w", b.dims, step, err)
		}
	}
}

// timing returns a step's, which is new if the step has not run.
func (b *bench) timing(step string) *timing {
	n := slices.IndexFunc(b.timings, func(t timing) bool { return t.step == step })
	if n < 0 {
		n, b.timings = len(b.timings), append(b.timings, timing{step: step})
	}
	return &b.timings[n]
}

// time adds one run of a step.
func (b *bench) time(step string, do func() error) {
	start := time.Now()
	b.untimed(step, do)
	elapsed, t := time.Since(start), b.timing(step)
	if t.total, t.runs = t.total+elapsed, t.runs+1; b.err == nil && t.runs == 1 {
		log.Printf("%v %s: %v", b.dims, step, elapsed)
	}
}

// repeat runs steps often enough to take in what comes only now and then, as SQLite's checkpoints do.
func (b *bench) repeat(steps func()) {
	for n, start := 0, time.Now(); n < 16 && time.Since(start) < 2*time.Second; n++ {
		steps()
	}
}

// call repeats one step.
func (b *bench) call(step string, do func() error) { b.repeat(func() { b.time(step, do) }) }

// await returns once the condition holds.
func (b *bench) await(condition func() (bool, error)) error {
	for start := time.Now(); time.Since(start) < 10*time.Minute; time.Sleep(time.Since(start)/50 + time.Millisecond) {
		if done, err := condition(); done || err != nil || b.ctx.Err() != nil {
			return cmp.Or(err, b.ctx.Err())
		}
	}
	return os.ErrDeadlineExceeded
}

// ready waits for the CT's analysis.
func (b *bench) ready() error {
	return b.await(func() (done bool, err error) {
		if b.row, err = b.client.Series(b.ctx, b.row.ID); err == nil && b.row.State == api.Failed {
			err = fmt.Errorf("failed: %s", b.row.Reason)
		}
		return b.row.State == api.Ready, err
	})
}

// serve starts a daemon, and times it until so many series are ready. It returns what stops it.
func (b *bench) serve(step string, series int) func() {
	daemon := exec.CommandContext(b.ctx, b.executable, "serve", "--config", b.path("voxroom.toml"), "--socket", b.path("socket"))
	b.client = api.NewClient(b.path("socket"))
	b.time(step, func() error {
		if err := daemon.Start(); err != nil {
			return err
		}
		return b.await(func() (bool, error) {
			status, _ := b.client.Status(b.ctx) // it fails until the daemon listens
			return status.Series[api.Ready] >= series, nil
		})
	})
	return func() {
		b.untimed("the daemon's memory", func() error {
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", daemon.Process.Pid))
			if _, peak, _ := strings.Cut(string(status), "VmHWM:"); err == nil {
				var kibibytes int
				_, err = fmt.Sscan(peak, &kibibytes)
				b.timing(step).peakMB = kibibytes >> 10
			}
			return err
		})
		b.time("voxroom serve, to stop", func() error { stop(daemon); return nil })
		stop(daemon) // after an error, nothing is timed
	}
}

// importScan times the import of a file or folder, which becomes the row that later steps are about.
func (b *bench) importScan(step, name string) {
	b.time(step, func() error {
		rows, err := b.client.Import(b.ctx, []string{b.path(name)}, nil)
		if err == nil {
			b.row = rows[0]
		}
		return err
	})
	b.time("… until ready, after "+step, b.ready)
}

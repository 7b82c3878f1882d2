package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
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

func (b *bench) time(step string, do func() error) {
	start := time.Now()
	b.untimed(step, do)
	b.timings = append(b.timings, timing{step: step, elapsed: time.Since(start)})
	if b.err == nil {
		log.Printf("%v %s: %v", b.dims, step, time.Since(start))
	}
}

// command times a command line, in which ID stands for the CT's. GNU time measures the memory,
// because a child of this process would start from this one's peak.
func (b *bench) command(line string) {
	b.time("voxroom "+line, func() error {
		words := strings.Fields(strings.ReplaceAll(line, "ID", b.row.ID))
		if b.client != nil {
			words = append(words, "--socket", b.path("socket"))
		}
		command := exec.CommandContext(b.ctx, "time", append([]string{"-f", "%M", "-o", "peak", b.executable}, words...)...)
		command.Dir = b.folder
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	})
	b.untimed(line, func() error {
		report, err := os.ReadFile(b.path("peak"))
		if err == nil {
			var kibibytes int
			kibibytes, err = strconv.Atoi(strings.TrimSpace(string(report)))
			b.timings[len(b.timings)-1].peakMB = kibibytes >> 10
		}
		return err
	})
}

// await returns once the condition holds.
func await(condition func() (bool, error)) error {
	for start := time.Now(); time.Since(start) < 10*time.Minute; time.Sleep(time.Since(start)/50 + time.Millisecond) {
		if done, err := condition(); done || err != nil {
			return err
		}
	}
	return os.ErrDeadlineExceeded
}

// ready waits for the CT's analysis.
func (b *bench) ready() error {
	return await(func() (done bool, err error) {
		if b.row, err = b.client.Series(b.ctx, b.row.ID); err == nil && b.row.State == api.Failed {
			err = fmt.Errorf("failed: %s", b.row.Reason)
		}
		return b.row.State == api.Ready, err
	})
}

// serve starts a daemon, and gives it the worklist and the CT.
func (b *bench) serve() (stop func()) {
	daemon := exec.CommandContext(b.ctx, b.executable, "serve", "--config", b.path("voxroom.toml"), "--socket", b.path("socket"))
	b.client = api.NewClient(b.path("socket"))
	b.time("voxroom serve, until it has listed the dropped images", func() error {
		if err := daemon.Start(); err != nil {
			return err
		}
		return await(func() (bool, error) {
			status, _ := b.client.Status(b.ctx) // it fails until the daemon listens
			return status.Series[api.Ready] == b.series, nil
		})
	})
	b.time("POST /imports", func() error {
		rows, err := b.client.Import(b.ctx, []string{b.path("ct")}, nil)
		if err == nil {
			b.row = rows[0]
		}
		return err
	})
	b.time("… until ready", b.ready)
	return func() {
		if daemon.Process != nil && daemon.Process.Signal(syscall.SIGTERM) == nil {
			b.time("voxroom serve, to stop", daemon.Wait)
		}
	}
}

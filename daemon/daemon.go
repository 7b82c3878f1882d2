// Package daemon joins the store, the scheduler and the socket into "voxroom serve".
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"voxroom/config"
	"voxroom/daemon/health"
	"voxroom/daemon/library"
	"voxroom/daemon/schedule"
	"voxroom/daemon/server"
	"voxroom/daemon/store"
	"voxroom/internal/api"
	"voxroom/internal/outbox"
)

// stopTime bounds the wait for jobs to end. One may be stuck on a dead share, and the store is
// safe to leave at any moment.
const stopTime = 3 * time.Second

// damageTime is how long damage, though mended, stays a problem.
const damageTime = 7 * 24 * time.Hour

type daemon struct {
	started time.Time
	store   *store.Store
	library *library.Library
	board   health.Board
	current atomic.Pointer[shift]
}

// shift is the scheduler's run under one set of settings.
type shift struct {
	settings  *config.Settings
	scheduler *schedule.Scheduler
	stop      context.CancelFunc
	stopped   chan struct{}
}

// Run serves until the context ends. It calls load for the settings at the start, when their file
// changes, and on SIGHUP.
func Run(ctx context.Context, load func() (*config.Settings, error)) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	settings, err := CheckSettings(load)
	if err != nil {
		return err
	}
	changes := followFile(ctx, settings.File)
	groups, err := server.LookUpGroups(settings)
	if err != nil {
		return err
	}
	d := &daemon{started: time.Now()}
	if d.store, err = store.Open(settings.State); err != nil {
		return err
	}
	if err := outbox.Folder(settings.Outbox()).Restore(outbox.Folder(store.ParcelsDir(settings.State))); err != nil {
		return errors.Join(fmt.Errorf("the backup's parcels cannot be put into the outbox: %w", err), d.store.Close())
	}
	if d.library, err = library.Open(d.store, &d.board); err != nil {
		return errors.Join(err, d.store.Close())
	}
	socket := cmp.Or(settings.Socket, api.OwnSocket())
	listener, err := server.Listen(socket, groups)
	if err != nil {
		return errors.Join(err, d.store.Close())
	}
	d.begin(ctx, settings)
	served := make(chan error, 1)
	go func() {
		current := func() *config.Settings { return d.current.Load().settings }
		served <- (&server.Server{Store: d.store, Library: d.library, Status: d.status, Settings: current, Import: d.importScan}).Serve(ctx, listener)
	}()
	go feedWatchdog(ctx, d.store.Ping)
	slog.Info("serving", "socket", socket, "state", settings.State, "drop", settings.DropPaths())
	notify("READY=1")

	for {
		select {
		case <-hangups:
			d.reload(ctx, load, true)
		case <-changes:
			d.reload(ctx, load, false)
		case err := <-served:
			notify("STOPPING=1")
			if d.end() {
				err = errors.Join(err, d.store.Close())
			}
			slog.Info("stopped")
			return err
		}
	}
}

// CheckSettings loads settings, and refuses those that a daemon cannot run with. It returns them
// all the same if they could be read.
func CheckSettings(load func() (*config.Settings, error)) (*config.Settings, error) {
	settings, err := load()
	if err != nil {
		return nil, err
	}
	// The store clears away files that it does not know.
	dir := store.Dir(settings.State)
	for i, drop := range settings.Drops {
		if inside, err := filepath.Rel(dir, drop.Path); err == nil && filepath.IsLocal(inside) {
			return settings, settings.Mistake(fmt.Sprintf("drop.%d.path", i+1), "the drop folder %s is part of the store, %s; name another drop or state folder", drop.Path, dir)
		}
	}
	_, err = server.LookUpGroups(settings)
	return settings, err
}

func (d *daemon) begin(ctx context.Context, settings *config.Settings) {
	s := &shift{settings: settings, scheduler: schedule.New(settings, d.store, d.library, &d.board), stopped: make(chan struct{})}
	ctx, s.stop = context.WithCancel(ctx)
	d.current.Store(s)
	go func() {
		defer close(s.stopped)
		s.scheduler.Run(ctx)
	}()
}

// end stops the scheduler, and reports whether it did so in time.
func (d *daemon) end() bool {
	s := d.current.Load()
	s.stop()
	select {
	case <-s.stopped:
		return true
	case <-time.After(stopTime):
		return false
	}
}

func (d *daemon) importScan(ctx context.Context, by store.Actor, archive io.Reader) ([]api.Series, error) {
	return d.current.Load().scheduler.Import(ctx, by, archive)
}

func (d *daemon) status() api.Status {
	status := api.Status{Started: d.started.UTC(), Series: map[api.State]int{}, Problems: d.board.Problems()}
	d.current.Load().scheduler.Describe(&status)
	describeOutbox(d.current.Load().settings, &status)
	if found := d.store.Damaged(); time.Since(found) < damageTime {
		status.Problems = append(status.Problems, api.Problem{
			Code: "damage", Text: "stored data did not match its checksum on " + found.Format(time.DateTime) + ", so the disk may be failing",
			Remedy: "check the disk, and take a backup; 'voxroom audit' names the series",
		})
	}
	for _, state := range api.States {
		status.Series[state] = 0
	}
	for _, row := range d.store.Worklist.Rows() {
		if status.Series[row.State]++; row.State == api.Analysing {
			status.Analysing, status.Progress = row.ID, row.Progress
		}
	}
	// The scheduler raises a problem if the store cannot be measured.
	if space, err := d.store.Space(); err == nil {
		status.Disk = api.Disk{Used: space.Used, Free: space.Free}
	}
	return status
}

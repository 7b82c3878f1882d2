// Package schedule moves dropped files through their jobs: index, assemble and analyse.
//
// Each stage is a loop that takes work from the store and records its outcome there, so stopping
// at any moment loses only the work in hand. Nothing here opens a dropped file, and nothing that a
// reading worker says is logged, as it may quote one.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sys/unix"

	"voxroom/config"
	"voxroom/daemon/health"
	"voxroom/daemon/library"
	"voxroom/daemon/store"
	"voxroom/internal/api"
	"voxroom/internal/job/analyser"
	"voxroom/internal/job/child"
)

const (
	gigabyte = 1e9
	// maxAttempts bounds the tries at a job that fails, and maxKills at one whose worker is killed
	// from outside, which is seldom the job's fault.
	maxAttempts = 3
	maxKills    = 20
	// troubleRest is the pause after a fault of the machine, such as a full disk.
	troubleRest = 2 * time.Second
)

// Scheduler runs the stages under one set of settings.
type Scheduler struct {
	settings *config.Settings
	store    *store.Store
	library  *library.Library
	board    *health.Board

	intakes  map[string]*intake // by drop folder
	analyser analyser.Analyser
	// memory admits jobs by their expected need, against budget bytes in all.
	memory *semaphore.Weighted
	budget int64
	// importing admits the reading of uploads.
	importing *semaphore.Weighted
	// wanted is the room, beyond the reserve, that a job is waiting for.
	wanted atomic.Int64
	tidy   chan struct{}

	mutex sync.Mutex
	kills map[string]int // by series
}

// New returns a scheduler that has not started.
func New(settings *config.Settings, st *store.Store, lib *library.Library, board *health.Board) *Scheduler {
	s := &Scheduler{
		settings: settings, store: st, library: lib, board: board,
		intakes: map[string]*intake{}, kills: map[string]int{}, tidy: make(chan struct{}, 1),
		budget: int64(settings.MemoryGB * gigabyte),
	}
	if s.budget == 0 {
		var machine unix.Sysinfo_t
		_ = unix.Sysinfo(&machine) // it fails only on a bad pointer
		s.budget = int64(machine.Totalram) * int64(machine.Unit) / 2
	}
	s.memory, s.importing = semaphore.NewWeighted(s.budget), semaphore.NewWeighted(importSlots)
	s.analyser.Backend = analyser.Backend(settings.Backend)
	s.analyser.Limits = child.Command{Memory: s.budget, Silence: cmp.Or(settings.Hung(), analysisSilence), Background: true}
	for _, drop := range settings.Drops {
		s.intakes[drop.Path] = newIntake(s, drop)
	}
	return s
}

// Run works until the context ends.
func (s *Scheduler) Run(ctx context.Context) {
	if !s.persist(ctx, "resume", func() error { return s.store.Resume(s.settings.DropPaths(), s.settings.Settle()) }) {
		return
	}
	var stages sync.WaitGroup
	for _, in := range s.intakes {
		stages.Go(func() { in.run(ctx) })
	}
	// With two or more at once, a long series never has the next patient waiting behind it.
	stages.Go(func() { s.dispatch(ctx, store.Assemble, min(max(runtime.NumCPU()/4, 2), 4), s.assemble) })
	stages.Go(func() { s.runAnalyses(ctx) })
	stages.Go(func() { s.library.Follow(ctx, s.settings.ModelsDir) })
	stages.Go(func() { s.keep(ctx) })
	stages.Wait()
}

// Describe fills in the scheduler's part of the status.
func (s *Scheduler) Describe(status *api.Status) {
	status.Drops = s.settings.DropPaths()
	for _, in := range s.intakes {
		status.Unread += in.backlog.size()
	}
	backend, why := s.analyser.Using()
	if status.Backend = string(backend); why != nil {
		status.BackendReason = why.Error()
	} else if backend == analyser.CPU {
		status.BackendReason = "the settings ask for it"
	}
}

// dispatch runs the jobs of one kind, some at a time, but only one of any study.
func (s *Scheduler) dispatch(ctx context.Context, kind store.Kind, slots int, do func(context.Context, *store.Job) error) {
	busy, finished := map[string]bool{}, make(chan string)
	for ctx.Err() == nil {
		changed, wait := s.store.Changed(), store.Never
		if len(busy) < slots {
			var job *store.Job
			s.persist(ctx, string(kind)+" queue", func() (err error) {
				job, wait, err = s.store.Next(kind, busy)
				return err
			})
			if job != nil {
				busy[job.Study] = true
				go func() {
					s.conclude(ctx, kind, job, do(ctx, job))
					finished <- job.Study
				}()
				continue
			}
			if len(busy) == 0 && wait == store.Never {
				s.report(string(kind), nil) // no job is left to have the trouble
			}
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(wait):
		case study := <-finished:
			delete(busy, study)
		}
	}
	for range busy {
		<-finished
	}
}

// errLater puts a job off through no fault of its own.
var errLater = errors.New("not yet")

// failure is an error that a worker gave, as opposed to one of the daemon's own.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// conclude deals with a job's error: it tries again, or sets the series aside.
func (s *Scheduler) conclude(ctx context.Context, kind store.Kind, job *store.Job, err error) {
	if ctx.Err() != nil {
		return
	}
	subject, kills := string(kind), s.countKill(job.Series, err)
	delay, failed := troubleRest, false
	switch {
	case err == nil:
		s.report(subject, nil)
		return
	case errors.Is(err, errLater):
		delay = min(max(time.Since(job.Settled)/8, 200*time.Millisecond), 5*time.Second)
	case store.IsFull(err) || errors.Is(err, child.ErrStart) || !errors.As(err, new(failure)):
		s.report(subject, err)
	case kills > 0 && kills < maxKills:
		delay = time.Duration(kills*kills) * 50 * time.Millisecond
	case kills == 0 && job.Attempts+1 < maxAttempts:
		slog.Warn("a job failed and will be tried again", "job", kind, "series", job.Series)
		delay, failed = time.Second<<(2*job.Attempts), true
	default:
		slog.Warn("a job was given up; 'voxroom list' has the reason", "job", kind, "series", job.Series)
		reason := map[store.Kind]string{store.Assemble: "it could not be read: ", store.Analyse: store.AnalysisFailed}[kind] + err.Error()
		s.countKill(job.Series, nil)
		s.persist(ctx, subject, func() error { return s.store.GiveUp(job, api.Failed, reason) })
		return
	}
	if err := s.store.PutOff(job, delay, failed); err != nil {
		s.report(subject, err)
		sleep(ctx, troubleRest)
	}
}

// countKill returns how many times in a row a series' worker has been killed.
func (s *Scheduler) countKill(series string, err error) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !errors.Is(err, child.ErrKilled) {
		delete(s.kills, series)
		return 0
	}
	s.kills[series]++
	return s.kills[series]
}

// persist repeats a use of the store until it succeeds, or the context ends and it returns false.
func (s *Scheduler) persist(ctx context.Context, subject string, use func() error) bool {
	for ctx.Err() == nil {
		err := use()
		if s.report(subject, err); err == nil {
			return true
		}
		sleep(ctx, troubleRest)
	}
	return false
}

// report shows a stage's fault of the machine in the status, or clears it if err is nil.
func (s *Scheduler) report(subject string, err error) {
	const full, worker, failing = "disk-full", "worker-start", "store-error"
	var problem api.Problem
	switch {
	case err == nil:
	case store.IsFull(err):
		problem = api.Problem{Code: full, Text: "the store's disk is full, so new scans wait in the drop folder",
			Remedy: "free space under " + s.settings.State + ", or set limits under [keep]; work then resumes by itself"}
		nudge(s.tidy)
	case errors.Is(err, child.ErrStart):
		problem = api.Problem{Code: worker, Text: err.Error(), Remedy: "if voxroom was moved or upgraded, restart it; else check the limits on processes and memory"}
	default:
		problem = api.Problem{Code: failing, Text: "the store cannot be used: " + err.Error(), Remedy: "check the disk and permissions of " + s.settings.State}
	}
	for _, code := range []string{full, worker, failing} {
		if code == problem.Code {
			s.board.Raise(subject, problem)
		} else {
			s.board.Clear(subject, code)
		}
	}
}

// admit waits until a job that writes about disk bytes and needs about memory bytes can run.
func (s *Scheduler) admit(ctx context.Context, disk, memory int64) (release func(), err error) {
	if err := s.checkRoom(disk); err != nil {
		s.wanted.Store(disk)
		return nil, err
	}
	// No job counts for more than half, so an assembly can always run beside an analysis.
	const program = 100 << 20
	memory = min(memory+program, s.budget/2)
	if err := s.memory.Acquire(ctx, memory); err != nil {
		return nil, err
	}
	return func() { s.memory.Release(memory) }, nil
}

func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

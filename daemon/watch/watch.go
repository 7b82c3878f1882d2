// Package watch finds the files that come to and go from a drop folder.
//
// Rescanning is the truth, and inotify only hurries it: shares raise no events, and the kernel's
// queue overflows. A glance lists the folders whose own stamps changed; a survey examines every
// file, a folder at a time. Each rests long enough that an idle watcher stays under 1% of a core.
package watch

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"
)

const (
	// Stillness is how long a file must stay as it is before it is worth reading.
	Stillness = 200 * time.Millisecond
	// recentTime is how long each glance examines a new file again, in case its copy only stalled.
	recentTime = time.Minute

	glanceRest = 2 * time.Second
	surveyRest = 10 * time.Second
	// restFactor is the least ratio of the rest after a scan to the CPU time that it took.
	restFactor = 400
)

// Changes is what a watcher has found since it last said. Apply Gone first.
type Changes struct {
	Found []File // new or changed
	Gone  []ID
}

// Trouble is what keeps a watcher from doing its best. Neither error holds a path.
type Trouble struct {
	Unreadable error // the drop folder cannot be listed
	NoEvents   error // inotify is out of room, so files are found only by rescanning
}

// Watcher watches one drop folder.
type Watcher struct {
	Root    string      // clean and absolute
	Exclude os.FileInfo // a folder to leave alone
	// Known holds the stamps of the files that need no reporting, by ID.Folder and then ID.Name.
	// Run takes it over.
	Known map[int64]map[int64]Stamp
	// OnChanges and OnTrouble are called on Run's goroutine.
	OnChanges func(Changes)
	OnTrouble func(Trouble)

	withoutEvents bool // as on a share; for tests
	events        *fsnotify.Watcher
	folders       map[string]*folder
	moving        map[string]sighting
	recent        map[string]time.Time
	changes       Changes
	trouble       Trouble

	doubting sync.Mutex
	doubted  map[string]bool
}

// Doubt has a file that turned out not to be as reported examined again, and reported if it is
// there. Any goroutine may call it.
func (w *Watcher) Doubt(path string) {
	w.doubting.Lock()
	defer w.doubting.Unlock()
	if w.doubted == nil {
		w.doubted = map[string]bool{}
	}
	w.doubted[path] = true
}

// examineDoubted waits for the drop folder to be readable, as until then every file seems gone.
func (w *Watcher) examineDoubted() {
	if w.trouble.Unreadable != nil {
		return
	}
	w.doubting.Lock()
	doubted := w.doubted
	w.doubted = nil
	w.doubting.Unlock()
	for path := range doubted {
		id := idOf(path)
		if _, known := w.Known[id.Folder][id.Name]; known && w.folders[filepath.Dir(path)] != nil {
			w.Known[id.Folder][id.Name] = 0
			w.look(path)
		}
	}
}

// Run watches until the context ends.
func (w *Watcher) Run(ctx context.Context) {
	// Scans are timed by the thread's own CPU clock.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	w.folders, w.moving, w.recent = map[string]*folder{}, map[string]sighting{}, map[string]time.Time{}
	var events <-chan fsnotify.Event
	var overflows <-chan error
	if !w.withoutEvents {
		if w.events, w.trouble.NoEvents = fsnotify.NewBufferedWatcher(4096); w.events != nil {
			defer w.events.Close()
			events, overflows = w.events.Events, w.events.Errors
		}
	}
	w.list(w.Root, true)
	if w.trouble.Unreadable == nil {
		w.loseUnlisted()
	}
	w.OnTrouble(w.trouble)

	glance, step := time.NewTimer(glanceRest), time.NewTimer(surveyRest)
	var survey survey
	var recheck <-chan time.Time
	stirred := map[string]bool{}
	for {
		w.flush()
		if recheck == nil && len(stirred)+len(w.moving) > 0 {
			recheck = time.After(Stillness / 3)
		}
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			stirred[event.Name] = true
		case err := <-overflows:
			slog.Info("events were lost, so every file is examined", "drop", w.Root, "overflow", errors.Is(err, fsnotify.ErrEventOverflow))
			survey.left = nil
			step.Reset(0)
		case <-recheck:
			w.recheck(stirred)
			recheck, stirred = nil, map[string]bool{}
		case <-glance.C:
			glance.Reset(w.glance())
		case <-step.C:
			step.Reset(survey.step(w))
		}
	}
}

// recheck looks at the paths that events named, and at the files that were changing.
func (w *Watcher) recheck(stirred map[string]bool) {
	for path := range w.moving {
		stirred[path] = true
	}
	for path := range stirred {
		if path == w.Root {
			w.list(path, false)
		} else if w.folders[filepath.Dir(path)] != nil {
			w.look(path)
		} else {
			delete(w.moving, path)
		}
	}
}

// glance lists the folders that have changed, and returns how long to rest.
func (w *Watcher) glance() time.Duration {
	start, changed := threadTime(), []string{}
	for path, f := range w.folders {
		if info, err := os.Stat(path); err != nil || stampOf(info) != f.stamp {
			changed = append(changed, path)
		}
	}
	idle := threadTime() - start
	slices.Sort(changed) // parents first
	for _, path := range changed {
		if w.folders[path] != nil && (path == w.Root || w.trouble.Unreadable == nil) {
			w.list(path, false)
		}
	}
	w.examineDoubted()
	for path, since := range w.recent {
		if time.Since(since) > recentTime {
			delete(w.recent, path)
		} else if w.trouble.Unreadable == nil && w.folders[filepath.Dir(path)] != nil {
			w.look(path)
		}
	}
	if len(w.recent) == 0 {
		w.recent = map[string]time.Time{} // a map never shrinks
	}
	return max(glanceRest, restFactor*idle, 20*(threadTime()-start))
}

// survey is a thorough scan in progress.
type survey struct {
	left  []string
	spent time.Duration
}

// step examines one more folder, and returns how long to rest.
func (s *survey) step(w *Watcher) time.Duration {
	start := threadTime()
	if len(s.left) == 0 {
		s.left, s.spent = slices.Collect(maps.Keys(w.folders)), 0
	}
	if w.folders[s.left[0]] != nil && w.trouble.Unreadable == nil {
		w.list(s.left[0], true)
	}
	s.spent += threadTime() - start
	if s.left = s.left[1:]; len(s.left) > 0 {
		return 0
	}
	if w.trouble.Unreadable == nil {
		w.loseUnlisted()
	}
	return max(surveyRest, restFactor*s.spent)
}

func (w *Watcher) flush() {
	if len(w.changes.Found)+len(w.changes.Gone) > 0 {
		w.OnChanges(w.changes)
		w.changes = Changes{}
	}
}

// subscribe asks for a folder's events. Asking twice is harmless.
func (w *Watcher) subscribe(path string) {
	if w.events == nil {
		return
	}
	if err := w.events.Add(path); errors.Is(err, syscall.ENOSPC) && w.trouble.NoEvents == nil {
		w.trouble.NoEvents = errors.New("there are more folders than inotify may watch")
		w.OnTrouble(w.trouble)
	}
}

// setFault notes whether the drop folder itself could be listed. While it cannot, its files are
// not taken to be gone.
func (w *Watcher) setFault(err error) {
	if changed := (err == nil) != (w.trouble.Unreadable == nil); changed {
		w.trouble.Unreadable = Cause(err)
		w.OnTrouble(w.trouble)
	}
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // every Linux has this clock
	return time.Duration(now.Nano())
}

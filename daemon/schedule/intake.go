package schedule

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"voxroom/config"
	"voxroom/daemon/store"
	"voxroom/daemon/watch"
	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/internal/api"
	"voxroom/internal/job/child"
	"voxroom/internal/job/read"
)

// batchSize is how many files one index worker reads.
const batchSize = 256

// intake brings one drop folder's files into the ledger.
type intake struct {
	*Scheduler
	drop    config.Drop
	watcher watch.Watcher
	backlog backlog
	arrived chan struct{}
}

func newIntake(s *Scheduler, drop config.Drop) *intake {
	in := &intake{Scheduler: s, drop: drop, arrived: make(chan struct{}, 1)}
	in.watcher.Root = drop.Path
	in.watcher.Exclude, _ = os.Stat(store.Dir(s.settings.State)) // it is open, so it is there
	in.watcher.OnChanges = func(changes watch.Changes) {
		in.backlog.add(changes)
		nudge(in.arrived)
	}
	in.watcher.OnTrouble = in.showTrouble
	return in
}

func (in *intake) showTrouble(trouble watch.Trouble) {
	in.board.Track(in.drop.Path, api.Problem{
		Code: "drop-unreadable", Text: "the drop folder " + in.drop.Path + " cannot be listed",
		Remedy: "create or mount it, and let the daemon's user read it; watching then resumes by itself",
	}, trouble.Unreadable)
	in.board.Track(in.drop.Path, api.Problem{
		Code: "no-events", Text: "new files in " + in.drop.Path + " are found only by rescanning, which is slower",
		Remedy: "raise fs.inotify.max_user_watches and max_user_instances, or clear old folders away; then reload",
	}, trouble.NoEvents)
}

// reader returns a reader with a drop folder's settings.
func (s *Scheduler) reader(drop config.Drop) read.Reader {
	_, scratch := s.store.Folders()
	return read.Reader{Options: ingest.Options{HDF5: drop.HDF5}, Scratch: scratch, Memory: s.budget, Silence: s.settings.Hung()}
}

func (in *intake) run(ctx context.Context) {
	subject := in.drop.Path
	defer in.showTrouble(watch.Trouble{})
	if !in.persist(ctx, subject, func() (err error) {
		in.watcher.Known, err = in.store.Known(in.drop.Path)
		return err
	}) {
		return
	}
	_ = os.MkdirAll(in.drop.Path, 0o770) // the watcher reports a folder that is not there
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { in.watcher.Run(ctx) })

	for ctx.Err() == nil {
		changed := in.store.Changed()
		files, gone := in.backlog.take(batchSize)
		for lost := range slices.Chunk(gone, 4*batchSize) {
			in.persist(ctx, subject, func() error { return in.store.Lose(lost) })
		}
		var again []watch.File
		var wait time.Duration
		in.persist(ctx, subject, func() (err error) {
			again, wait, err = in.rereads()
			return err
		})
		if len(files)+len(again) == 0 {
			select {
			case <-ctx.Done():
			case <-in.arrived:
			case <-changed:
			case <-time.After(wait):
			}
			continue
		}
		files = in.stillThere(files)
		in.persist(ctx, subject, func() error {
			fresh, err := in.store.Recognise(files)
			if err != nil {
				return err
			}
			return in.index(ctx, append(fresh, again...))
		})
	}
}

// rereads returns the files whose next attempt is due and can be made.
func (in *intake) rereads() (files []watch.File, wait time.Duration, err error) {
	due, wait, err := in.store.Rereads(in.drop.Path, batchSize)
	var changed []watch.File
	for _, file := range due {
		if file.Unchanged() {
			files = append(files, file)
		} else {
			changed = append(changed, file)
		}
	}
	if len(changed) > 0 {
		err = in.store.PutOffRereads(changed, 10*time.Minute)
	}
	return files, wait, err
}

// stillThere returns the files that are as they were found, and hands the rest back to the watcher.
func (in *intake) stillThere(files []watch.File) (same []watch.File) {
	for _, file := range files {
		if file.Obstacle != "" || file.Unchanged() {
			same = append(same, file)
		} else {
			in.watcher.Doubt(file.Path)
		}
	}
	return same
}

// index reads what files are and enters them in the ledger.
func (in *intake) index(ctx context.Context, files []watch.File) error {
	var obstructed []ingest.Entry
	var paths []string
	for _, file := range files {
		switch place := (input.File{Path: input.Path(file.Path)}); {
		case file.Obstacle == "":
			paths = append(paths, file.Path)
		case file.Stamp == watch.Unexamined:
			obstructed = append(obstructed, ingest.Unread(place, errors.New(file.Obstacle)))
		default:
			obstructed = append(obstructed, ingest.Unread(place, input.Skip("%s", file.Obstacle)))
		}
	}
	slices.Sort(paths)
	found, err := in.indexPaths(ctx, in.drop, slices.Compact(paths), 0)
	if err != nil {
		return err
	}
	if err := in.adopt(found); err != nil {
		return err
	}
	readings := readingsOf(in.stillThere(files), append(obstructed, found...))
	// The files have already been still for a moment.
	return in.store.Record(readings, max(in.settings.Settle()-watch.Stillness, 0))
}

// readingsOf gives each file its entries.
func readingsOf(files []watch.File, entries []ingest.Entry) (readings []store.Reading) {
	byPath := map[string][]ingest.Entry{}
	for _, entry := range entries {
		byPath[string(entry.Path)] = append(byPath[string(entry.Path)], entry)
	}
	for _, file := range files {
		readings = append(readings, store.Reading{File: file, Entries: byPath[file.Path]})
	}
	return readings
}

// adopt finds a series for each file that is too damaged to name one, among the files of earlier
// batches. The reader has tried those of this one.
func (in *intake) adopt(entries []ingest.Entry) error {
	family, asked := slices.Clone(entries), map[int64]bool{}
	for _, entry := range entries {
		if file := (watch.File{Path: string(entry.Path)}); entry.Orphan() && !asked[file.ID().Folder] {
			neighbours, err := in.store.Neighbours(file)
			if err != nil {
				return err
			}
			family, asked[file.ID().Folder] = append(family, neighbours...), true
		}
	}
	ingest.Adopt(family)
	copy(entries, family)
	return nil
}

// indexPaths halves a batch whose worker was killed, so that a file which draws the kernel's
// out-of-memory killer costs only itself.
func (s *Scheduler) indexPaths(ctx context.Context, drop config.Drop, paths []string, kills int) ([]ingest.Entry, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	entries, err := s.reader(drop).Index(ctx, paths)
	switch {
	case errors.Is(err, child.ErrKilled) && len(paths) > 1:
		first, err := s.indexPaths(ctx, drop, paths[:len(paths)/2], kills+1)
		if err != nil {
			return nil, err
		}
		second, err := s.indexPaths(ctx, drop, paths[len(paths)/2:], kills+1)
		return append(first, second...), err
	case errors.Is(err, child.ErrKilled) && kills < maxKills:
		return s.indexPaths(ctx, drop, paths, kills+1)
	case errors.Is(err, child.ErrKilled):
		return []ingest.Entry{ingest.Unread(input.File{Path: input.Path(paths[0])}, errors.New("its reader is killed each time"))}, nil
	case child.Died(err):
		return nil, child.ErrStart // with no file to blame; its last words are not fit for a log
	}
	return entries, err
}

package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"voxroom/config"
	"voxroom/daemon/store"
	"voxroom/internal/api"
)

const (
	keepInterval = time.Minute
	// checkDays is how often each bundle is compared with its checksums, so that damage is found
	// while the dropped files or a backup are still there.
	checkDays = 30
	day       = 24 * time.Hour
)

// keep applies the limits on the store, removes spent files and looks for damage.
func (s *Scheduler) keep(ctx context.Context) {
	for ctx.Err() == nil {
		err := s.applyLimits(s.wanted.Swap(0))
		for _, drop := range s.settings.Drops {
			if drop.RemoveAfterHours > 0 {
				err = errors.Join(err, s.removeSpent(drop))
			}
		}
		s.report("keep", errors.Join(err, s.store.CheckOldest(checkDays)))
		sleep(ctx, troubleRest)
		select {
		case <-ctx.Done():
		case <-s.tidy:
		case <-time.After(keepInterval):
		}
	}
}

// reserve returns the bytes to leave free on a disk of the given size.
func (s *Scheduler) reserve(total int64) int64 {
	if gb := s.settings.Keep.ReserveGB; gb != nil {
		return int64(*gb * gigabyte)
	}
	return min(gigabyte, total/50)
}

// makeRoom evicts what it may until some bytes are free beyond the reserve.
func (s *Scheduler) makeRoom(bytes int64) error {
	if err := s.checkRoom(bytes); !store.IsFull(err) {
		return err
	}
	return cmp.Or(s.applyLimits(bytes), s.checkRoom(bytes))
}

func (s *Scheduler) checkRoom(bytes int64) error {
	free, total, err := s.store.FreeSpace()
	if err == nil && free-s.reserve(total) < bytes {
		return fmt.Errorf("the reserve: %w", unix.ENOSPC)
	}
	return err
}

// applyLimits tidies the store, so that wanted bytes are free beyond the reserve.
func (s *Scheduler) applyLimits(wanted int64) error {
	_, total, err := s.store.FreeSpace()
	if err != nil {
		return err
	}
	keep := s.settings.Keep
	short, err := s.store.Tidy(store.Policy{
		MaxAge: time.Duration(keep.MaxDays * float64(day)), MaxSize: int64(keep.MaxGB * gigabyte),
		Reserve: s.reserve(total) + wanted, Recent: time.Duration(keep.RecentDays * float64(day)),
	})
	var excess error
	if short > 0 {
		excess = fmt.Errorf("%.2f GB too much", float64(short)/gigabyte)
	}
	s.board.Track("", api.Problem{
		Code: "over-limit", Text: "the store is past its size limit or into its reserve, and nothing more may be evicted",
		Remedy: "free space, unpin series, or change max_gb, reserve_gb or recent_days under [keep]",
	}, excess)
	return err
}

// removeSpent removes the dropped files whose images are safely stored.
func (s *Scheduler) removeSpent(drop config.Drop) error {
	files, err := s.store.Spent(drop.Path, time.Duration(drop.RemoveAfterHours*float64(time.Hour)))
	if err != nil || len(files) == 0 {
		return err
	}
	// Through a root, a folder that has become a link cannot lead out of the drop folder.
	root, err := os.OpenRoot(drop.Path)
	if err != nil {
		return nil //nolint:nilerr // the watcher reports it
	}
	defer root.Close()
	removed := 0
	var refusal error
	for _, file := range files {
		if inside, err := filepath.Rel(drop.Path, file.Path); err == nil && file.Unchanged() {
			if onPath, failed := errors.AsType[*fs.PathError](root.Remove(inside)); failed {
				refusal = onPath.Err // without the path, which may name a patient
			} else {
				removed++
			}
		}
	}
	if removed > 0 {
		slog.Info("removed imported files", "drop", drop.Path, "files", removed)
	}
	s.board.Track(drop.Path, api.Problem{
		Code: "drop-read-only", Text: "imported files cannot be removed from " + drop.Path,
		Remedy: "let the daemon's user write to it and its folders, or turn remove_after_hours off",
	}, refusal)
	return nil
}

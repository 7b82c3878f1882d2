package schedule

import (
	"path/filepath"
	"slices"
	"sync"
	"time"

	"voxroom/daemon/watch"
)

// folderShare is how many of one folder's files are read before the next folder has its turn.
const folderShare = 64

// backlog holds what a watcher has reported and the ledger does not yet have. It need not survive
// a restart, as the first scan finds it all again.
type backlog struct {
	mutex   sync.Mutex
	gone    []watch.ID
	waiting map[string][]unread // by folder, oldest first
	turns   []string            // the folders, next first
	inHand  []unread
	count   int
}

type unread struct {
	watch.File
	found time.Time
}

func (b *backlog) add(changes watch.Changes) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.waiting == nil {
		b.waiting = map[string][]unread{}
	}
	b.gone = append(b.gone, changes.Gone...)
	now := time.Now()
	for _, file := range changes.Found {
		folder := filepath.Dir(file.Path)
		if b.waiting[folder] == nil {
			b.turns = append(b.turns, folder)
		}
		b.waiting[folder] = append(b.waiting[folder], unread{file, now})
	}
	b.count += len(changes.Found)
}

// take returns the next files to read, which count as unread until the next call, and all the
// losses, which must be entered first.
func (b *backlog) take(limit int) (files []watch.File, gone []watch.ID) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.count, b.inHand = b.count-len(b.inHand), nil
	for len(b.turns) > 0 && len(b.inHand) < limit {
		folder := b.turns[0]
		queue := b.waiting[folder]
		n := min(len(queue), folderShare, limit-len(b.inHand))
		b.inHand, b.turns = append(b.inHand, queue[:n]...), b.turns[1:]
		if n < len(queue) {
			b.waiting[folder], b.turns = queue[n:], append(b.turns, folder)
		} else {
			delete(b.waiting, folder)
		}
	}
	for _, u := range b.inHand {
		files = append(files, u.File)
	}
	gone, b.gone = b.gone, nil
	return files, gone
}

// holds reports whether a folder has an unread file that was found by the given time.
func (b *backlog) holds(folder string, by time.Time) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if queue := b.waiting[folder]; len(queue) > 0 && !queue[0].found.After(by) {
		return true
	}
	return slices.ContainsFunc(b.inHand, func(u unread) bool { return !u.found.After(by) && filepath.Dir(u.Path) == folder })
}

func (b *backlog) size() int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.count
}

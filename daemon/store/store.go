// Package store keeps all that the daemon knows: a SQLite database, and bundles of immutable arrays.
//
// Three rules let it survive a crash at any moment:
//
//   - A bundle is written under incomplete/, synced and moved to arrays/ before the transaction
//     that announces it, and removed only after the one that forgets it. Open clears away the rest.
//   - A file enters the ledger in the transaction that queues the assembly of its series.
//   - A job leaves the queue in the transaction that records its outcome and queues the next.
//
// Users' structures and measurements lie wholly in the database, so a save is one transaction.
package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mattn/go-sqlite3"
)

// The parts of a store's folder.
const (
	databaseName   = "voxroom.db"
	arraysName     = "arrays"
	incompleteName = "incomplete"
	uploadsName    = "uploads"
)

// Errors that callers tell apart.
var (
	ErrInUse    = errors.New("another daemon is using the store")
	ErrNotFound = errors.New("there is no such series, revision, volume or analysis")
	ErrDamaged  = errors.New("a stored array does not match its checksum")
)

// Store is an open store. Its methods may be called from any goroutine.
type Store struct {
	// Worklist follows every change.
	Worklist *Worklist

	dir     string
	lock    *os.File
	db      *sql.DB
	writing sync.Mutex
	now     func() time.Time
	damaged atomic.Int64 // Unix milliseconds
	changed atomic.Pointer[chan struct{}]
}

// Dir returns the folder that the store takes in a state folder.
func Dir(state string) string { return filepath.Join(state, "store") }

// Open opens the store of a state folder, creating or migrating it, and holds it until Close.
func Open(state string) (_ *Store, err error) {
	s := &Store{Worklist: newWorklist(), dir: Dir(state), now: time.Now}
	s.changed.Store(new(make(chan struct{})))
	// Only the store itself is private: the folders above it may also hold the socket or a drop folder.
	if err := cmp.Or(os.MkdirAll(state, 0o755), os.MkdirAll(s.dir, 0o700)); err != nil {
		return nil, fmt.Errorf("store: %w", err)
	}
	if s.lock, err = os.Open(s.dir); err != nil {
		return nil, fmt.Errorf("store: %w", err)
	}
	if err := s.open(); err != nil {
		return nil, errors.Join(fmt.Errorf("store %s: %w", s.dir, err), s.Close())
	}
	return s, nil
}

func (s *Store) open() (err error) {
	if err := s.acquire(); err != nil {
		return err
	}
	if err := s.checkFormat(); err != nil {
		return err
	}
	if err := s.lock.Chmod(0o700); err != nil {
		return err
	}
	// secure_delete overwrites what is erased.
	options := "_journal_mode=WAL&_synchronous=FULL&_foreign_keys=on&_secure_delete=on&_busy_timeout=10000&_txlock=immediate&_stmt_cache_size=64"
	if s.db, err = sql.Open("sqlite3", s.databaseURL(options)); err != nil {
		return err
	}
	s.db.SetMaxIdleConns(4)
	if err := s.migrate(); err != nil {
		return err
	}
	if err := s.sweep(); err != nil {
		return err
	}
	if err := s.sweepUploads(); err != nil {
		return err
	}
	if err := s.fillGeometries(); err != nil {
		return err
	}
	rows, err := loadRows(s.db, "")
	s.Worklist.apply(rows, nil)
	return err
}

// acquire waits a moment for the lock, as a daemon that was just killed may still be dying.
func (s *Store) acquire() error {
	for range 60 {
		if err := syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return ErrInUse
}

func (s *Store) databaseURL(options string) string {
	return (&url.URL{Scheme: "file", OmitHost: true, Path: filepath.Join(s.dir, databaseName), RawQuery: options}).String()
}

// Close releases the store.
func (s *Store) Close() error {
	var err error
	if s.db != nil {
		err = s.db.Close()
	}
	return errors.Join(err, s.lock.Close())
}

// Changed returns a channel that the next change closes.
func (s *Store) Changed() <-chan struct{} { return *s.changed.Load() }

// Ping returns once no change is under way. It shows that the store is not stuck.
func (s *Store) Ping() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.db.Ping()
}

// Folders returns where finished bundles lie, and where workers write new ones.
func (s *Store) Folders() (arrays, incomplete string) {
	return filepath.Join(s.dir, arraysName), filepath.Join(s.dir, incompleteName)
}

// Space is the room that the arrays take, and that their file system has, in bytes.
type Space struct{ Used, Free, Total int64 }

// Space measures the room.
func (s *Store) Space() (space Space, err error) {
	if space.Free, space.Total, err = s.FreeSpace(); err != nil {
		return space, err
	}
	return space, s.db.QueryRow(`SELECT coalesce(sum(bytes), 0) FROM bundles`).Scan(&space.Used)
}

// FreeSpace is the cheap part of Space.
func (s *Store) FreeSpace() (free, total int64, err error) {
	var stat syscall.Statfs_t
	err = syscall.Statfs(s.dir, &stat)
	return int64(stat.Bavail) * stat.Bsize, int64(stat.Blocks) * stat.Bsize, err
}

// IsFull reports whether an error comes from a full disk.
func IsFull(err error) bool {
	if e, ok := errors.AsType[sqlite3.Error](err); ok {
		return e.Code == sqlite3.ErrFull || e.SystemErrno == syscall.ENOSPC
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

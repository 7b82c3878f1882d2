package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"voxroom/internal/api"
	"voxroom/internal/volume"
)

// Array is an open array. It gives no byte that has not matched its checksum: on a mismatch it
// fails with ErrDamaged, and its bundle is dropped and queued to be made again.
// Use it from one goroutine.
type Array struct {
	arrayRow
	Series string

	store   *Store
	file    *os.File
	block   []byte
	blockAt int64 // the offset of block, or -1
}

const arrayQuery = `SELECT a.bundle, a.name, a.size, a.checksums, b.series FROM arrays a JOIN bundles b ON b.id = a.bundle `

const volumeJoin = `JOIN revisions r ON r.bundle = a.bundle JOIN volumes v ON v.series = r.series AND v.revision = r.number
	WHERE v.series = ? AND v.revision = ? AND v.number = ? AND a.name = v.name || ?`

// OpenVolume opens the samples or the header of a volume, by the suffix of its file.
func (s *Store) OpenVolume(ref api.VolumeRef, suffix string) (*Array, error) {
	return s.openArray(volumeJoin, ref.Series, ref.Revision, ref.Index, suffix)
}

// Header returns a stored volume's header.
func (s *Store) Header(ref api.VolumeRef) (h volume.Header, err error) {
	array, err := s.OpenVolume(ref, volume.HeaderSuffix)
	if err != nil {
		return h, err
	}
	defer array.Close()
	err = json.NewDecoder(io.NewSectionReader(array, 0, array.Size())).Decode(&h)
	return h, err
}

// OpenAnalysis opens one of an analysis's files.
func (s *Store) OpenAnalysis(id, name string) (*Array, error) {
	return s.openArray(`JOIN analyses ON analyses.id = a.bundle WHERE a.bundle = ? AND a.name = ?`, id, name)
}

func (s *Store) openArray(where string, args ...any) (*Array, error) {
	a := &Array{store: s, blockAt: -1}
	err := s.db.QueryRow(arrayQuery+where, args...).Scan(&a.bundle, &a.name, &a.size, &a.checksums, &a.Series)
	if err != nil {
		return nil, notFound(err)
	}
	if a.file, err = os.Open(a.Path()); errors.Is(err, fs.ErrNotExist) {
		return nil, a.condemn()
	}
	return a, err
}

// Path returns the array's file.
func (a *Array) Path() string { return filepath.Join(a.store.bundleDir(a.bundle), a.name) }

// Size returns the array's size in bytes.
func (a *Array) Size() int64 { return a.size }

// Close closes the array.
func (a *Array) Close() error { return a.file.Close() }

// ReadAt implements io.ReaderAt.
func (a *Array) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= a.size {
			return n, io.EOF
		}
		block, err := a.blockAround(at)
		if err != nil {
			return n, err
		}
		n += copy(p[n:], block[at%blockSize:])
	}
	return n, nil
}

// Check compares the whole array with its checksums.
func (a *Array) Check() error {
	for at := int64(0); at < a.size; at += blockSize {
		if _, err := a.blockAround(at); err != nil {
			return err
		}
	}
	// Workers map the whole file, so nothing may follow.
	if info, err := a.file.Stat(); err != nil {
		return err
	} else if info.Size() != a.size {
		return a.condemn()
	}
	return nil
}

func (a *Array) blockAround(offset int64) ([]byte, error) {
	index := offset / blockSize
	if a.block == nil {
		a.block = make([]byte, min(blockSize, a.size))
	}
	block := a.block[:min(blockSize, a.size-index*blockSize)]
	if a.blockAt == index*blockSize {
		return block, nil
	}
	a.blockAt = -1
	_, err := a.file.ReadAt(block, index*blockSize)
	// Any other error may pass, and a bundle that is dropped may be the only copy.
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err != nil || xxhash.Sum64(block) != binary.LittleEndian.Uint64(a.checksums[8*index:]) {
		return nil, a.condemn()
	}
	a.blockAt = index * blockSize
	return block, nil
}

// condemn drops the array's bundle, and queues the job that makes it again.
func (a *Array) condemn() error {
	cause := ErrDamaged
	err := a.store.update(func(t *transaction) {
		if !scalar[bool](t, `SELECT 1 FROM bundles WHERE id = ?`, a.bundle) {
			cause = ErrNotFound // it was removed while being opened
			return
		}
		wasStored := t.stored(a.Series)
		t.discard(`id = ?`, a.bundle)
		if wasStored && !t.stored(a.Series) {
			t.evict(a.Series, api.Failed, "its stored voxels were damaged, and its files are no longer in the drop folder; send it again")
			t.enqueue(a.Series, Assemble, 0, 0)
		}
		t.queueAnalysis(a.Series)
		slog.Warn("a damaged array was dropped, and is made again if it can be", "series", a.Series)
		a.store.noteDamage(t, a.Series, "")
		t.changed[a.Series] = true
	})
	return errors.Join(cause, err)
}

// CheckOldest checks the bundle that has gone longest without, if that was before the given
// number of days, and its series' works.
func (s *Store) CheckOldest(days int) error {
	arrays, err := collect(s.db, func(a *arrayRow) []any { return []any{&a.bundle, &a.name} },
		`SELECT bundle, name FROM arrays WHERE bundle = (SELECT id FROM bundles WHERE checked < ? ORDER BY checked LIMIT 1)`,
		s.now().AddDate(0, 0, -days).UnixMilli())
	if err != nil || len(arrays) == 0 {
		return err
	}
	for _, row := range arrays {
		array, err := s.openArray(`WHERE a.bundle = ? AND a.name = ?`, row.bundle, row.name)
		if err == nil {
			err = errors.Join(array.Check(), array.Close())
		}
		if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
	}
	var series string
	if err := s.update(func(t *transaction) {
		series = scalar[string](t, `UPDATE bundles SET checked = ? WHERE id = ? RETURNING series`, t.now, arrays[0].bundle)
	}); err != nil {
		return err
	}
	return s.checkWorks(series)
}

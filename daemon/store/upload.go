package store

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"voxroom/daemon/watch"
	"voxroom/internal/api"
)

// Limits on one upload.
const (
	MaxUploadBytes = 64 << 30
	maxUploadFiles = 100_000
)

// Upload is files that a client has sent. They last only until their series are built, and are not
// synced: nothing is acknowledged before then, and Open clears them away.
type Upload struct {
	Files []watch.File

	store *Store
	dir   string
	rows  string // of the ledger, as JSON
}

func (s *Store) uploads() string { return filepath.Join(s.dir, uploadsName) + "/" }

// Unpack takes the regular files of a tar archive. room is asked before each, with its size and the
// size of all so far. Errors name no file. Close the upload when done.
func (s *Store) Unpack(ctx context.Context, archive io.Reader, room func(file, all int64) error) (*Upload, error) {
	draft, err := s.NewDraft()
	if err != nil {
		return nil, err
	}
	defer draft.Discard()
	digest := sha256.New()
	names, err := unpack(tar.NewReader(archive), draft.Dir, digest, room)
	if err != nil {
		return nil, err
	}
	// Files with no UID are known by their path, so the same upload must get the same folder.
	u := &Upload{store: s, dir: fmt.Sprintf("%s%.16x", s.uploads(), digest.Sum(nil))}
	for err = os.Rename(draft.Dir, u.dir); errors.Is(err, fs.ErrExist) && ctx.Err() == nil; err = os.Rename(draft.Dir, u.dir) {
		time.Sleep(100 * time.Millisecond) // for the same upload's other sender
	}
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		drop := u.dir
		if top, _, nested := strings.Cut(name, "/"); nested {
			drop = filepath.Join(drop, top)
		}
		file, err := watch.Examine(drop, filepath.Join(u.dir, name))
		if err != nil {
			return nil, errors.Join(err, u.Close())
		}
		u.Files = append(u.Files, file)
	}
	return u, nil
}

func unpack(archive *tar.Reader, dir string, digest io.Writer, room func(file, all int64) error) (names []string, err error) {
	buffer, all := make([]byte, 256<<10), int64(0)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && len(names) > 0:
			return names, nil
		case errors.Is(err, io.EOF):
			return nil, unfit("the upload holds no files")
		case err != nil:
			return nil, unfit("the upload is not a whole tar archive: %w", err)
		case header.Typeflag != tar.TypeReg:
			continue
		case !filepath.IsLocal(header.Name):
			return nil, unfit("a name in the upload leads out of it")
		case len(names) == maxUploadFiles || header.Size > MaxUploadBytes-all:
			return nil, unfit("an upload may have at most %d files and %d GiB", maxUploadFiles, MaxUploadBytes>>30)
		}
		names, all = append(names, filepath.Clean(header.Name)), all+header.Size
		if err := room(header.Size, all); err != nil {
			return nil, err
		}
		fmt.Fprintf(digest, "%q %d\n", header.Name, header.Size)
		if err := writeNew(filepath.Join(dir, header.Name), io.TeeReader(archive, digest), buffer); IsFull(err) {
			return nil, watch.Cause(err)
		} else if err != nil {
			return nil, unfit("file %d of the upload cannot be unpacked: %w", len(names), watch.Cause(err))
		}
	}
}

func writeNew(path string, content io.Reader, buffer []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, buffer)
	return errors.Join(err, file.Close())
}

// Record enters the upload's files in the ledger, all at once, so that no quiet period is needed.
func (u *Upload) Record(by Actor, readings []Reading) error {
	return u.store.update(func(t *transaction) {
		t.recordAll(readings, 0)
		var rows []int64
		for _, file := range u.Files {
			rows = append(rows, t.fileRow(file.ID()))
		}
		u.rows = t.json(rows)
		for _, series := range column[string](t, seriesOfFiles, u.rows) {
			t.audit(by, "upload", series, "")
		}
	})
}

const seriesOfFiles = `SELECT DISTINCT series FROM entries WHERE file IN (SELECT value FROM json_each(?))`

// Series returns the rows that the recorded files belong to.
func (u *Upload) Series() ([]api.Series, error) {
	return loadRows(u.store.db, `WHERE s.id IN (`+seriesOfFiles+`) ORDER BY s.arrived, s.source`, u.rows)
}

// Close removes the files. A series that has not been built from them goes too.
func (u *Upload) Close() error {
	var ids []watch.ID
	for _, file := range u.Files {
		ids = append(ids, file.ID())
	}
	return errors.Join(u.store.Lose(ids), watch.Cause(os.RemoveAll(u.dir)))
}

// sweepUploads removes the uploads that a crash cut short.
func (s *Store) sweepUploads() error {
	if err := errors.Join(watch.Cause(os.RemoveAll(s.uploads())), os.MkdirAll(s.uploads(), 0o700)); err != nil {
		return err
	}
	return s.update(func(t *transaction) {
		t.lose(column[int64](t, `SELECT id FROM files WHERE gone IS NULL AND instr(drop_folder, ?) = 1`, s.uploads()))
	})
}

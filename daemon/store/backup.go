package store

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ParcelsDir returns where, in a state folder, a backup that was unpacked has its parcels.
func ParcelsDir(state string) string { return filepath.Join(Dir(state), "parcels") }

// Backup writes the store as it stands to a tar archive, which unpacks into a state folder.
// addParcels may fill a folder, which comes back as ParcelsDir.
func (s *Store) Backup(by Actor, w io.Writer, addParcels func(dir string) error) error {
	draft, err := s.NewDraft()
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := s.update(func(t *transaction) { t.audit(by, "backup", "", "") }); err != nil {
		return err
	}
	if err := s.snapshot(Dir(draft.Dir)); err != nil {
		return err
	}
	if err := addParcels(ParcelsDir(draft.Dir)); err != nil {
		return err
	}
	// The database sorts after the arrays, so Open refuses what an archive that was cut short leaves.
	buffered := bufio.NewWriterSize(w, blockSize)
	archive := tar.NewWriter(buffered)
	if err := archive.AddFS(os.DirFS(draft.Dir)); err != nil {
		return err
	}
	return cmp.Or(archive.Close(), buffered.Flush())
}

// snapshot copies the database and links the arrays, so that the store can move on meanwhile.
func (s *Store) snapshot(dir string) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := os.MkdirAll(filepath.Join(dir, arraysName), 0o700); err != nil {
		return err
	}
	arrays, err := collect(s.db, func(a *arrayRow) []any { return []any{&a.bundle, &a.name} }, `SELECT bundle, name FROM arrays`)
	if err != nil {
		return err
	}
	for _, a := range arrays {
		bundle := filepath.Join(dir, arraysName, a.bundle)
		if err := os.MkdirAll(bundle, 0o700); err != nil {
			return err
		}
		// An array that is missing is damage, which the restored store deals with as this one would.
		if err := os.Link(filepath.Join(s.bundleDir(a.bundle), a.name), filepath.Join(bundle, a.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_, err = s.db.Exec(`VACUUM INTO ?`, filepath.Join(dir, databaseName))
	return err
}

package store

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Format is the version of the store that this program writes. schema/N.sql turns N-1 into N.
const Format = 1

//go:embed schema
var schema embed.FS

// checkFormat refuses, before anything is written, a store that this program could harm.
func (s *Store) checkFormat() error {
	version := 0
	if _, err := os.Stat(filepath.Join(s.dir, databaseName)); err == nil {
		if version, err = s.readFormat(); err != nil {
			return fmt.Errorf("its database cannot be read (%w); restore a backup", err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if version > Format {
		return fmt.Errorf("it has format %d, and this voxroom knows only up to %d; install a newer one", version, Format)
	}
	if version == 0 {
		// With no rows, every array would be swept away as a leftover.
		if bundles, _ := os.ReadDir(filepath.Join(s.dir, arraysName)); len(bundles) > 0 {
			return errors.New("it has arrays but no database; restore a backup, or move it away to start afresh")
		}
	}
	return nil
}

func (s *Store) readFormat() (version int, err error) {
	// Even a reader creates the files of the write-ahead log, unless it is told that there is none.
	options := "immutable=1"
	if _, err := os.Stat(filepath.Join(s.dir, databaseName+"-wal")); err == nil {
		options = "mode=ro"
	} else if _, err := os.Stat(filepath.Join(s.dir, databaseName+"-journal")); err == nil {
		options = "mode=rw" // a crash while the database was being created has to be rolled back
	}
	db, err := sql.Open("sqlite3", s.databaseURL(options))
	if err != nil {
		return 0, err
	}
	defer db.Close()
	err = db.QueryRow(`PRAGMA user_version`).Scan(&version)
	return version, err
}

// migrate brings the database to the current format in one transaction.
func (s *Store) migrate() error {
	return s.update(func(t *transaction) {
		for version := scalar[int](t, `PRAGMA user_version`) + 1; version <= Format; version++ {
			script, err := schema.ReadFile(fmt.Sprintf("schema/%d.sql", version))
			t.fail(err)
			t.exec(fmt.Sprintf("%s\nPRAGMA user_version = %d;", script, version))
		}
	})
}

// sweep removes what a crash left behind.
func (s *Store) sweep() error {
	arrays, incomplete := s.Folders()
	if err := errors.Join(os.RemoveAll(incomplete), os.MkdirAll(incomplete, 0o700), os.MkdirAll(arrays, 0o700), s.lock.Sync()); err != nil {
		return err
	}
	found, err := os.ReadDir(arrays)
	if err != nil {
		return err
	}
	return s.update(func(t *transaction) {
		for _, bundle := range found {
			if !scalar[bool](t, `SELECT count(*) FROM bundles WHERE id = ?`, bundle.Name()) {
				t.discarded = append(t.discarded, bundle.Name())
			}
		}
	})
}

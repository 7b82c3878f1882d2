package store

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"voxroom/internal/api"
	"voxroom/internal/volume"
)

// Format is the version of the store that this program writes. schema/N.sql turns N-1 into N.
const Format = 3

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

// fillGeometries completes the migration from format 1, whose geometries are in its arrays.
func (s *Store) fillGeometries() error {
	refs, err := collect(s.db, func(r *api.VolumeRef) []any { return []any{&r.Series, &r.Revision, &r.Index} }, `
		SELECT v.series, v.revision, v.number FROM volumes v JOIN revisions r ON r.series = v.series AND r.number = v.revision AND r.bundle IS NOT NULL
		WHERE NOT EXISTS (SELECT 1 FROM geometries WHERE series = v.series AND revision = v.revision AND volume = v.number)`)
	if err != nil {
		return err
	}
	// Reading a header may start a transaction of its own, so each batch is read first.
	for batch := range slices.Chunk(refs, 256) {
		found := map[api.VolumeRef]volume.Geometry{}
		for _, ref := range batch {
			// One that cannot be read cannot be drawn on either, and the next Open tries again.
			if h, err := s.Header(ref); err == nil {
				found[ref] = h.Geometry
			}
		}
		if err := s.update(func(t *transaction) {
			for ref, g := range found {
				t.recordGeometry(ref, g)
			}
		}); err != nil {
			return err
		}
	}
	return nil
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

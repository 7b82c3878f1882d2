package store

import (
	"errors"

	"voxroom/internal/api"
)

// Patient returns the rows of the patient whom a series belongs to. Where files name no patient,
// that is the series' study.
func (s *Store) Patient(series string) ([]api.Series, error) {
	rows, err := loadRows(s.db, `WHERE s.patient = (SELECT patient FROM series WHERE id = ?) ORDER BY s.arrived`, series)
	if err == nil && len(rows) == 0 {
		err = ErrNotFound
	}
	return rows, err
}

// Erase removes all that the store holds of the patient whom a series belongs to, and returns the
// IDs of the rows. What stays is a hash of each dropped file's path, so that it is not read again.
func (s *Store) Erase(by Actor, series string) (erased []string, err error) {
	err = s.update(func(t *transaction) {
		erased = column[string](t, `SELECT id FROM series WHERE patient = (SELECT patient FROM series WHERE id = ?)`, series)
		if len(erased) == 0 {
			t.fail(ErrNotFound)
		}
		for _, series := range erased {
			t.changeTwins(series)
			t.discard(`series = ?`, series)
			for _, file := range column[int64](t, `DELETE FROM entries WHERE series = ? RETURNING file`, series) {
				t.exec(`UPDATE files SET reread = NULL, path = iif(EXISTS (SELECT 1 FROM entries WHERE file = ?1), path, NULL) WHERE id = ?1`, file)
			}
			t.exec(`DELETE FROM series WHERE id = ?`, series)
			t.audit(by, "erase", series, "")
			t.changed[series] = true
		}
	})
	if err != nil {
		return nil, err
	}
	// Stale copies of rows linger in the gaps of pages that were split, and in the write-ahead log.
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, err := s.db.Exec(`VACUUM`); err != nil {
		return erased, errors.Join(errTraces, err)
	}
	var blocked bool
	if err := s.db.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&blocked, new(int), new(int)); err != nil || blocked {
		return erased, errors.Join(errTraces, err)
	}
	return erased, nil
}

var errTraces = errors.New("the patient is erased, but traces may remain in the database's unused space until the next erasure")

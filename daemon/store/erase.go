package store

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"voxroom/internal/api"
)

// ErrNames refuses to guess whether two names are one patient's.
var ErrNames = errors.New("series with this ID, issuer and birth date differ in name; " +
	"say with names=all that they are one patient, or with names=same that only this name is meant (--names of 'voxroom erase')")

// Patient returns the rows of the patient whom a series belongs to. Where files name no patient,
// that is the series' study. If names differ and that is left open, it gives all.
func (s *Store) Patient(series string, names api.Names) ([]api.Series, error) {
	return patient(s.db, series, cmp.Or(names, api.AllNames))
}

// Erasable returns the rows that Erase would remove, or its refusal.
func (s *Store) Erasable(series string, names api.Names) ([]api.Series, error) {
	return patient(s.db, series, names)
}

func patient(q querier, series string, names api.Names) ([]api.Series, error) {
	rows, err := loadRows(q, `WHERE s.patient = (SELECT patient FROM series WHERE id = ?) ORDER BY s.arrived`, series)
	own := slices.IndexFunc(rows, func(row api.Series) bool { return row.ID == series })
	if own < 0 {
		return nil, cmp.Or(err, ErrNotFound)
	}
	name := spelling(rows[own])
	switch other := func(row api.Series) bool { return spelling(row) != name }; {
	case names == api.SameName:
		rows = slices.DeleteFunc(rows, other)
	case names != api.AllNames && slices.ContainsFunc(rows, other):
		return nil, ErrNames
	}
	return rows, err
}

// spelling returns a patient's name less what scanners vary: case, commas, and DICOM's separators.
func spelling(row api.Series) string {
	return strings.Join(strings.FieldsFunc(strings.ToUpper(row.Identity.PatientName), func(r rune) bool { return strings.ContainsRune("^=, ", r) }), " ")
}

// Erase removes all that the store holds of the patient whom a series belongs to, and returns the
// IDs of the rows. What stays is a hash of each dropped file's path, so that it is not read again.
func (s *Store) Erase(by Actor, series string, names api.Names) (erased []string, err error) {
	err = s.update(func(t *transaction) {
		rows, err := patient(t.tx, series, names)
		t.fail(err)
		for _, row := range rows {
			erased = append(erased, row.ID)
		}
		for _, series := range erased {
			t.changeTwins(series)
			t.discardDerived(series)
			t.discard(`series = ?`, series)
			for _, file := range column[int64](t, `DELETE FROM entries WHERE series = ? RETURNING file`, series) {
				// An import's folder may be named after the patient. A file that returns brings its own.
				t.exec(`UPDATE files SET reread = NULL, path = iif(EXISTS (SELECT 1 FROM entries WHERE file = ?1), path, NULL),
					drop_folder = iif(gone IS NULL AND instr(drop_folder, ?2) != 1, drop_folder, '') WHERE id = ?1`, file, s.uploads())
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

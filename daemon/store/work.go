package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"voxroom/internal/api"
)

// WorkKind is a kind of users' work.
type WorkKind string

// The kinds.
const (
	Structure   WorkKind = "structure"
	Measurement WorkKind = "measurement"
)

// ErrNoWork means that no structure or measurement has an ID or version.
var ErrNoWork = errors.New("there is no such structure, measurement or version")

// Work is one version of a structure or a measurement.
type Work struct {
	api.Work
	Kind        WorkKind
	Fields      []byte // JSON, as on the socket
	State, Mask []byte

	number   int // of the version whose content this is
	checksum int64
}

func (w *Work) sum() int64 {
	digest := xxhash.New()
	for _, part := range [][]byte{w.Fields, w.State, w.Mask} {
		_, _ = digest.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(part)))) // a hash never fails
		_, _ = digest.Write(part)
	}
	return int64(digest.Sum64())
}

// Columns of content for loadWorks.
const (
	withContent = `c.state, c.mask`
	lessContent = `NULL, NULL`
)

// isLatest holds for the content that stands for a work: its last that is sound.
const isLatest = `c.number = (SELECT max(number) FROM contents WHERE work = w.id AND NOT damaged)`

// loadWorks returns the sound versions that a condition selects, as they were drawn. One that stands
// in for a damaged later one has that one's number, and is to be reviewed.
func loadWorks(q querier, content, where string, args ...any) ([]Work, error) {
	return collect(q, func(w *Work) []any {
		return []any{
			&w.ID, &w.Series, &w.Kind, &w.Author, fromMillis{&w.Created}, &w.ConflictOf, &w.number, &w.Editor, fromMillis{&w.Saved}, &w.Revision, &w.Volume,
			&w.Earlier, &w.Version, &w.Deleted, &w.Review, &w.checksum, &w.Fields, &w.State, &w.Mask,
		}
	}, `SELECT w.id, w.series, w.kind, w.author, w.created, w.conflict_of, v.number, v.editor, v.saved, v.revision, v.volume,
			NOT `+isLatest+`, iif(`+isLatest+`, w.version, v.number), iif(`+isLatest+`, w.deleted, v.deleted),
			v.review OR (`+isLatest+` AND v.number < w.version), c.checksum, c.fields, `+content+`
		FROM works w JOIN contents c ON c.work = w.id AND NOT c.damaged JOIN versions v ON v.work = c.work AND v.number = c.number
		WHERE `+where+` ORDER BY w.created, w.rowid, v.number`, args...)
}

// soundWorks is loadWorks with content that has matched its checksum.
func (s *Store) soundWorks(where string, args ...any) ([]Work, error) {
	for {
		works, err := loadWorks(s.db, withContent, where, args...)
		bad := slices.IndexFunc(works, func(w Work) bool { return w.sum() != w.checksum })
		if err != nil || bad < 0 {
			return works, err
		}
		if err := s.update(func(t *transaction) {
			w := works[bad]
			t.exec(`UPDATE contents SET damaged = 1 WHERE work = ? AND number = ?`, w.ID, w.number)
			s.noteDamage(t, w.Series, w.label())
			t.edited(w.Series)
			slog.Warn("a damaged version was set aside", "series", w.Series, string(w.Kind), w.ID)
		}); err != nil {
			return nil, err
		}
	}
}

// label names a work in the audit trail.
func (w *Work) label() string { return string(w.Kind) + " " + w.ID }

// Works lists a series' works of one kind on its current revision, less masks and states. With all,
// it adds the deleted ones and the earlier versions that are kept.
func (s *Store) Works(series string, kind WorkKind, all bool) (works []Work, err error) {
	if _, found := s.Worklist.Row(series); !found {
		return nil, ErrNotFound
	}
	const where = `w.series = ? AND w.kind = ? AND (? OR NOT w.deleted AND ` + isLatest + `)`
	works, err = loadWorks(s.db, lessContent, where, series, kind, all)
	// A structure's checksum takes in its mask, so a list reads those only on a sign of damage.
	if slices.ContainsFunc(works, func(w Work) bool { return !json.Valid(w.Fields) || kind == Measurement && w.sum() != w.checksum }) {
		if err = s.checkWorks(series); err == nil {
			works, err = loadWorks(s.db, lessContent, where, series, kind, all)
		}
	}
	if err != nil {
		return nil, err
	}
	return works, s.carry(works)
}

// Work returns a version of a work on its series' current revision, or the latest for version 0.
func (s *Store) Work(kind WorkKind, id string, version int) (Work, error) {
	works, err := s.soundWorks(`w.kind = ?1 AND w.id = ?2 AND iif(?3 IN (0, w.version), `+isLatest+`, c.number = ?3)`, kind, id, version)
	if err != nil {
		return Work{}, err
	} else if len(works) == 0 {
		return Work{}, ErrNoWork
	}
	err = s.carry(works)
	return works[0], err
}

// checkWorks compares a series' works with their checksums.
func (s *Store) checkWorks(series string) error {
	ids, err := collect(s.db, func(id *string) []any { return []any{id} }, `SELECT id FROM works WHERE series = ?`, series)
	for _, id := range ids {
		_, failure := s.soundWorks(`w.id = ?`, id)
		err = errors.Join(err, failure)
	}
	return err
}

// fromMillis scans a column of Unix milliseconds into a time.
type fromMillis struct{ target *time.Time }

func (m fromMillis) Scan(value any) error {
	millis, _ := value.(int64)
	*m.target = time.UnixMilli(millis).UTC()
	return nil
}

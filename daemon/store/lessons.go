package store

import (
	"time"

	"voxroom/internal/api"
)

// Lesson is a sample for the classifier. It goes when its patient is erased, and outlasts eviction.
type Lesson struct {
	api.Lesson
	Description []byte
}

// teach replaces the lesson of a series, and that of any other with the very same voxels.
func (t *transaction) teach(by Actor, series, name string, description []byte) {
	for _, other := range column[string](t, `DELETE FROM lessons WHERE series = ? OR description = ? RETURNING series`, series, string(description)) {
		if other != series || description == nil {
			t.audit(by, "unteach", other, "")
		}
	}
	if description != nil {
		t.exec(`INSERT INTO lessons (series, type, user, taught, description) VALUES (?, ?, ?, ?, ?)`, series, name, by.Name, t.now, string(description))
		t.audit(by, "teach", series, name)
	}
}

// Unteach drops the lesson of a series.
func (s *Store) Unteach(by Actor, series string) error {
	return s.update(func(t *transaction) {
		if !scalar[bool](t, `SELECT 1 FROM lessons WHERE series = ?`, series) {
			t.fail(unfit("nothing was taught with that series"))
		}
		t.teach(by, series, "", nil)
	})
}

// Lessons returns the lessons, oldest first.
func (s *Store) Lessons() ([]Lesson, error) {
	var lessons []Lesson
	var l Lesson
	var taught int64
	err := each(s.db, []any{&l.Series, &l.Type, &l.User, &taught, &l.Description}, func() {
		l.Time = time.UnixMilli(taught).UTC()
		lessons = append(lessons, l)
	}, `SELECT series, type, user, taught, description FROM lessons ORDER BY id`)
	return lessons, err
}

// LessonsVersion returns a value that is the same only for the same lessons, as IDs are never used twice.
func (s *Store) LessonsVersion() (version string, err error) {
	err = s.db.QueryRow(`SELECT count(*) || ' ' || coalesce(max(id), 0) FROM lessons`).Scan(&version)
	return version, err
}

package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"voxroom/internal/api"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

const (
	// sittingTime is the pause after which what a user left is kept as an earlier version.
	sittingTime = time.Hour
	// editTime is how long one record in the audit trail stands for a user's saves of one work.
	editTime = 10 * time.Minute
	// maxWorks bounds the structures, and the measurements, of one series.
	maxWorks = 5000
)

// ErrChanged refuses the deletion of a version that is not the latest.
var ErrChanged = errors.New("it has been changed meanwhile, and was not deleted")

// Unfit is the refusal of an edit that could not be right.
type Unfit struct{ error }

func unfit(format string, args ...any) error { return Unfit{fmt.Errorf(format, args...)} }

// Save makes w the next version of its work, or the first. If it does not build on the latest, it
// becomes a work of its own, so that both are kept. The same request always gets the same answer.
func (s *Store) Save(by Actor, w Work) (saved api.Work, err error) {
	var mask structure.Mask
	if w.Kind == Structure {
		if err := mask.UnmarshalBinary(w.Mask); err != nil {
			return saved, Unfit{err}
		}
	}
	w.Deleted, w.checksum = false, w.sum()
	request := w.request(by)
	err = s.update(func(t *transaction) {
		if t.answered(request, &saved) {
			return
		}
		var dims [3]int
		if !t.scan([]any{&dims[0], &dims[1], &dims[2]}, `SELECT columns, rows, slices FROM volumes JOIN geometries g USING (series, revision)
			WHERE series = ? AND revision = ? AND number = ? AND g.volume = number`, w.Series, w.Revision, w.Volume) {
			t.fail(ErrNotFound)
		} else if w.Kind == Structure && mask.Dims() != dims {
			t.fail(unfit("the mask has the size %v, but its volume has %v", mask.Dims(), dims))
		}

		var latest Work
		action, conflictOf := "edit", ""
		known := t.scan([]any{&latest.Series, &latest.Kind, &latest.Version, &latest.Deleted}, `SELECT series, kind, version, deleted FROM works WHERE id = ?`, w.ID)
		switch {
		case !known:
			action = "create" // whatever it builds on, as a restored backup may lack that
		case latest.Series != w.Series || latest.Kind != w.Kind:
			t.fail(unfit("%s is the ID of another series' work, or of another kind", w.ID))
		case latest.Version != w.Version:
			action, conflictOf, w.ID, known = "conflict", w.ID, api.NewID(), false
		case latest.Deleted:
			action = "restore"
		}
		if !known {
			if scalar[int](t, `SELECT count(*) FROM works WHERE series = ? AND NOT deleted AND kind = ?`, w.Series, w.Kind) >= maxWorks {
				t.fail(unfit("a series can have at most %d of each, structures and measurements", maxWorks))
			}
			t.exec(`INSERT INTO works (id, series, kind, author, created, conflict_of, version, deleted) VALUES (?, ?, ?, ?, ?, ?, 0, 0)`,
				w.ID, w.Series, w.Kind, by.Name, t.now, conflictOf)
		}
		t.addVersion(by, action, &w, request)
		t.answered(request, &saved)
	})
	return saved, err
}

// Delete adds a version that hides a work and keeps its content.
func (s *Store) Delete(by Actor, kind WorkKind, id string, version int) (deleted api.Work, err error) {
	request := (&Work{Kind: kind, Work: api.Work{ID: id, Version: version, Deleted: true}}).request(by)
	err = s.update(func(t *transaction) {
		if t.answered(request, &deleted) {
			return
		}
		works, err := loadWorks(t.tx, withContent, `w.kind = ? AND w.id = ? AND `+isLatest, kind, id)
		switch t.fail(err); {
		case len(works) == 0:
			t.fail(ErrNoWork)
		case works[0].Deleted:
			deleted = works[0].Work
		case works[0].Version != version:
			t.fail(ErrChanged)
		default:
			works[0].Deleted = true
			t.addVersion(by, "delete", &works[0], request)
			t.answered(request, &deleted)
		}
	})
	return deleted, err
}

// request identifies all that a user asks in saving w.
func (w *Work) request(by Actor) []byte {
	sum := sha256.Sum256(fmt.Appendln(nil, by.UID, w.Kind, w.ID, w.Series, w.Revision, w.Volume, w.Version, w.Review, w.Deleted, w.checksum))
	return sum[:16]
}

// answered gives the version that a request has made, if it has.
func (t *transaction) answered(request []byte, w *api.Work) bool {
	return t.scan([]any{
		&w.ID, &w.Series, &w.Author, fromMillis{&w.Created}, &w.ConflictOf,
		&w.Version, &w.Editor, fromMillis{&w.Saved}, &w.Revision, &w.Volume, &w.Review, &w.Deleted,
	}, `SELECT id, series, author, created, conflict_of, number, editor, saved, revision, volume, review, v.deleted
		FROM versions v JOIN works w ON w.id = v.work WHERE request = ?`, request)
}

func (t *transaction) addVersion(by Actor, action string, w *Work, request []byte) {
	number := scalar[int](t, `UPDATE works SET version = version + 1, deleted = ? WHERE id = ? RETURNING version`, w.Deleted, w.ID)
	// The last two contents stay, in case one is damaged, and so does the last of each user, sitting
	// and revision. This comes first, so that the new content can take the pages that it frees.
	t.exec(`DELETE FROM contents WHERE work = ?1 AND number = ?2 AND EXISTS (
		SELECT 1 FROM versions old JOIN versions next USING (work, uid, revision)
		WHERE work = ?1 AND old.number = ?2 AND next.number = ?2 + 1 AND next.saved - old.saved < ?3)`, w.ID, number-2, sittingTime.Milliseconds())
	t.exec(`INSERT INTO versions (work, number, request, uid, editor, saved, revision, volume, review, deleted) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		w.ID, number, request, by.UID, by.Name, t.now, w.Revision, w.Volume, w.Review, w.Deleted)
	t.exec(`INSERT INTO contents (work, number, checksum, fields, state, mask) VALUES (?, ?, ?, ?, ?, ?)`, w.ID, number, w.checksum, string(w.Fields), w.State, w.Mask)
	if action != "edit" || !scalar[bool](t, `SELECT uid = ? AND time > ? FROM audit WHERE series = ? AND detail = ? ORDER BY id DESC LIMIT 1`,
		by.UID, t.now-editTime.Milliseconds(), w.Series, w.label()) {
		t.audit(by, action, w.Series, w.label())
	}
	t.edited(w.Series)
}

// edited tells viewers that a series' works have changed.
func (t *transaction) edited(series string) {
	t.exec(`UPDATE series SET edits = edits + 1 WHERE id = ?`, series)
	t.changed[series] = true
}

// SetSpacing keeps the spacing that a user has entered for a series.
func (s *Store) SetSpacing(by Actor, series string, mm volume.Vec) error {
	return s.update(func(t *transaction) {
		if !scalar[bool](t, `UPDATE series SET spacing = ? WHERE id = ? AND revision > 0 RETURNING 1`, t.json(mm), series) {
			t.fail(ErrNotFound)
		}
		if scalar[bool](t, `SELECT coalesce(min(geometry ->> 'scaled'), 0) FROM geometries g JOIN series s ON s.id = g.series AND s.revision = g.revision WHERE s.id = ?`, series) {
			t.fail(unfit("the series' files give its spacing"))
		}
		t.audit(by, "spacing", series, fmt.Sprintf("%g × %g × %g mm", mm[0], mm[1], mm[2]))
		t.changed[series] = true
	})
}

package store

import (
	"os"
	"strings"
	"time"

	"voxroom/internal/api"
)

// Actor is whoever does something that the audit trail records.
type Actor struct {
	UID  int
	Name string
}

// Daemon is the actor of what happens by itself.
var Daemon = Actor{os.Geteuid(), "voxroom"}

func (t *transaction) audit(by Actor, action, series, detail string) {
	t.exec(`INSERT INTO audit (time, uid, user, action, series, detail) VALUES (?, ?, ?, ?, ?, ?)`, t.now, by.UID, by.Name, action, series, detail)
}

// noteDamage enters in the trail what has not matched its checksum.
func (s *Store) noteDamage(t *transaction, series, what string) {
	t.audit(Daemon, "damage", series, what)
	s.damaged.Store(t.now)
}

// Damaged returns when damage was last found since Open, or a time long past.
func (s *Store) Damaged() time.Time { return time.UnixMilli(s.damaged.Load()) }

// RecordView notes that someone has read a series' images.
func (s *Store) RecordView(by Actor, series string) error {
	return s.update(func(t *transaction) {
		t.audit(by, "view", series, "")
		t.exec(`UPDATE series SET used = ? WHERE id = ?`, t.now, series)
	})
}

// RecordExport notes that someone writes out a series' images or structures.
func (s *Store) RecordExport(by Actor, series string, export api.Export) error {
	return s.update(func(t *transaction) {
		if !scalar[bool](t, `SELECT 1 FROM series WHERE id = ?`, series) {
			t.fail(ErrNotFound)
		}
		t.audit(by, "export", series, strings.Join(append([]string{export.Format}, export.Structures...), " "))
	})
}

// Audit returns the trail from a time on, oldest first: all of it, or else that of one series.
func (s *Store) Audit(since time.Time, series string) ([]api.AuditRecord, error) {
	records := []api.AuditRecord{}
	var r api.AuditRecord
	var at int64
	err := each(s.db, []any{&at, &r.UID, &r.User, &r.Action, &r.Series, &r.Detail}, func() {
		r.Time = time.UnixMilli(at).UTC()
		records = append(records, r)
	}, `SELECT time, uid, user, action, series, detail FROM audit WHERE time >= ? AND ?2 IN ('', series) ORDER BY id`, since.UnixMilli(), series)
	return records, err
}

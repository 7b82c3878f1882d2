package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"voxroom/internal/api"
)

// Kind is a kind of queued job.
type Kind string

// The kinds.
const (
	Assemble Kind = "assemble"
	Analyse  Kind = "analyse"
)

// Never is how long to wait when nothing is queued.
const Never = 24 * time.Hour

// Job is a job as it stood when it was taken. It stays queued until its outcome is recorded.
type Job struct {
	Series, Study string
	Volume        api.VolumeRef // to analyse
	Settled       time.Time     // the end of the quiet period
	Attempts      int           // that have failed

	kind        Kind
	id, version int64
}

// enqueue adds a job, or notes that the input of a queued one has changed.
//
// A study's first job gets the turn now being served, and each further one the next. A study of
// many series thus holds up a later one by a single job.
func (t *transaction) enqueue(series string, kind Kind, volume int, delay time.Duration) {
	t.exec(`
		WITH own AS (
			SELECT j.* FROM series me CROSS JOIN series s ON s.study = me.study CROSS JOIN jobs j ON j.series = s.id WHERE me.id = ?1)
		INSERT INTO jobs (series, kind, volume, settled, due, urgency, turn) VALUES (?1, ?2, ?3, ?4, ?4,
			(SELECT coalesce(max(urgency), 0) FROM own WHERE series = ?1 AND urgency > 0),
			max((SELECT coalesce(max(turn) + 1, 0) FROM own WHERE kind = ?2),
				(SELECT coalesce(min(turn), 0) FROM jobs WHERE kind = ?2 AND urgency = 0)))
		ON CONFLICT DO UPDATE SET settled = ?4, due = ?4, version = version + 1, attempts = 0`,
		series, kind, volume, t.now+delay.Milliseconds())
	t.changed[series] = true
}

// Next returns the first job that is due and not of a busy study. With none, it returns nil and
// how long until one may be.
func (s *Store) Next(kind Kind, busyStudies map[string]bool) (*Job, time.Duration, error) {
	busy, err := json.Marshal(busyStudies)
	if err != nil {
		return nil, 0, err
	}
	now := s.now().UnixMilli()
	job := Job{kind: kind}
	var settled int64
	err = s.db.QueryRow(`
		SELECT j.id, version, series, study, revision, volume, settled, attempts
		FROM jobs j INDEXED BY jobs_in_order CROSS JOIN series s ON s.id = j.series
		WHERE kind = ? AND due <= ? AND study NOT IN (SELECT key FROM json_each(?) WHERE key IS NOT NULL)
		ORDER BY urgency DESC, turn, j.id LIMIT 1`, kind, now, string(busy)).
		Scan(&job.id, &job.version, &job.Series, &job.Study, &job.Volume.Revision, &job.Volume.Index, &settled, &job.Attempts)
	if err == nil {
		job.Volume.Series, job.Settled = job.Series, time.UnixMilli(settled)
		return &job, 0, nil
	} else if !errors.Is(err, sql.ErrNoRows) {
		return nil, 0, err
	}
	var wait int64
	err = s.db.QueryRow(`SELECT coalesce(min(due) - ?2, ?3) FROM jobs WHERE kind = ?1 AND due > ?2`, kind, now, Never.Milliseconds()).Scan(&wait)
	return nil, time.Duration(wait) * time.Millisecond, err
}

// Outdated reports whether a job's input has changed since it was taken.
func (s *Store) Outdated(job *Job) (outdated bool, err error) {
	err = s.db.QueryRow(`SELECT NOT EXISTS (SELECT 1 FROM jobs WHERE id = ? AND version = ?)`, job.id, job.version).Scan(&outdated)
	return outdated, err
}

// PutOff delays a job, and counts a failed attempt if told to.
func (s *Store) PutOff(job *Job, delay time.Duration, failed bool) error {
	return s.update(func(t *transaction) {
		t.exec(`UPDATE jobs SET due = ?, attempts = attempts + ? WHERE id = ? AND version = ?`, t.now+delay.Milliseconds(), failed, job.id, job.version)
	})
}

// GiveUp ends a job that has no result. What the series had before stays viewable.
func (s *Store) GiveUp(job *Job, outcome api.State, reason string) error {
	return s.update(func(t *transaction) {
		if t.finish(job) {
			t.exec(`UPDATE series SET outcome = ?, reason = ?, whole = whole AND ? WHERE id = ?`, outcome, reason, job.kind == Analyse, job.Series)
		}
	})
}

// Abandon ends the assembly of a series whose files are all gone.
func (s *Store) Abandon(job *Job) error {
	return s.update(func(t *transaction) {
		if t.finish(job) {
			t.dropIfEmpty(job.Series)
			t.exec(`UPDATE series SET outcome = 'failed', reason = 'its files are gone; send it again' WHERE id = ? AND revision = 0`, job.Series)
		}
	})
}

// finish takes a job off the queue, unless its input has changed or its series is gone.
func (t *transaction) finish(job *Job) bool {
	t.changed[job.Series] = true
	return scalar[bool](t, `DELETE FROM jobs WHERE id = ? AND version = ? RETURNING 1`, job.id, job.version)
}

// Prioritise moves a series to the front of the queues, with the rest of its study behind it. If
// its analysis was evicted, it is made again.
func (s *Store) Prioritise(series string) error {
	return s.update(func(t *transaction) {
		study := scalar[string](t, `UPDATE series SET used = ? WHERE id = ? RETURNING study`, t.now, series)
		if study == "" {
			t.fail(ErrNotFound)
		}
		if scalar[bool](t, `SELECT outcome = '' FROM series WHERE id = ?`, series) {
			t.queueAnalysis(series)
		}
		t.exec(`UPDATE jobs SET urgency = ? + (series = ?) WHERE series IN (SELECT id FROM series WHERE study = ?)`, t.front(), series, study)
	})
}

// front returns an urgency above all others.
func (t *transaction) front() int64 {
	return max(t.now, scalar[int64](t, `SELECT coalesce(max(urgency), 0) + 1 FROM jobs`))
}

// ErrNoFiles means that a series cannot be made again.
var ErrNoFiles = errors.New("its files are no longer in the drop folder; send it again")

// Retry reads a series' files again, and analyses it if that has not succeeded.
func (s *Store) Retry(by Actor, series string, settle time.Duration) error {
	return s.update(func(t *transaction) {
		if !scalar[bool](t, `SELECT 1 FROM series WHERE id = ?`, series) {
			t.fail(ErrNotFound)
		}
		// A first attempt always queues the file's series.
		files := column[int64](t, `UPDATE files SET attempts = 0, reread = ?
			WHERE gone IS NULL AND id IN (SELECT file FROM entries WHERE series = ?) RETURNING id`, t.now, series)
		if scalar[bool](t, `SELECT reason LIKE ? || '%' FROM series WHERE id = ?`, AnalysisFailed, series) {
			t.reanalyse(series) // it may still have the analysis that the failed one was to replace
		}
		t.queueAnalysis(series)
		switch {
		case len(files) > 0:
			t.enqueue(series, Assemble, 0, settle)
		case !t.stored(series):
			t.fail(ErrNoFiles)
		}
		t.audit(by, "retry", series, "")
	})
}

// stored reports whether the arrays of a series' current revision are there.
func (t *transaction) stored(series string) bool {
	return scalar[bool](t, `SELECT bundle IS NOT NULL FROM revisions r JOIN series s ON s.id = r.series AND s.revision = r.number WHERE s.id = ?`, series)
}

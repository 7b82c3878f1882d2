package store

import (
	"time"

	"voxroom/daemon/watch"
	"voxroom/internal/api"
)

const (
	// supersededTime lets a viewer finish reading a revision that a newer one has replaced.
	supersededTime = time.Hour
	// goneTime is how long a share may be away without its files being imported again.
	goneTime = 90 * 24 * time.Hour
)

// Policy says what the store may forget.
type Policy struct {
	MaxAge  time.Duration // since a series was last revised or opened; 0 means no limit
	MaxSize int64         // of the arrays; 0 means no limit
	Reserve int64         // to keep free on the file system
	Recent  time.Duration // a patient with a series used this recently keeps all
}

// expendable selects the stored series that nothing protects. Its argument is the start of "recent".
const expendable = `
	SELECT s.id FROM series s JOIN revisions r ON r.series = s.id AND r.number = s.revision AND r.bundle IS NOT NULL
	WHERE NOT s.pinned
		AND NOT EXISTS (SELECT 1 FROM works WHERE series = s.id AND deleted = 0)
		AND NOT EXISTS (SELECT 1 FROM jobs WHERE series = s.id)
		AND NOT EXISTS (SELECT 1 FROM series WHERE patient = s.patient AND used > ?1) `

// rebuildable holds for a series whose files all still lie in the drop folder.
const rebuildable = `AND s.whole AND (
	SELECT count(*) > 0 AND count(gone) = 0 FROM entries e JOIN files f ON f.id = e.file WHERE series = s.id) `

// Tidy forgets what is past its time, and then, least recently used first, what it must to meet
// the limits on size. It returns how many bytes short of them it remains.
func (s *Store) Tidy(p Policy) (short int64, err error) {
	space, err := s.Space()
	if err != nil {
		return 0, err
	}
	err = s.update(func(t *transaction) {
		recent := t.now - p.Recent.Milliseconds()
		// over is by how much the arrays pass the size limit, and tight by how much they eat into the reserve.
		var over, tight int64
		measure := func() {
			used := scalar[int64](t, `SELECT coalesce(sum(bytes), 0) FROM bundles`)
			if tight = p.Reserve - space.Free - (space.Used - used); p.MaxSize > 0 {
				over = used - p.MaxSize
			}
		}
		measure()
		cutoff := t.now - supersededTime.Milliseconds()
		if max(over, tight) > 0 {
			cutoff = t.now
		}
		t.discardSuperseded(cutoff)
		t.forgetFiles()
		if p.MaxAge > 0 {
			for _, series := range column[string](t, expendable+`AND s.used < ?2`, recent, t.now-p.MaxAge.Milliseconds()) {
				t.evictAutomatically(series, "age")
			}
		}
		for _, stage := range []struct {
			filter string
			need   func() int64
			act    func(series string)
		}{
			{"", func() int64 { return max(over, tight) }, t.discardAnalyses},
			{rebuildable, func() int64 { return max(over, tight) }, func(series string) { t.evictAutomatically(series, "space") }},
			// What may be the only copy goes only under a limit that the admin has set.
			{"", func() int64 { return over }, func(series string) { t.evictAutomatically(series, "space") }},
		} {
			if measure(); stage.need() <= 0 {
				continue
			}
			for _, series := range column[string](t, expendable+stage.filter+`ORDER BY s.used`, recent) {
				const bytes = `SELECT coalesce(sum(bytes), 0) FROM bundles WHERE series = ?`
				before := scalar[int64](t, bytes, series)
				stage.act(series)
				freed := before - scalar[int64](t, bytes, series)
				if over, tight = over-freed, tight-freed; stage.need() <= 0 {
					break
				}
			}
		}
		short = max(over, tight, 0)
	})
	return short, err
}

// discardSuperseded drops the revisions that were replaced before the cutoff, with their analyses,
// and the analyses that were.
func (t *transaction) discardSuperseded(cutoff int64) {
	t.discard(`id IN (SELECT id FROM analyses WHERE replaced <= ?)`, cutoff)
	const superseded = `SELECT r.* FROM revisions r JOIN revisions next ON next.series = r.series AND next.number = r.number + 1
		WHERE r.bundle IS NOT NULL AND next.created <= ?`
	t.discard(`id IN (SELECT a.id FROM analyses a JOIN (`+superseded+`) r ON r.series = a.series AND r.number = a.revision)`, cutoff)
	t.discard(`id IN (SELECT bundle FROM (`+superseded+`))`, cutoff)
}

// forgetFiles drops the ledger's rows of files long gone. Their series can no longer be rebuilt.
func (t *transaction) forgetFiles() {
	cutoff := t.now - goneTime.Milliseconds()
	t.exec(`UPDATE series SET whole = 0 WHERE id IN (SELECT series FROM entries WHERE file IN (SELECT id FROM files WHERE gone < ?))`, cutoff)
	t.exec(`DELETE FROM files WHERE gone < ?`, cutoff)
}

func (t *transaction) discardAnalyses(series string) {
	t.discard(`id IN (SELECT id FROM analyses WHERE series = ?)`, series)
	t.changed[series] = true
}

func (t *transaction) evictAutomatically(series, why string) {
	reason := map[string]string{"age": "removed for its age", "space": "removed to make room"}[why]
	t.evict(series, api.Evicted, reason+"; send it again to restore it")
	t.audit(Daemon, "evict", series, why)
}

// evict drops all of a series' arrays. Its row and its files' stay, so it is not imported again.
func (t *transaction) evict(series string, outcome api.State, reason string) {
	t.discard(`series = ?`, series)
	t.exec(`DELETE FROM jobs WHERE series = ? AND kind = 'analyse'`, series)
	t.exec(`UPDATE series SET outcome = ?, reason = ? WHERE id = ?`, outcome, reason, series)
	t.changed[series] = true
}

// Pin protects a series from eviction, or stops doing so.
func (s *Store) Pin(by Actor, series string, pinned bool) error {
	return s.update(func(t *transaction) {
		if !scalar[bool](t, `UPDATE series SET pinned = ? WHERE id = ? RETURNING 1`, pinned, series) {
			t.fail(ErrNotFound)
		}
		t.audit(by, map[bool]string{true: "pin", false: "unpin"}[pinned], series, "")
		t.changed[series] = true
	})
}

// Spent returns files of a drop folder that the store no longer needs: all that each holds is in
// a stored revision, and its series has had no new file for the given time.
func (s *Store) Spent(drop string, quiet time.Duration) ([]watch.File, error) {
	return collect(s.db, fileFields, `
		WITH safe AS MATERIALIZED (
			SELECT s.id FROM series s JOIN revisions r ON r.series = s.id AND r.number = s.revision AND r.bundle IS NOT NULL
			WHERE s.whole AND NOT EXISTS (SELECT 1 FROM jobs WHERE series = s.id AND kind = 'assemble')
				AND NOT EXISTS (SELECT 1 FROM entries e JOIN files f ON f.id = e.file WHERE series = s.id AND f.read > ?2))
		SELECT drop_folder, path, stamp, size FROM files f
		WHERE drop_folder = ?1 AND gone IS NULL AND path IS NOT NULL
			AND (SELECT min(series IN safe) FROM entries WHERE file = f.id)`, drop, s.now().Add(-quiet).UnixMilli())
}

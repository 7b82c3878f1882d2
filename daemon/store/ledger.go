package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"voxroom/daemon/watch"
	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/internal/api"
)

const (
	// maxReadings bounds the attempts at a file that seems damaged. A writer may have held a lock
	// on it, or the files that show its series may have come after it.
	maxReadings = 3
	// strayRows is how many skipped files of no known format get a row each, and how many damaged
	// ones. A patient's CD carries hundreds, so the rest share a row with those of their folder.
	strayRows = 50
)

// Reading is what a file turned out to hold.
type Reading struct {
	File    watch.File
	Entries []ingest.Entry
}

// Known returns the stamps of a drop folder's files, as a watcher takes them.
func (s *Store) Known(drop string) (map[int64]map[int64]watch.Stamp, error) {
	known := map[int64]map[int64]watch.Stamp{}
	var id watch.ID
	var stamp watch.Stamp
	err := each(s.db, []any{&id.Folder, &id.Name, &stamp}, func() {
		if known[id.Folder] == nil {
			known[id.Folder] = map[int64]watch.Stamp{}
		}
		known[id.Folder][id.Name] = stamp
	}, `SELECT folder_hash, name_hash, stamp FROM files WHERE drop_folder = ? AND gone IS NULL`, drop)
	return known, err
}

// Resume readies the ledger for watching the given drop folders. Files of other folders count as
// gone, and waiting series get a new quiet period, as more files may have come meanwhile.
func (s *Store) Resume(drops []string, settle time.Duration) error {
	return s.update(func(t *transaction) {
		t.lose(column[int64](t, `SELECT id FROM files WHERE gone IS NULL AND drop_folder NOT IN (SELECT value FROM json_each(?))
			AND instr(drop_folder, ?) != 1`, t.json(drops), s.uploads()))
		t.exec(`UPDATE jobs SET settled = ?1, due = ?1 WHERE kind = 'assemble'`, t.now+settle.Milliseconds())
		t.exec(`UPDATE jobs SET due = ? WHERE kind = 'analyse'`, t.now)
	})
}

// Recognise returns the files that need reading. The others are in the ledger as they are: they
// were only out of sight for a while.
func (s *Store) Recognise(files []watch.File) (unread []watch.File, err error) {
	err = s.update(func(t *transaction) {
		for _, file := range files {
			id := file.ID()
			known := scalar[bool](t, `UPDATE files SET gone = NULL, drop_folder = ? WHERE folder_hash = ? AND name_hash = ? AND stamp = ? RETURNING 1`,
				file.Drop, id.Folder, id.Name, file.Stamp)
			if !known {
				unread = append(unread, file)
			}
		}
	})
	return unread, err
}

// Lose notes that files are no longer there.
func (s *Store) Lose(ids []watch.ID) error {
	return s.update(func(t *transaction) {
		var files []int64
		for _, id := range ids {
			files = append(files, t.fileRow(id))
		}
		t.lose(files)
	})
}

func (t *transaction) fileRow(id watch.ID) int64 {
	return scalar[int64](t, `SELECT id FROM files WHERE folder_hash = ? AND name_hash = ?`, id.Folder, id.Name)
}

// lose keeps the row of a file that was imported, so that it is not imported again if it returns.
// Any other file must then be read again, so its row goes.
func (t *transaction) lose(files []int64) {
	left := map[string]bool{}
	for _, file := range files {
		unfinished := column[string](t, `SELECT DISTINCT s.id FROM entries e JOIN series s ON s.id = e.series
			WHERE e.file = ? AND (s.revision = 0 OR EXISTS (SELECT 1 FROM jobs WHERE series = s.id AND kind = 'assemble'))`, file)
		if len(unfinished) == 0 {
			t.exec(`UPDATE files SET gone = ?, reread = NULL WHERE id = ?`, t.now, file)
			continue
		}
		t.exec(`UPDATE series SET whole = 0 WHERE whole AND id IN (SELECT series FROM entries WHERE file = ?)`, file)
		t.exec(`DELETE FROM files WHERE id = ?`, file)
		for _, series := range unfinished {
			left[series] = true
		}
	}
	for series := range left {
		// What a study cannot show stays listed when its files are cleared away.
		if !scalar[bool](t, `SELECT outcome != '' AND identity ->> 'seriesUID' IS NOT NULL FROM series WHERE id = ?`, series) {
			t.dropIfEmpty(series)
		}
	}
}

// dropIfEmpty removes a row that has neither files nor volumes.
func (t *transaction) dropIfEmpty(series string) {
	if scalar[bool](t, `DELETE FROM series WHERE id = ?1 AND revision = 0 AND NOT EXISTS (SELECT 1 FROM entries WHERE series = ?1) RETURNING 1`, series) {
		t.changed[series] = true
	}
}

// Record enters files in the ledger, and starts the quiet period of their series anew.
func (s *Store) Record(readings []Reading, settle time.Duration) error {
	return s.update(func(t *transaction) { t.recordAll(readings, settle) })
}

func (t *transaction) recordAll(readings []Reading, settle time.Duration) {
	joined, left := map[string]bool{}, map[string]bool{}
	for _, reading := range readings {
		t.record(reading, joined, left)
	}
	for series := range left {
		t.exec(`UPDATE series SET whole = 0 WHERE id = ?`, series)
		t.dropIfEmpty(series)
	}
	// By arrival, so that turns are given out in a fixed order.
	ids := slices.AppendSeq([]string{}, maps.Keys(joined))
	for _, series := range column[string](t, `SELECT id FROM series WHERE id IN (SELECT value FROM json_each(?)) ORDER BY rowid`, t.json(ids)) {
		t.enqueue(series, Assemble, 0, settle)
	}
}

func (t *transaction) record(reading Reading, joined, left map[string]bool) {
	file, id := reading.File, reading.File.ID()
	damaged := slices.ContainsFunc(reading.Entries, func(e ingest.Entry) bool { return e.Status == ingest.Damaged })
	var stray *input.Status
	if entry := &reading.Entries[0]; len(reading.Entries) == 1 && entry.Format == "" && entry.Member == "" {
		stray = &entry.Status
		if scalar[bool](t, `SELECT 1 FROM files WHERE stray = ? LIMIT 1 OFFSET ?`, stray, strayRows-1) {
			entry.Key = fmt.Sprintf("%s-in-%x", entry.Status, uint64(id.Folder))
		}
	}

	var row, attempts int64
	t.scan([]any{&row, &attempts}, `
		INSERT INTO files (folder_hash, name_hash, drop_folder, path, stamp, size, stray, read, attempts) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1)
		ON CONFLICT DO UPDATE SET drop_folder = excluded.drop_folder, path = excluded.path, size = excluded.size, stray = excluded.stray,
			read = excluded.read, attempts = iif(stamp = excluded.stamp, attempts + 1, 1), stamp = excluded.stamp, reread = NULL, gone = NULL
		RETURNING id, attempts`, id.Folder, id.Name, file.Drop, []byte(file.Path), file.Stamp, file.Size, stray, t.now)
	if damaged && attempts < maxReadings {
		t.exec(`UPDATE files SET reread = ? WHERE id = ?`, t.now+(2*time.Second).Milliseconds()*attempts*attempts*attempts, row)
	}

	texts := make([]string, len(reading.Entries))
	for i, entry := range reading.Entries {
		texts[i] = t.json(entry)
	}
	if attempts > 1 && slices.Equal(texts, column[string](t, `SELECT entry FROM entries WHERE file = ? ORDER BY rowid`, row)) {
		return
	}
	// A series that was built as lacking this file may turn out not to be its series.
	for _, series := range column[string](t, `SELECT series FROM entries e JOIN series s ON s.id = e.series
		WHERE file = ? AND entry ->> 'status' IS NOT NULL AND s.revision > 0 AND s.outcome = ''`, row) {
		joined[series] = true
	}
	for _, series := range column[string](t, `DELETE FROM entries WHERE file = ? RETURNING series`, row) {
		left[series] = true
	}
	for i, entry := range reading.Entries {
		series := t.openSeries(entry, file.Drop)
		t.exec(`INSERT INTO entries (file, series, entry) VALUES (?, ?, ?)`, row, series, texts[i])
		joined[series] = true
	}
}

// openSeries returns the series that takes an entry, starting one if there is none.
func (t *transaction) openSeries(entry ingest.Entry, drop string) string {
	series := scalar[string](t, `SELECT id FROM series WHERE key = ? AND NOT closed`, entry.Key)
	if series == "" {
		series = api.NewID()
		t.exec(`INSERT INTO series (id, key, study, patient, identity, source, arrived, used) VALUES (?, ?, ?, ?, ?, ?, ?7, ?7)`,
			series, entry.Key, entry.Study, patientOf(entry), t.json(entry.Identity), Relative(drop, entry.String()), t.now)
	}
	return series
}

// patientOf joins studies by ID, issuer and birth date, and never by blanks.
func patientOf(entry ingest.Entry) string {
	who := entry.Identity
	if who.PatientID == "" {
		return entry.Study
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q", who.PatientID, who.Issuer, who.BirthDate))
	return hex.EncodeToString(sum[:16])
}

// Relative returns a path as the worklist shows it.
func Relative(drop, path string) string {
	inside, _ := filepath.Rel(drop, path)
	return strings.ToValidUTF8(cmp.Or(inside, filepath.Base(path)), "\uFFFD")
}

// Rereads returns some files whose next attempt is due, and how long until another's is.
func (s *Store) Rereads(drop string, limit int) ([]watch.File, time.Duration, error) {
	now := s.now().UnixMilli()
	files, err := collect(s.db, fileFields, `SELECT drop_folder, path, stamp, size FROM files WHERE reread <= ? AND drop_folder = ? ORDER BY reread LIMIT ?`, now, drop, limit)
	if err != nil {
		return nil, 0, err
	}
	var wait int64
	err = s.db.QueryRow(`SELECT coalesce(min(reread) - ?1, ?2) FROM files WHERE reread > ?1`, now, Never.Milliseconds()).Scan(&wait)
	return files, time.Duration(wait) * time.Millisecond, err
}

// PutOffRereads delays the next attempt at files that are out of sight or have changed.
func (s *Store) PutOffRereads(files []watch.File, delay time.Duration) error {
	return s.update(func(t *transaction) {
		for _, file := range files {
			id := file.ID()
			t.exec(`UPDATE files SET reread = ? WHERE folder_hash = ? AND name_hash = ? AND reread IS NOT NULL`, t.now+delay.Milliseconds(), id.Folder, id.Name)
		}
	})
}

func fileFields(f *watch.File) []any { return []any{&f.Drop, &f.Path, &f.Stamp, &f.Size} }

// Neighbours returns the entries of the sound DICOM files that were lately read in a file's folder.
func (s *Store) Neighbours(file watch.File) ([]ingest.Entry, error) {
	const lately, most = 10 * time.Minute, 4096
	return collect(s.db, func(e *ingest.Entry) []any { return []any{fromJSON{e}} }, `
		SELECT entry FROM (SELECT id FROM files WHERE folder_hash = ? ORDER BY id DESC LIMIT ?) latest
		CROSS JOIN files f ON f.id = latest.id CROSS JOIN entries e ON e.file = f.id
		WHERE gone IS NULL AND read > ? AND entry ->> 'format' = ? AND entry ->> 'status' IS NULL AND entry ->> 'member' IS NULL`,
		file.ID().Folder, most, s.now().Add(-lately).UnixMilli(), ingest.DICOM)
}

// Sources returns a series' entries and their files, leaving out those that are gone.
func (s *Store) Sources(series string) (entries []ingest.Entry, files []watch.File, err error) {
	var entry ingest.Entry
	var file watch.File
	err = each(s.db, append(fileFields(&file), fromJSON{&entry}), func() {
		entries, entry = append(entries, entry), ingest.Entry{}
		files = append(files, file)
	}, `SELECT drop_folder, path, stamp, size, entry FROM entries e JOIN files f ON f.id = e.file
		WHERE series = ? AND gone IS NULL ORDER BY path, e.rowid`, series)
	return entries, slices.Compact(files), err
}

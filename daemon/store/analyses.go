package store

import (
	"errors"
	"fmt"
	"strings"

	"voxroom/internal/api"
	"voxroom/internal/volume"
)

// AnalysisFailed begins the reason of a series whose analysis was given up.
const AnalysisFailed = "the analysis failed: "

// Making is what an analysis's arrays follow from.
type Making struct {
	Model, ModelHash string
	Inputs           string // see [InputsOf]
}

// Verdict is what an analysis says of its series.
type Verdict struct {
	Type       string
	Confidence float64
	Note       string
}

// Analysed is the outcome of an analyse job.
type Analysed struct {
	Making
	Verdict
	Backend string
	// Codebook is the analysis that lent its codebook, or "".
	Codebook string
	// Review lists other series whose choice of model this one may have changed.
	Review []string
	// Join lists series that have proved to be of this one's study.
	Join []string
}

// InputsOf returns what stands for the channels of an analysis, or "" if it has only one.
func InputsOf(channels []api.VolumeRef) string {
	var inputs []string
	for _, ref := range channels {
		inputs = append(inputs, fmt.Sprint(ref.Series, ":", ref.Revision))
	}
	if len(inputs) == 1 {
		return ""
	}
	return strings.Join(inputs, " ")
}

// PublishAnalysis makes a draft the analysis of the job's volume, unless the series has moved on.
// With no draft the volume keeps the analysis that it has, which takes the verdict.
func (s *Store) PublishAnalysis(job *Job, draft *Draft, a Analysed) error {
	if draft != nil {
		if err := draft.seal(); err != nil {
			return err
		}
	}
	return s.update(func(t *transaction) {
		if !t.finish(job) {
			return
		}
		const current = `series = ?1 AND revision = ?2 AND volume = ?3 AND replaced IS NULL`
		ref := job.Volume
		if draft == nil {
			t.exec(`UPDATE analyses SET type = ?4, confidence = ?5, note = ?6 WHERE `+current, ref.Series, ref.Revision, ref.Index, a.Type, a.Confidence, a.Note)
			t.queueAnalysis(job.Series) // if it was evicted meanwhile
		} else {
			t.exec(`UPDATE analyses SET replaced = ?4 WHERE series = ?1 AND codebook IN (SELECT id FROM analyses WHERE `+current+`) OR `+current,
				ref.Series, ref.Revision, ref.Index, t.now)
			s.publish(t, draft, job.Series)
			t.exec(`INSERT INTO analyses (id, series, revision, volume, type, confidence, note, model, model_hash, inputs, codebook, backend, created)
				VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
				draft.id, ref.Series, ref.Revision, ref.Index, a.Type, a.Confidence, a.Note, a.Model, a.ModelHash, a.Inputs, a.Codebook, a.Backend, t.now)
		}
		t.exec(`UPDATE series SET outcome = '', reason = '' WHERE id = ? AND outcome = 'failed' AND reason LIKE ? || '%'`, job.Series, AnalysisFailed)
		t.join(job.Series, a.Join)
		for _, series := range a.Review {
			t.reanalyse(series)
		}
	})
}

// join makes one study, and one patient, of series whose file names could not tell. The study is a new
// one, as the next file of any of those names may be someone else's.
func (t *transaction) join(series string, others []string) {
	if len(others) == 0 {
		return
	}
	for _, id := range column[string](t, `UPDATE series SET study = ?1, patient = ?1
		WHERE study IN (SELECT study FROM series WHERE id IN (SELECT value FROM json_each(?2))) RETURNING id`, api.NewID(), t.json(append(others, series))) {
		t.changed[id] = true
	}
}

// representative returns the number of a series' representative volume, if that is stored and a volume.
func (t *transaction) representative(series string) (number int, ok bool) {
	ok = t.scan([]any{&number}, `SELECT v.number `+analysable+` WHERE s.id = ?`, series)
	return number, ok
}

// analysable joins each series s to its current revision r and representative volume v, if that can be analysed.
const analysable = `FROM series s
	JOIN revisions r ON r.series = s.id AND r.number = s.revision AND r.bundle IS NOT NULL
	JOIN volumes v ON v.series = s.id AND v.revision = s.revision AND v.number = r.representative AND NOT flat`

// queueAnalysis queues the current representative volume, if it is stored and needs it.
func (t *transaction) queueAnalysis(series string) {
	if number, ok := t.representative(series); ok {
		t.queueVolume(series, number)
	}
}

// queueVolume queues a volume of the current revision, unless it is queued or analysed.
func (t *transaction) queueVolume(series string, number int) {
	if scalar[bool](t, `SELECT NOT EXISTS (SELECT 1 FROM jobs WHERE series = ?1 AND kind = 'analyse' AND volume = ?2)
		AND NOT EXISTS (SELECT 1 FROM analyses a WHERE series = ?1 AND revision = s.revision AND volume = ?2 AND replaced IS NULL
			AND (codebook = '' OR codebook IN (SELECT id FROM analyses WHERE series = ?1 AND replaced IS NULL)))
		FROM series s WHERE id = ?1`, series, number) {
		t.enqueue(series, Analyse, number, 0)
	}
}

// reanalyse has the choice of a series' model made again. It keeps its analysis until there is another.
func (t *transaction) reanalyse(series string) {
	if number, ok := t.representative(series); ok {
		t.enqueue(series, Analyse, number, 0)
	}
}

// Reanalyse queues series behind all other work, where they stay until they are opened.
func (s *Store) Reanalyse(by Actor, series []string) error {
	return s.update(func(t *transaction) {
		for _, id := range series {
			t.reanalyse(id)
			t.exec(`UPDATE jobs SET urgency = -1 WHERE series = ? AND kind = 'analyse' AND urgency = 0`, id)
			t.audit(by, "reanalyse", id, "")
		}
	})
}

// AnalyseVolume queues another volume of a series' current revision, at the front.
func (s *Store) AnalyseVolume(series string, number int) error {
	return s.update(func(t *transaction) {
		var flat bool
		if !t.scan([]any{&flat}, `SELECT flat FROM volumes v JOIN series s ON s.id = v.series AND s.revision = v.revision WHERE s.id = ? AND number = ?`, series, number) {
			t.fail(ErrNotFound)
		}
		if _, ok := t.representative(series); flat || !ok {
			t.fail(ErrNoVolume)
		}
		t.queueAnalysis(series)
		t.queueVolume(series, number)
		// The one asked for last is the one on show.
		t.exec(`UPDATE jobs SET urgency = ? WHERE series = ? AND kind = 'analyse' AND volume = ?`, t.front(), series, number)
	})
}

// AnalyseFirst queues the representative volume ahead of the job of another volume, which needs its codebook.
func (s *Store) AnalyseFirst(job *Job) error {
	return s.update(func(t *transaction) {
		if number, ok := t.representative(job.Series); ok {
			if !scalar[bool](t, `SELECT 1 FROM jobs WHERE series = ? AND kind = 'analyse' AND volume = ?`, job.Series, number) {
				t.reanalyse(job.Series)
			}
			t.exec(`UPDATE jobs SET urgency = ? WHERE series = ? AND kind = 'analyse' AND volume = ?`, t.front(), job.Series, number)
		}
	})
}

// ErrNoVolume means that a series has nothing for a model.
var ErrNoVolume = errors.New("the series has no stored 3D volume to analyse")

// CheckedVolume returns the base of a volume's files and the size of its samples, once they have
// matched their checksums.
func (s *Store) CheckedVolume(ref api.VolumeRef) (base string, size int64, err error) {
	for _, suffix := range []string{volume.HeaderSuffix, volume.SamplesSuffix} {
		array, err := s.OpenVolume(ref, suffix)
		if err != nil {
			return "", 0, err
		}
		if err := errors.Join(array.Check(), array.Close()); err != nil {
			return "", 0, err
		}
		base, size = strings.TrimSuffix(array.Path(), suffix), array.Size()
	}
	return base, size, nil
}

// CheckedAnalysis returns the folder of an analysis, once its files have matched their checksums.
func (s *Store) CheckedAnalysis(id string) (string, error) {
	names, err := collect(s.db, func(name *string) []any { return []any{name} }, `SELECT name FROM arrays WHERE bundle = ?`, id)
	if err == nil && len(names) == 0 {
		err = ErrNotFound
	}
	for _, name := range names {
		var array *Array
		if array, err = s.OpenAnalysis(id, name); err == nil {
			err = errors.Join(array.Check(), array.Close())
		}
		if err != nil {
			break
		}
	}
	return s.bundleDir(id), err
}

// discardDerived drops the analyses of other series that took a series as a channel, and queues new ones.
func (t *transaction) discardDerived(series string) {
	const derived = `FROM analyses WHERE instr(inputs, ?1 || ':') AND series != ?1`
	others := column[string](t, `SELECT DISTINCT series `+derived, series)
	t.discard(`id IN (SELECT id `+derived+`)`, series)
	for _, other := range others {
		t.queueAnalysis(other)
		t.changed[other] = true
	}
}

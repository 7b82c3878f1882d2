package store

import (
	"fmt"

	"voxroom/ingest"
	"voxroom/internal/api"
	"voxroom/internal/volume"
)

// Assembly is the outcome of an assemble job.
type Assembly struct {
	Bases          []string // of the volume files in the draft; at least one
	Representative int
	Identity       volume.Identity
	Source         string
	Warnings       []string
	// Lacking says which files were left out and why; it is empty if none was.
	Lacking string
	// Whole is set if the volumes surely hold all that the files do, so that those can go.
	Whole bool
}

const shortWarning = "it was rebuilt without some of its images, whose files are gone; send it again"

// PublishAssembly makes a draft the next revision of its series, and queues its analysis.
//
// A revision never loses images. If the files hold nothing new, nothing changes. If they hold
// other images, the series keeps what it has, and they become a new one.
func (s *Store) PublishAssembly(job *Job, draft *Draft, a Assembly) error {
	now, volumes, err := draft.describe(a.Bases)
	if err != nil {
		return err
	}
	if err := draft.seal(); err != nil {
		return err
	}
	return s.update(func(t *transaction) {
		series := job.Series
		if !scalar[bool](t, `SELECT 1 FROM jobs WHERE id = ?`, job.id) {
			return // erased meanwhile
		}
		revision := scalar[int](t, `SELECT revision FROM series WHERE id = ?`, series)
		relation, stored := revised, t.stored(series)
		if revision > 0 {
			relation = now.relationTo(t.content(series, revision))
		}
		switch {
		case relation == part && stored:
			t.exec(`UPDATE series SET outcome = '', reason = '', whole = 0 WHERE id = ?`, series)
			t.queueAnalysis(series)
			t.finish(job)
			return
		case relation == part:
			a.Warnings = append(a.Warnings, shortWarning)
		case relation == other:
			series, revision = t.fork(series), 0
			t.changed[series] = true
		}

		if relation != same || !stored {
			revision++
			s.publish(t, draft, series)
			t.exec(`INSERT INTO revisions (series, number, bundle, created, representative, images) VALUES (?, ?, ?, ?, ?, ?)`,
				series, revision, draft.id, t.now, a.Representative, encodeImages(now.images))
			for i, v := range volumes {
				t.exec(`INSERT INTO volumes (series, revision, number, name, columns, rows, slices, flat, digest) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
					series, revision, i, v.name, v.header.Dims[0], v.header.Dims[1], v.header.Dims[2], v.header.Flat, now.digests[i])
				t.recordGeometry(api.VolumeRef{Series: series, Revision: revision, Index: i}, v.header.Geometry)
			}
			t.exec(`UPDATE series SET revision = ?, identity = ?, source = ?, used = ? WHERE id = ?`, revision, t.json(a.Identity), a.Source, t.now, series)
			t.exec(`DELETE FROM jobs WHERE series = ? AND kind = 'analyse'`, series)
			t.audit(Daemon, "import", series, fmt.Sprint("revision ", revision))
			t.changeTwins(series)
		}
		t.exec(`UPDATE series SET outcome = '', reason = ?, incomplete = ?, whole = ?, warnings = ? WHERE id = ?`,
			a.Lacking, a.Lacking != "" || relation == part, a.Whole, t.json(append([]string{}, a.Warnings...)), series)
		t.queueAnalysis(series)
		t.finish(job)
	})
}

func (t *transaction) content(series string, revision int) content {
	return content{
		images:  decodeImages(scalar[[]byte](t, `SELECT images FROM revisions WHERE series = ? AND number = ?`, series, revision)),
		digests: column[int64](t, `SELECT digest FROM volumes WHERE series = ? AND revision = ? ORDER BY number`, series, revision),
	}
}

// fork closes a series, and returns a new one that has its key, its files and its assemble job.
func (t *transaction) fork(old string) string {
	series := api.NewID()
	t.exec(`UPDATE series SET closed = 1, whole = 0 WHERE id = ?`, old)
	t.exec(`INSERT INTO series (id, key, study, patient, identity, source, arrived, used)
		SELECT ?1, key, study, patient, identity, source, ?2, ?2 FROM series WHERE id = ?3`, series, t.now, old)
	t.exec(`UPDATE entries SET series = ? WHERE series = ?`, series, old)
	t.partNamesakes(series)
	t.exec(`UPDATE jobs SET series = ? WHERE series = ? AND kind = 'assemble'`, series, old)
	t.changed[old] = true
	return series
}

// partNamesakes deals with a study that is only a file's name, which a forked series shows to have
// passed to what may be someone else. Nothing tells whose each of its built series is, so each
// becomes a study of its own, and the fork has the name's.
func (t *transaction) partNamesakes(fork string) {
	var entry ingest.Entry
	// Files that left during the assembly have taken their entries with them.
	if !t.scan([]any{fromJSON{&entry}}, `SELECT entry FROM entries WHERE series = ? LIMIT 1`, fork) {
		t.exec(`UPDATE series SET study = id, patient = id WHERE id = ? AND identity ->> 'studyUID' IS NULL AND identity ->> 'patientID' IS NULL`, fork)
		return
	}
	if entry.Identity.StudyUID != "" || entry.Identity.PatientID != "" {
		return
	}
	// If the earlier series was parted already, the study now holds only later arrivals.
	for _, series := range column[string](t, `UPDATE series SET study = id, patient = id
		WHERE study = ?1 AND revision > 0 AND ?1 = (SELECT study FROM series WHERE id = ?2) RETURNING id`, entry.Study, fork) {
		t.changed[series] = true
	}
	t.exec(`UPDATE series SET study = ?1, patient = ?1 WHERE id = ?2`, entry.Study, fork)
}

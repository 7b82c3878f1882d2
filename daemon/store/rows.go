package store

import (
	"time"

	"voxroom/internal/api"
)

// Warnings that follow from a series' relation to others.
const (
	twinWarning   = "another series has the same images under a different identity; check whose they are"
	closedWarning = "other images came later under the same name or identity, and are listed as a series of their own"
	laterWarning  = "other images of this series came earlier, and are listed as a series of their own"
)

const damagedWorkWarning = "the last save of a structure or measurement was damaged on disk; the one before it is shown, if there is one"

// twinsOf selects the series with another key that have a volume equal to one of series s.
const twinsOf = `
	SELECT DISTINCT other.id FROM volumes mine
	JOIN volumes theirs ON theirs.digest = mine.digest
	JOIN series other ON other.id = theirs.series AND other.key != s.key
	WHERE mine.series = s.id`

const rowsQuery = `
	SELECT s.id, s.revision, s.outcome, s.reason, s.warnings, s.study, s.identity, s.source, s.arrived, s.pinned, s.closed,
		r.bundle IS NOT NULL, coalesce(r.representative, 0),
		(SELECT count(*) FROM volumes WHERE series = s.id AND revision = s.revision),
		iif(r.bundle IS NULL, NULL, json_array(v.columns, v.rows, v.slices)),
		coalesce(a.id, ''), coalesce(nullif(s.chosen_type, ''), a.type, ''), iif(s.chosen_type = '', coalesce(a.confidence, 0), 1), coalesce(a.model, ''),
		s.chosen_type != '', s.chosen_model != '', coalesce(a.note, ''),
		nullif((SELECT json_group_object(volume || '', id) FROM analyses WHERE series = s.id AND codebook = a.id AND replaced IS NULL), '{}'),
		EXISTS (SELECT 1 FROM jobs WHERE series = s.id AND kind = 'assemble'),
		EXISTS (SELECT 1 FROM jobs WHERE series = s.id AND kind = 'analyse'),
		EXISTS (` + twinsOf + `),
		iif(s.closed OR s.identity ->> 'seriesUID' IS NULL, 0, EXISTS (SELECT 1 FROM series WHERE study = s.study AND key = s.key AND closed)),
		s.incomplete, s.spacing, s.edits,
		(SELECT count(*) FROM works WHERE series = s.id AND deleted = 0 AND kind = 'structure'),
		(SELECT count(*) FROM works WHERE series = s.id AND deleted = 0 AND kind = 'measurement'),
		EXISTS (SELECT 1 FROM works w JOIN contents c ON c.work = w.id AND c.number = w.version WHERE series = s.id AND deleted = 0 AND damaged)
	FROM series s
	LEFT JOIN revisions r ON r.series = s.id AND r.number = s.revision
	LEFT JOIN volumes v ON v.series = s.id AND v.revision = s.revision AND v.number = r.representative
	LEFT JOIN analyses a ON a.series = s.id AND a.revision = s.revision AND a.volume = r.representative AND a.replaced IS NULL
	`

// loadRows derives worklist rows from the tables.
func loadRows(q querier, where string, args ...any) ([]api.Series, error) {
	var (
		rows                              []api.Series
		r                                 api.Series
		arrived                           int64
		closed, receiving, waiting, later bool
		damagedWork                       bool
	)
	into := []any{
		&r.ID, &r.Revision, &r.State, &r.Reason, fromJSON{&r.Warnings}, &r.Study, fromJSON{&r.Identity}, &r.Source, &arrived, &r.Pinned, &closed,
		&r.Viewable, &r.Representative, &r.Volumes, fromJSON{&r.Dims},
		&r.Analysis, &r.Type, &r.Confidence, &r.Model, &r.TypeChosen, &r.ModelChosen, &r.ModelNote, fromJSON{&r.Analyses},
		&receiving, &waiting, &r.Disputed, &later,
		&r.Incomplete, fromJSON{&r.Spacing}, &r.Edits, &r.Structures, &r.Measurements, &damagedWork,
	}
	err := each(q, into, func() {
		r.Arrived = time.UnixMilli(arrived).UTC()
		switch {
		case receiving:
			r.State, r.Reason = api.Receiving, ""
		case waiting:
			r.State = api.Queued
		case r.State == "":
			r.State = api.Ready
		}
		if r.Analysis != "" {
			r.Progress = 1
		}
		if r.Disputed {
			r.Warnings = append(r.Warnings, twinWarning)
		}
		if closed {
			r.Warnings = append(r.Warnings, closedWarning)
		}
		if later {
			r.Warnings = append(r.Warnings, laterWarning)
		}
		if damagedWork {
			r.Warnings = append(r.Warnings, damagedWorkWarning)
		}
		rows, r = append(rows, r), api.Series{}
	}, rowsQuery+where, args...)
	return rows, err
}

// changeTwins marks the rows whose twin warning may depend on a series. If there are many, they
// are each other's twins whatever becomes of this one.
func (t *transaction) changeTwins(series string) {
	twins := column[string](t, `WITH s AS (SELECT id, key FROM series WHERE id = ?)
		SELECT value FROM s, json_each((SELECT json_group_array(id) FROM (`+twinsOf+` LIMIT 16)))`, series)
	for _, twin := range twins {
		t.changed[twin] = true
	}
}

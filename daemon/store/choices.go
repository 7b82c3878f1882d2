package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"voxroom/internal/api"
	"voxroom/internal/volume"
)

// Candidate is a series that can be analysed, with all that choosing its model depends on.
type Candidate struct {
	Volume                  api.VolumeRef // the representative one
	Study, Source           string
	Identity                volume.Identity
	ChosenType, ChosenModel string
	Profile                 []byte // nil until SetProfile
	Queued                  bool

	// Analysis is the one that it has, or "".
	Analysis string
	Making
	Verdict
}

func (s *Store) candidates(where string, args ...any) ([]Candidate, error) {
	return collect(s.db, func(c *Candidate) []any {
		return []any{
			&c.Volume.Series, &c.Volume.Revision, &c.Volume.Index, &c.Study, &c.Source, fromJSON{&c.Identity}, &c.ChosenType, &c.ChosenModel, &c.Profile, &c.Queued,
			&c.Analysis, &c.Model, &c.ModelHash, &c.Inputs, &c.Type, &c.Confidence, &c.Note,
		}
	}, `SELECT s.id, s.revision, v.number, s.study, s.source, s.identity, s.chosen_type, s.chosen_model, p.profile,
			EXISTS (SELECT 1 FROM jobs WHERE series = s.id AND kind = 'analyse' AND volume = v.number),
			coalesce(a.id, ''), coalesce(a.model, ''), coalesce(a.model_hash, ''), coalesce(a.inputs, ''),
			coalesce(a.type, ''), coalesce(a.confidence, 0), coalesce(a.note, '')
		`+analysable+`
		LEFT JOIN profiles p ON p.series = s.id AND p.revision = s.revision
		LEFT JOIN analyses a ON a.series = s.id AND a.revision = s.revision AND a.volume = v.number AND a.replaced IS NULL
		WHERE `+where+` ORDER BY s.rowid`, args...)
}

// Candidate returns one series, or else ErrNotFound or ErrNoVolume.
func (s *Store) Candidate(series string) (Candidate, error) {
	found, err := s.candidates(`s.id = ?`, series)
	if len(found) > 0 || err != nil {
		return append(found, Candidate{})[0], err
	}
	if _, listed := s.Worklist.Row(series); listed {
		return Candidate{}, ErrNoVolume
	}
	return Candidate{}, ErrNotFound
}

// folderOf selects the hash of the folder that a series' files came in. Sources cannot tell: they
// may be alike in two drop folders, or in two patients' imports.
const folderOf = `(SELECT folder_hash FROM entries e JOIN files f ON f.id = e.file WHERE e.series = %s LIMIT 1)`

// Companions returns the other series of a candidate's study. If nameless accepts its description,
// they include the files beside it whose descriptions it accepts too.
func (s *Store) Companions(c Candidate, nameless func(description string) bool) ([]Candidate, error) {
	beside := []string{}
	if nameless(c.Identity.Description) {
		var id, description string
		if err := each(s.db, []any{&id, &description}, func() {
			if nameless(description) {
				beside = append(beside, id)
			}
		}, `SELECT id, coalesce(identity ->> 'description', '') FROM series s
			WHERE rtrim(source, replace(source, '/', '')) = ? AND NOT closed AND `+fmt.Sprintf(folderOf, "s.id")+` = `+fmt.Sprintf(folderOf, "?"),
			c.Source[:strings.LastIndex(c.Source, "/")+1], c.Volume.Series); err != nil {
			return nil, err
		}
	}
	ids, err := json.Marshal(beside)
	if err != nil {
		return nil, err
	}
	return s.candidates(`s.id != ? AND s.id IN (SELECT id FROM series WHERE study = ? UNION SELECT value FROM json_each(?))`, c.Volume.Series, c.Study, string(ids))
}

// SetProfile keeps the profile of a representative volume, unless it is gone.
func (s *Store) SetProfile(ref api.VolumeRef, profile []byte) error {
	return s.update(func(t *transaction) {
		t.exec(`INSERT OR REPLACE INTO profiles (series, revision, profile) SELECT series, number, ? FROM revisions WHERE series = ? AND number = ?`,
			string(profile), ref.Series, ref.Revision)
	})
}

// ChooseModel gives a series a model, or with no name takes that back, and queues it at the front.
func (s *Store) ChooseModel(by Actor, series, name string) error {
	return s.update(func(t *transaction) { t.choose(by, series, "model", name) })
}

// ChooseType is ChooseModel for a type, whose model takes the place of any that was chosen. If teaches
// is set, the series' lesson is replaced: by one of the description, unless that is nil.
func (s *Store) ChooseType(by Actor, series, name string, teaches bool, description []byte) error {
	return s.update(func(t *transaction) {
		t.exec(`UPDATE series SET chosen_model = '' WHERE id = ?`, series)
		if t.choose(by, series, "type", name); teaches {
			t.teach(by, series, name, description)
		}
	})
}

func (t *transaction) choose(by Actor, series, what, name string) {
	if !scalar[bool](t, `UPDATE series SET chosen_`+what+` = ? WHERE id = ? RETURNING 1`, name, series) {
		t.fail(ErrNotFound)
	}
	t.audit(by, what, series, cmp.Or(name, "automatic"))
	t.reanalyse(series)
	t.exec(`UPDATE jobs SET urgency = ? WHERE series = ?`, t.front(), series)
}

// ModelsFolder returns where the last good set of model files is kept.
func (s *Store) ModelsFolder() string { return filepath.Join(s.dir, "models") }

// RecordModels enters in the audit trail how the models in use, given as hashes by name, differ from the last entered.
func (s *Store) RecordModels(hashes map[string]string) error {
	return s.update(func(t *transaction) {
		var changes []string
		names := slices.Sorted(maps.Keys(hashes))
		for _, name := range names {
			if old := scalar[string](t, `SELECT hash FROM models WHERE name = ?`, name); old != hashes[name] {
				t.exec(`INSERT OR REPLACE INTO models (name, hash) VALUES (?, ?)`, name, hashes[name])
				changes = append(changes, fmt.Sprintf("%s %s %.12s", map[bool]string{true: "added", false: "changed"}[old == ""], name, hashes[name]))
			}
		}
		for _, name := range column[string](t, `DELETE FROM models WHERE name NOT IN (SELECT value FROM json_each(?)) RETURNING name`, t.json(names)) {
			changes = append(changes, "removed "+name)
		}
		if len(changes) > 0 {
			t.audit(Daemon, "models", "", strings.Join(changes, ", "))
		}
	})
}

package library

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"

	"voxroom/daemon/store"
	"voxroom/internal/api"
	"voxroom/internal/job/choose"
	"voxroom/internal/volume"
)

// Plan is how a series is to be analysed now.
type Plan struct {
	store.Analysed
	// Series is the series as it stands, with the analysis that it has.
	Series    store.Candidate
	ModelsDir string
	Channels  []api.VolumeRef
	// Twin is another series' analysis of the same making, or "".
	Twin string
}

// Fresh reports whether the series has the analysis that the plan would make.
func (p *Plan) Fresh() bool { return p.Series.Analysis != "" && p.Series.Making == p.Making }

// Plan chooses for a series. Its error is a [Unreadable] if the volume is at fault.
func (l *Library) Plan(id string) (*Plan, error) {
	models := l.current.Load()
	taught, err := l.classifier(models.Types())
	if err != nil {
		return nil, err
	}
	own, subject, err := l.series(models, id)
	if err != nil {
		return nil, err
	}
	chooser := choose.Chooser{Models: models.Models, Classifier: taught}
	all, stored := []*choose.Series{subject}, map[*choose.Series]store.Candidate{subject: own}
	if chooser.Sociable(subject) || own.Inputs != "" || own.Note != "" {
		companions, err := l.store.Companions(own, chooser.Nameless)
		if err != nil {
			return nil, err
		}
		for _, c := range companions {
			// One that cannot be read is missing, and its own job says why.
			if s, err := l.examined(models, c); err == nil {
				all, stored[s] = append(all, s), c
			} else if !Gone(err) && !errors.As(err, new(Unreadable)) {
				return nil, err
			}
		}
	}
	planFor := func(s *choose.Series) *Plan {
		choice := chooser.Choose(s, all)
		p := &Plan{Series: stored[s], ModelsDir: models.Dir}
		for _, channel := range choice.Channels {
			if p.Channels = append(p.Channels, stored[channel].Volume); channel.Study != s.Study {
				p.Join = append(p.Join, channel.ID)
			}
		}
		p.Making = store.Making{Model: choice.Model.Name, ModelHash: models.hashes[choice.Model.Name], Inputs: store.InputsOf(p.Channels)}
		p.Verdict = store.Verdict{Type: choice.Type, Confidence: choice.Confidence, Note: choice.Note}
		if name := p.Series.ChosenModel; name != "" && s.Model == nil {
			p.Note = name + " was not used: there is no longer a model of that name"
		}
		return p
	}
	plan := planFor(subject)
	// Only news is passed on, so that two series cannot queue each other for ever.
	news := !plan.Fresh() || plan.Type != own.Type
	for _, s := range all[1:] {
		other := stored[s]
		if plan.Inputs != "" && other.Making == plan.Making {
			plan.Twin = other.Analysis
		}
		if news && other.Analysis != "" && !other.Queued {
			if p := planFor(s); p.Inputs != other.Inputs || p.Note != other.Note {
				plan.Review = append(plan.Review, s.ID)
			}
		}
	}
	return plan, nil
}

// Unreadable is the error of a volume that matches its checksums and still cannot be examined.
type Unreadable struct{ error }

// Gone reports whether an error means that the store has dropped what was asked for, and its job with it.
func Gone(err error) bool {
	return errors.Is(err, store.ErrDamaged) || errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrNoVolume)
}

func (l *Library) series(models *set, id string) (store.Candidate, *choose.Series, error) {
	c, err := l.store.Candidate(id)
	if err != nil {
		return c, nil, err
	}
	s, err := l.examined(models, c)
	return c, s, err
}

// examined reads a series' voxels only the first time.
func (l *Library) examined(models *set, c store.Candidate) (*choose.Series, error) {
	s := &choose.Series{ID: c.Volume.Series, Study: c.Study, Identity: c.Identity, Type: c.ChosenType}
	s.Model, _ = models.Named(c.ChosenModel)
	if c.Identity == (volume.Identity{Description: c.Identity.Description}) {
		s.Folder = path.Dir(c.Source)
	}
	if c.Profile != nil {
		return s, json.Unmarshal(c.Profile, &s.Profile)
	}
	base, _, err := l.store.CheckedVolume(c.Volume)
	if err != nil {
		return nil, err
	}
	var profile []byte
	if s.Profile, err = choose.Examine(base); err == nil {
		profile, err = json.Marshal(s.Profile)
	}
	if err != nil {
		return nil, Unreadable{err}
	}
	return s, l.store.SetProfile(c.Volume, profile)
}

// Stale returns the rows that would now get another type, model, version of a model or channel.
func (l *Library) Stale(ctx context.Context) ([]api.Series, error) {
	hashes := l.current.Load().hashes
	var failure error
	rows := slices.DeleteFunc(l.store.Worklist.Rows(), func(row api.Series) bool {
		if row.Analysis == "" || failure != nil {
			return true
		}
		// The hash alone settles most, without a look at the voxels.
		c, err := l.store.Candidate(row.ID)
		stale := c.ModelHash != hashes[c.Model]
		if err == nil && !stale {
			var plan *Plan
			if plan, err = l.Plan(row.ID); err == nil {
				stale = !plan.Fresh() || plan.Type != c.Type
			}
		}
		if !Gone(err) {
			failure = errors.Join(err, ctx.Err())
		}
		return !stale
	})
	return rows, failure
}

package viewer

import (
	"context"

	"voxroom/internal/analysis"
	"voxroom/internal/api"
	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer/solid"
)

// analyses is what a reading knows of the analyses of its volumes.
type analyses struct {
	model      *analysis.Analysis  // the last that was loaded, for its windows and view
	shelved    map[int]*Structures // of the volumes that were shown before, as the user left them
	analysisID string              // of the structures that are loaded or on their way
	rechosen   bool                // the user has asked for another type or model, and so for its analysis
	asked      map[int]bool        // the other volumes whose analysis the user has asked for
}

// Analysed reports whether the daemon has an analysis of the volume that is shown.
func (r *Reading) Analysed() bool { return r.currentAnalysis() != "" }

func (r *Reading) currentAnalysis() string {
	if r.Index == r.Series.Representative {
		return r.Series.Analysis
	}
	return r.Series.Analyses[r.Index]
}

// followAnalysis loads the shown volume's analysis when it appears. A second one would take away
// what the user has made of the first, and so waits until it is asked for.
func (r *Reading) followAnalysis() {
	if id := r.currentAnalysis(); r == r.leader && id != "" && id != r.analysisID && (r.structures == nil || !r.touched || r.rechosen) {
		r.loadStructures(id)
	}
}

// Reanalysed reports whether the daemon has a later analysis than the one shown.
func (r *Reading) Reanalysed() bool {
	return r.structures != nil && r.Analysed() && r.currentAnalysis() != r.analysisID
}

// TakeNewAnalysis moves on to the daemon's latest analysis, now or when it is done.
func (r *Reading) TakeNewAnalysis() {
	r.rechosen = true
	r.followAnalysis()
}

// switchAnalysis puts the structures aside for those of another volume.
func (r *Reading) switchAnalysis(index int) {
	if r.shelved == nil {
		r.shelved = map[int]*Structures{}
	}
	r.stopStructures()
	r.shelved[r.Index] = r.structures
	r.Index, r.structures, r.analysisID, r.StructureTrouble = index, r.shelved[index], "", nil
	if r.structures != nil && r.structures.id == r.currentAnalysis() {
		r.analysisID = r.structures.id
	} else {
		r.structures = nil
	}
	r.followAnalysis()
}

func (r *Reading) loadStructures(id string) {
	r.stopStructures()
	s, ref, entered := r.session, r.volumeRef(r.Index), r.Series.Spacing
	ctx, stop := context.WithCancel(s.ctx)
	r.stopStructures, r.analysisID, r.StructureTrouble = stop, id, nil
	s.active.Go(func() {
		var tables *analysis.Analysis
		var codes []byte
		var header volume.Header
		if !s.persist(ctx, &r.StructureTrouble, func() (err error) {
			if entered != (volume.Vec{}) {
				if header, err = s.daemon.Header(ctx, ref); err != nil {
					return err
				}
			}
			if tables, err = s.daemon.Analysis(ctx, id); err != nil {
				return err
			}
			codes = make([]byte, tables.Grid.Voxels())
			return s.daemon.ReadCodes(ctx, id, codes)
		}) {
			return
		}
		_, spacing := withSpacing(&volume.Volume{Header: header}, entered)
		tables.Grid = spacing.grid(tables.Grid)
		atlas, err := explore.NewAtlas(tables, codes)
		if err != nil {
			s.post(ctx, func() { r.StructureTrouble = err })
			return
		}
		structures := &Structures{
			Selection: explore.NewSelection(atlas), Silhouettes: solid.NewSilhouettes(atlas), whole: solid.NewLabels(atlas, s.options.Limits), id: id,
		}
		s.post(ctx, func() {
			anew := r.model != nil && r.model.Model != tables.Model
			r.structures, r.model, r.rechosen, structures.Record = structures, tables, false, r.History.Record
			if r.Scan != nil && (!r.touched || anew) {
				r.chooseWindow()
				r.openAsModelSays()
			}
		})
	})
}

// AnalyseVolume asks for an analysis of the volume that is shown.
func (r *Reading) AnalyseVolume() {
	if r.asked == nil {
		r.asked = map[int]bool{}
	}
	id, index, asked := r.Series.ID, r.Index, r.asked
	asked[index] = true
	r.session.try("The volume could not be queued for analysis", func(ctx context.Context) error {
		return r.session.daemon.AnalyseVolume(ctx, id, index)
	}, func() { delete(asked, index) })
}

// Analysing reports whether an analysis of the volume that is shown is on its way.
func (r *Reading) Analysing() bool {
	return pending(r.Series) && (r.Index == r.Series.Representative || r.asked[r.Index])
}

// SetType gives the series another type, or with an empty name the classifier's again.
func (r *Reading) SetType(name string) {
	r.choose("The type could not be changed", r.session.daemon.SetType, name)
}

// SetModel has the series analysed by another model, or with an empty name by that of its type.
func (r *Reading) SetModel(name string) {
	r.choose("The model could not be changed", r.session.daemon.SetModel, name)
}

func (r *Reading) choose(failure string, set func(ctx context.Context, id, name string) (api.Series, error), name string) {
	id := r.Series.ID
	r.TakeNewAnalysis()
	r.session.try(failure, func(ctx context.Context) error {
		_, err := set(ctx, id, name)
		return err
	}, func() { r.rechosen = false })
}

// FetchCatalogue brings [Session.Catalogue] up to date.
func (s *Session) FetchCatalogue() {
	s.try("The types and models could not be listed", func(ctx context.Context) error {
		catalogue, err := s.daemon.Catalogue(ctx)
		if err == nil {
			s.post(ctx, func() { s.Catalogue = catalogue })
		}
		return err
	}, func() {})
}

// try sends a request once. If that fails, it tells the user and calls failed.
func (s *Session) try(failure string, request func(context.Context) error, failed func()) {
	s.active.Go(func() {
		if err := request(s.ctx); err != nil {
			s.post(s.ctx, func() {
				s.notify(failure, err)
				failed()
			})
		}
	})
}

package viewer

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"voxroom/internal/api"
	"voxroom/internal/explore"
	"voxroom/viewer/slice"
	"voxroom/viewer/solid"
)

// Reading is one open series: whose it is, its voxels and structures, and how they are shown.
type Reading struct {
	// Series is the worklist row of the revision that is shown.
	Series api.Series
	// Outdated means that a later revision is ready; Withdrawn, that the daemon no longer has this one.
	Outdated, Withdrawn bool
	Viewpoint
	comparison
	// History is shared by the series that are compared.
	History *History
	// Kept is the stored structures of the revision. Only the series that was opened has any.
	Kept *KeptList

	// Scan is nil until the first slices of volume Index have arrived.
	Scan  *slice.Scan
	Index int
	// SliceMasks and SolidMasks are drawn on the slices and in 3D, the last on top. They hold voxels of
	// Scan, and are cleared when that is replaced.
	SliceMasks, SolidMasks []explore.MaskLayer
	// HidePreview leaves out what the tree or the curves select, so that only the masks show.
	HidePreview bool
	// Trouble and StructureTrouble say why the voxels and the analysis are not arriving.
	Trouble, StructureTrouble error

	session     *Session
	touched     bool // the user has begun to read, so nothing may change unasked
	arriving    bool
	hounsfield  bool // the values could be Hounsfield units
	wantedIndex int
	wantedSlice atomic.Int64
	grey        *solid.Grey
	solidMasks  solidMasks
	structures  *Structures
	analyses
	measured *measurements
	spacing  spacing

	stopVoxels, stopStructures context.CancelFunc
}

// Structures is an analysis as the user has it.
type Structures struct {
	*explore.Selection
	Silhouettes  *solid.Silhouettes
	named        named
	id           string        // of the analysis
	whole, drawn *solid.Labels // of the atlas, and of the selection's piece of it
}

func (s *Structures) labels(limits solid.Limits) *solid.Labels {
	if s.Drawn() == s.Atlas {
		s.drawn = s.whole
	} else if s.drawn == nil || s.drawn.Atlas != s.Drawn() {
		s.drawn = solid.NewLabels(s.Drawn(), limits)
	}
	return s.drawn
}

// newReading opens a series by itself or, if there is a leader, beside that.
func newReading(s *Session, row api.Series, leader *Reading) *Reading {
	r := &Reading{session: s, stopVoxels: func() {}, stopStructures: func() {}}
	r.leader, r.focus = cmp.Or(leader, r), r
	r.History = cmp.Or(r.leader.History, &History{})
	r.start(row)
	return r
}

// start shows a revision from scratch, but for the viewpoint.
func (r *Reading) start(row api.Series) {
	r.close()
	r.Series, r.Outdated = row, false
	r.Scan, r.grey, r.structures, r.StructureTrouble = nil, nil, nil, nil
	r.Index, r.analyses, r.measured = row.Representative, analyses{}, &measurements{}
	if r == r.leader {
		*r.History, r.session.Tool = History{}, nil
	}
	r.Kept, r.SliceMasks, r.SolidMasks = newKeptList(r), nil, nil
	r.loadVolume(row.Representative)
	r.follow(row)
	if pending(row) && r == r.leader {
		// Only a hint to the queue: the analysis comes without it.
		r.session.active.Go(func() { _ = r.session.daemon.Prioritise(r.session.ctx, row.ID) })
	}
}

func (r *Reading) close() {
	r.stopVoxels()
	r.stopStructures()
	if r.Kept != nil && r.Kept.drawing { // the brush will get no release
		r.Kept.lift()
	}
}

// follow takes in the series' current row, which is zero if there is none.
func (r *Reading) follow(row api.Series) {
	r.arriving = row.State == api.Receiving
	if r.Withdrawn = r.Withdrawn || row.ID == "" || patientOf(row) != patientOf(r.Series); r.Withdrawn {
		r.close()
		return
	}
	r.Series.Study = row.Study // the daemon joins and parts those of files that name no patient
	switch {
	case r != r.leader && !mayCompare(row, r.leader.Series):
		r.leader.ToggleCompare(row.ID)
	case row.Revision == r.Series.Revision && row.Spacing != r.Series.Spacing:
		r.placed = nil // every position has changed
		r.start(row)
	case row.Revision == r.Series.Revision:
		r.Series = row
		r.followAnalysis()
	case row.Viewable && r.touched:
		r.Outdated = true
	case row.Viewable:
		r.start(row)
	}
}

// Touch notes that the user is reading. From then on a later revision waits for [Reading.Refresh].
func (r *Reading) Touch() {
	r.touched = true
	r.session.touches++
}

// Refresh moves on to the latest revision, at the same place in the patient.
func (r *Reading) Refresh() {
	if row := r.session.Worklist.rows[r.Series.ID]; r.Outdated && !r.Withdrawn && row.Viewable {
		r.start(row)
	}
}

// WantedVolume returns the volume of the series that is shown or on its way.
func (r *Reading) WantedVolume() int { return r.wantedIndex }

// ShowVolume moves to another time point, echo or b-value, if there is one with that index.
func (r *Reading) ShowVolume(index int) {
	if index >= 0 && index < r.Series.Volumes && index != r.wantedIndex && !r.Withdrawn {
		r.loadVolume(index)
	}
}

// Structures returns the structures of the volume that is shown, or nil.
func (r *Reading) Structures() *Structures {
	if r.Scan == nil {
		return nil
	}
	return r.structures
}

func (r *Reading) settled() (bool, error) {
	if r.Withdrawn {
		return false, errors.New("the series was removed while it loaded")
	}
	voxels := r.Scan != nil && r.Scan.Missing() == 0 && (r.Flat() || r.grey != nil)
	structures := !pending(r.Series) && !r.arriving && (r.analysisID == "" || r.structures != nil)
	return voxels && structures && !r.measured.asking && !r.findingNamed() && !r.Kept.busy(), cmp.Or(r.Trouble, r.StructureTrouble)
}

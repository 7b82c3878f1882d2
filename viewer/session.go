// Package viewer is the state of voxroom-view: the worklist, the series being read and how it is
// shown. It uses no GL. Its methods are for one goroutine; loading happens on others, whose results
// take effect only in [Session.Update].
package viewer

import (
	"context"
	"errors"
	"sync"
	"time"

	"voxroom/internal/analysis"
	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer/solid"
)

const retryPause = 500 * time.Millisecond // before asking a daemon again that did not answer

// Daemon is the part of [api.Client] that the viewer uses.
type Daemon interface {
	Events(ctx context.Context, handle func(api.Event)) error
	Prioritise(ctx context.Context, id string) error
	Header(ctx context.Context, ref api.VolumeRef) (volume.Header, error)
	ReadVoxels(ctx context.Context, ref api.VolumeRef, offset int64, dst []byte) error
	Analysis(ctx context.Context, id string) (*analysis.Analysis, error)
	Preview(ctx context.Context, ref api.VolumeRef) (*volume.Volume, error)
	Import(ctx context.Context, paths []string, progress func(float64)) ([]api.Series, error)
	Catalogue(ctx context.Context) (api.Catalogue, error)
	SetType(ctx context.Context, id, name string) (api.Series, error)
	SetModel(ctx context.Context, id, name string) (api.Series, error)
	AnalyseVolume(ctx context.Context, id string, index int) error
	Measurements(ctx context.Context, series string) ([]api.Measurement, error)
	SaveMeasurement(ctx context.Context, m api.Measurement) (api.Measurement, error)
	DeleteMeasurement(ctx context.Context, id string, version int) (api.Work, error)
	Structures(ctx context.Context, series string) ([]api.Structure, error)
	Structure(ctx context.Context, id string) (api.Structure, error)
	SaveStructure(ctx context.Context, s api.Structure) (api.Structure, error)
	DeleteStructure(ctx context.Context, id string, version int) (api.Work, error)
	RecordExport(ctx context.Context, series string, export api.Export) error
	SendToPACS(ctx context.Context, series string, structures []string) (api.Parcel, error)
	Outbox(ctx context.Context, series string) (api.Outbox, error)
	Withdraw(ctx context.Context, parcel string) error
	SetSpacing(ctx context.Context, series string, mm volume.Vec) error
	ReadClasses(ctx context.Context, id string, dst []byte) error
	ReadCodes(ctx context.Context, id string, dst []byte) error
}

// Options configures a session.
type Options struct {
	Open       Request  // if zero, the latest scan opens
	Import     []string // files and folders to import, and to open instead
	Limits     solid.Limits
	ReadLabels LabelReader
	// Wake is called, from any goroutine, when Update has something to do.
	Wake func()
}

// Preferences outlast the series that is open.
type Preferences struct {
	HideIdentity   bool
	HideStructures bool
	OutlineOnly    bool
	Nib            Nib
}

// Session is one run of the viewer.
type Session struct {
	Preferences
	Worklist Worklist
	// Reading is the open series, or nil. Opening another replaces it whole, so nothing of one
	// patient can be drawn with anything of another.
	Reading *Reading
	// Offline says why the daemon cannot be reached. It is nil while it can.
	Offline error
	// Tool has the left button, unless it is nil. It is put down when another series is opened.
	Tool Tool
	// Catalogue is empty until [Session.FetchCatalogue].
	Catalogue api.Catalogue

	ctx        context.Context
	daemon     Daemon
	options    Options
	wanted     Request // to open once it can be
	listed     bool    // a snapshot has arrived
	thumbnails thumbnails
	saves      saves
	unasked    bool // the open series opened by itself
	touches    int  // of any series
	notices    []Notice
	uploads    []*upload
	exporting  bool
	// nothingImported is why an import gave no series. No other then opens by itself, to be taken for it.
	nothingImported error

	mu     sync.Mutex
	inbox  []func()
	active sync.WaitGroup
	stop   context.CancelFunc
}

// NewSession starts to follow a daemon's worklist, and keeps trying if there is no daemon.
func NewSession(ctx context.Context, daemon Daemon, options Options) *Session {
	s := &Session{daemon: daemon, options: options, wanted: options.Open}
	s.Nib.Radius, s.saves.refused = usualBrush, map[string]refusedSave{}
	s.ctx, s.stop = context.WithCancel(ctx)
	if len(options.Import) > 0 {
		s.Import(options.Import)
	}
	s.active.Go(func() {
		var reported string // the same news twice would draw the window for nothing
		for {
			err := daemon.Events(s.ctx, func(event api.Event) {
				reported = ""
				s.post(s.ctx, func() { s.receive(event) })
			})
			if err.Error() != reported {
				reported = err.Error()
				s.post(s.ctx, func() { s.Offline = err })
			}
			if !pause(s.ctx, retryPause) {
				return
			}
		}
	})
	return s
}

// Close ends all loading. Wake is not called after it returns.
func (s *Session) Close() {
	s.stop()
	s.active.Wait()
}

// Update applies what has arrived since the last call.
func (s *Session) Update() {
	s.mu.Lock()
	inbox := s.inbox
	s.inbox = nil
	s.mu.Unlock()
	for _, apply := range inbox {
		apply()
	}
	if s.Reading != nil && len(inbox) > 0 {
		s.Reading.Kept.update()
		for _, r := range s.Reading.Compared() {
			r.followMeasurements()
		}
	}
}

// post has Update call apply, unless the work that it belongs to has been called off by then.
func (s *Session) post(ctx context.Context, apply func()) {
	s.mu.Lock()
	s.inbox = append(s.inbox, func() {
		if ctx.Err() == nil {
			apply()
		}
	})
	s.mu.Unlock()
	s.options.Wake()
}

// persist repeats a request until it works, the daemon refuses it or it is called off. It reports
// each failure, and the recovery from one, through *trouble.
func (s *Session) persist(ctx context.Context, trouble *error, request func() error) bool {
	for failed := false; ; failed = true {
		err := request()
		if err != nil || failed {
			s.post(ctx, func() { *trouble = err })
		}
		if _, refused := errors.AsType[*api.Error](err); err == nil || refused || !pause(ctx, retryPause) {
			return err == nil
		}
	}
}

func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

func (s *Session) receive(event api.Event) {
	s.Offline, s.listed = nil, true
	s.Worklist.apply(event)
	if event.Snapshot {
		s.thumbnails.retry()
	}
	if s.Reading != nil {
		for _, r := range s.Reading.Compared() {
			r.follow(s.Worklist.rows[r.Series.ID])
		}
	}
	if s.Awaiting() {
		s.Ask(s.wanted)
	} else if len(s.uploads) == 0 && s.nothingImported == nil {
		s.openUnasked()
	}
}

// OpenNeighbour opens the next viewable series down the worklist, or up it if step is −1.
func (s *Session) OpenNeighbour(step int) {
	if id, ok := s.Worklist.neighbour(s.OpenID(), step); ok {
		s.Open(id)
	}
}

// OpenID returns the ID of the series that is open or about to be, or "".
func (s *Session) OpenID() string {
	if s.Reading != nil {
		return s.Reading.Series.ID
	}
	return s.wanted.Series
}

// Connecting reports whether the daemon has yet to answer for the first time.
func (s *Session) Connecting() bool { return !s.listed && s.Offline == nil }

// Settled reports whether nothing more is expected for what is open, its analysis included, or an
// error if that cannot come.
func (s *Session) Settled() (bool, error) {
	if s.Offline != nil {
		return false, s.Offline
	}
	if len(s.uploads) > 0 || s.Reading == nil && s.nothingImported != nil {
		return false, s.nothingImported
	}
	if s.Reading == nil {
		return s.listed && !s.Awaiting() && !s.Worklist.anyPending() && s.thumbnails.idle(), s.Obstacle()
	}
	settled, err := s.Reading.settled()
	replaceable := s.provisional() && s.Worklist.receiving(s.Reading.Series.Study)
	return settled && !replaceable && s.thumbnails.idle(), err
}

func pending(row api.Series) bool {
	return row.State == api.Receiving || row.State == api.Queued || row.State == api.Analysing
}

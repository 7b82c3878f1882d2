package viewer

import (
	"errors"
	"fmt"

	"voxroom/internal/api"
)

// Request names what to open: a series by its ID, or else a study by its accession number or UID.
type Request struct {
	Series string `json:"series,omitempty"`
	Study  string `json:"study,omitempty"`
}

// Ask opens what is requested, at once if it is viewable and otherwise when it becomes so. What was
// open is closed either way, so that it cannot be taken for the answer.
func (s *Session) Ask(request Request) {
	s.unasked = false
	row, err := s.find(request)
	if r := s.Reading; r != nil && !r.Withdrawn && err == nil && (r.Series.ID == row.ID || request.Study != "" && sameStudy(r.Series, row)) {
		return
	}
	if s.Reading != nil {
		for _, r := range s.Reading.Compared() {
			r.close()
		}
	}
	s.Reading, s.Tool, s.wanted = nil, nil, request
	if err == nil && row.Viewable {
		s.Reading, s.wanted = newReading(s, row, nil), Request{}
	}
}

// AskLater is [Session.Ask] for other goroutines. The channel gives the obstacle, or nil.
func (s *Session) AskLater(request Request) <-chan error {
	answer := make(chan error, 1)
	s.post(s.ctx, func() {
		s.Ask(request)
		answer <- errors.Join(s.Offline, s.Obstacle())
	})
	return answer
}

// Open is [Session.Ask] for a series.
func (s *Session) Open(id string) { s.Ask(Request{Series: id}) }

// find returns the series that answers a request. For a study that is its main one.
func (s *Session) find(request Request) (api.Series, error) {
	if request.Series != "" {
		row, listed := s.Worklist.rows[request.Series]
		if !listed {
			return row, fmt.Errorf("there is no series %q; 'voxroom list' shows the IDs", request.Series)
		}
		return row, nil
	}
	// The messages leave out the number asked for, as identity may be hidden.
	var found api.Series
	for _, row := range s.Worklist.rows {
		if request.Study != row.Identity.Accession && request.Study != row.Identity.StudyUID {
			continue
		}
		if found.ID != "" && !sameStudy(found, row) {
			return api.Series{}, errors.New("several studies have that accession number or UID; choose one in the worklist")
		}
		if found.ID == "" || row.Viewable || pending(row) && !found.Viewable {
			found = row
		}
	}
	if found.ID == "" {
		return found, errors.New("no study has that accession number or UID")
	}
	return s.Worklist.mainSeries(found), nil
}

// Awaiting reports whether something was asked for that is not open yet.
func (s *Session) Awaiting() bool { return s.wanted != Request{} }

// Obstacle says why what was asked for cannot be opened. It is nil if nothing is awaited, or it is
// still being received.
func (s *Session) Obstacle() error {
	if !s.Awaiting() || !s.listed {
		return nil
	}
	row, err := s.find(s.wanted)
	if err != nil || pending(row) {
		return err
	}
	return fmt.Errorf("series %s has no images to show: %s", row.ID, s.Reason(row))
}

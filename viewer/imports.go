package viewer

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"voxroom/internal/api"
)

// upload is an import that is under way.
type upload struct{ percent atomic.Int32 }

// Import sends files and folders to the daemon. Their main series then opens, unless the user has
// gone on reading meanwhile.
func (s *Session) Import(paths []string) {
	u, before, touches := &upload{}, s.OpenID(), s.touches
	s.uploads = append(s.uploads, u)
	progress := func(share float64) {
		if percent := int32(100 * share); u.percent.Swap(percent) != percent {
			s.options.Wake()
		}
	}
	s.active.Go(func() {
		rows, err := s.daemon.Import(s.ctx, paths, progress)
		for errors.Is(err, api.ErrNoDaemon) && pause(s.ctx, retryPause) {
			rows, err = s.daemon.Import(s.ctx, paths, progress)
		}
		s.post(s.ctx, func() {
			s.uploads = slices.DeleteFunc(s.uploads, func(other *upload) bool { return other == u })
			s.imported(rows, err, s.OpenID() == before && s.touches == touches)
		})
	})
}

func (s *Session) imported(rows []api.Series, err error, open bool) {
	var best api.Series
	var reasons []error
	for _, row := range rows {
		if _, listed := s.Worklist.rows[row.ID]; !listed || !s.Worklist.rows[row.ID].Viewable { // its event is still on the way
			s.Worklist.apply(api.Event{Series: []api.Series{row}})
		}
		if row.Viewable && (!best.Viewable || outranks(row, best)) {
			best = row
		} else if !row.Viewable && (row.State != api.Skipped || !slices.ContainsFunc(rows, func(r api.Series) bool { return r.Viewable })) {
			reasons = append(reasons, errors.New(row.Reason))
		}
	}
	const mostReasons = 3 // the worklist has them all
	if err == nil && len(rows) == 0 {
		err = errors.New("the files hold no scan")
	}
	err = errors.Join(err, errors.Join(reasons[:min(len(reasons), mostReasons)]...))
	switch {
	case !best.Viewable:
		s.notify("The files could not be imported", err)
		s.nothingImported = fmt.Errorf("the files could not be imported: %w", err)
	case err != nil:
		s.notify("Some of the files could not be imported", err)
	case !open:
		s.notify("The imported scan is in the worklist", nil)
	}
	if best.Viewable && open {
		s.Open(best.ID)
	}
}

// Importing says how far the imports under way have come. It is empty if there are none.
func (s *Session) Importing() string {
	least := int32(math.MaxInt32)
	for _, u := range s.uploads {
		least = min(least, u.percent.Load())
	}
	switch {
	case len(s.uploads) == 0:
		return ""
	case least < 100:
		return fmt.Sprintf("Importing %d%%", least)
	}
	return "Reading the imported files…"
}

package viewer

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"voxroom/internal/api"
)

const siblingWait = 2 * time.Second

// openLatest opens the latest study's main series. While more of that study is being received it
// waits a moment, as small series such as scouts are ready first.
func (s *Session) openLatest() {
	row, ok := s.Worklist.latest()
	switch {
	case !ok || s.Reading != nil || s.Awaiting():
	case !s.Worklist.receiving(row.Study) || s.waited:
		s.Open(row.ID)
	case !s.waiting:
		s.waiting = true
		s.active.Go(func() {
			if pause(s.ctx, siblingWait) {
				s.post(s.ctx, func() {
					s.waited = true
					s.openLatest()
				})
			}
		})
	}
}

// maskWords finds the names that people give to label images.
var maskWords = regexp.MustCompile(`(?i)(^|[^a-z])(labels?|masks?|seg|segmentations?)([^a-z]|$)`)

// latest returns the main series of the study that arrived last.
func (w *Worklist) latest() (best api.Series, ok bool) {
	for _, row := range w.rows {
		if row.Viewable && (!ok || cmp.Or(row.Arrived.Compare(best.Arrived), strings.Compare(row.ID, best.ID)) > 0) {
			best, ok = row, true
		}
	}
	return w.mainSeries(best), ok
}

// mainSeries returns the largest viewable series in the study of best that is not named as a mask.
func (w *Worklist) mainSeries(best api.Series) api.Series {
	size := func(row api.Series) int {
		if maskWords.MatchString(row.Identity.Description) {
			return 0
		}
		voxels := 1
		for _, n := range row.Dims {
			voxels *= n
		}
		return voxels
	}
	for _, row := range w.rows {
		if row.Viewable && sameStudy(row, best) && cmp.Or(cmp.Compare(size(row), size(best)), compareSeries(best, row)) > 0 {
			best = row
		}
	}
	return best
}

// receiving reports whether a study has a series that is yet to become viewable.
func (w *Worklist) receiving(study string) bool {
	for _, row := range w.rows {
		if row.Study == study && row.State == api.Receiving && !row.Viewable {
			return true
		}
	}
	return false
}

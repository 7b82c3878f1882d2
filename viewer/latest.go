package viewer

import (
	"cmp"
	"regexp"
	"strings"

	"voxroom/internal/api"
)

// openUnasked opens the latest study's main series if nothing is open. Small series such as scouts
// are ready first, so a larger one of that study takes its place until the user begins to read.
func (s *Session) openUnasked() {
	var row api.Series
	if s.Reading == nil {
		row = s.Worklist.latest()
	} else if s.provisional() {
		row = s.Worklist.mainSeries(s.Reading.Series)
	}
	if row.Viewable {
		s.Open(row.ID)
		s.unasked = true
	}
}

// provisional reports whether the open series is one that nobody has chosen or begun to read.
func (s *Session) provisional() bool { return s.unasked && !s.Reading.touched && !s.Reading.Withdrawn }

// maskWords finds the names that people give to label images.
var maskWords = regexp.MustCompile(`(?i)(^|[^a-z])(labels?|masks?|seg|segmentations?)([^a-z]|$)`)

// latest returns the main series of the study that arrived last, or a zero row.
func (w *Worklist) latest() (best api.Series) {
	for _, row := range w.rows {
		if row.Viewable && (!best.Viewable || cmp.Or(row.Arrived.Compare(best.Arrived), strings.Compare(row.ID, best.ID)) > 0) {
			best = row
		}
	}
	return w.mainSeries(best)
}

// mainSeries returns the largest viewable series in the study of best that is not named as a mask.
func (w *Worklist) mainSeries(best api.Series) api.Series {
	for _, row := range w.rows {
		if row.Viewable && sameStudy(row, best) && outranks(row, best) {
			best = row
		}
	}
	return best
}

func outranks(a, b api.Series) bool {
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
	return cmp.Or(cmp.Compare(size(a), size(b)), compareSeries(b, a)) > 0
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

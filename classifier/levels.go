package classifier

import (
	"slices"
	"sort"
)

// airHU is the lowest value that means anything in CT; below lies only the padding around the scan.
const airHU = -1000

// levels is a volume's own scale of values, which neither outliers nor the amount of air moves.
type levels struct {
	floor  float32 // background
	tissue float32 // mean of the foreground, above the floor
}

// foregroundShare is the share of the tissue level at which the foreground begins.
const foregroundShare = 0.25

// findLevels reports false if the values are all alike.
func findLevels(values []float32) (l levels, ok bool) {
	sorted := make([]float32, 0, len(values))
	for _, v := range values {
		if v == v { // not NaN
			sorted = append(sorted, max(v, airHU))
		}
	}
	if len(sorted) == 0 {
		return l, false
	}
	slices.Sort(sorted)
	l.floor = sorted[len(sorted)/200]
	// The level sets the foreground and the foreground the level; a few rounds settle both.
	for range 4 {
		above := sorted[sort.Search(len(sorted), func(i int) bool { return sorted[i] > l.threshold() }):]
		if len(above) == 0 {
			return l, false
		}
		ceiling, sum := above[(len(above)-1)*49/50], 0.0
		for _, v := range above {
			sum += float64(min(v, ceiling) - l.floor)
		}
		l.tissue = float32(sum / float64(len(above)))
	}
	return l, l.tissue > 0
}

func (l levels) threshold() float32 { return l.floor + foregroundShare*l.tissue }

// scale maps the floor to 0 and tissue to about 1. What was not scanned counts as background.
func (l levels) scale(v float32) float32 {
	const ceiling = 50 // keeps squares finite
	if !(v > l.floor) {
		return 0
	}
	return min((v-l.floor)/l.tissue, ceiling)
}

package pipeline

import (
	"math"
	"slices"

	"voxroom/config"
	"voxroom/internal/volume"
)

// airHU is the brightest air. Lung is brighter, so where a crop cuts through it, it stays inside.
const airHU = -950

// Beyond its range a normalised value grows only as knee·ln(1 + excess/knee), up to an overshoot:
// metal and air keep their order without drowning the tissue in between.
const (
	knee = 0.12
	// Overshoot is how far the input of a network can lie outside [0, 1].
	Overshoot = 0.4
)

// scale maps real-world values to a network's input.
type scale struct {
	low, high float32
	raw       bool // the network takes real-world values; low and high only serve to bin them
	// air is the highest value that may be empty space.
	air float32
}

// newScale reads the range from a volume's values where the model does not fix it.
func newScale(w working, h *volume.Header, n config.Normalisation, threads int) scale {
	values := spreadValues(w)
	if len(values) == 0 || values[0] == values[len(values)-1] {
		values = extremes(w, threads) // what little there is may lie between the samples
	}
	inHU := h.Unit == "HU" || volume.InHounsfield(values)
	// A constant background says nothing of the subject, however much of it there is.
	lowest := values[0]
	if subject := slices.IndexFunc(values, func(v float32) bool { return v > lowest }); subject > 0 {
		values = values[subject:]
	}
	percentile := func(p float64) float32 { return values[int(p/100*float64(len(values)-1))] }

	s := scale{low: percentile(0.5), high: percentile(99.5), raw: n.Method == config.None, air: lowest}
	switch {
	case n.Method == config.Percentile:
		s.low, s.high = percentile(n.Low), percentile(n.High)
	case n.Method == config.Median:
		unit := percentile(50) - lowest
		s.low, s.high = lowest+float32(n.Low)*unit, lowest+float32(n.High)*unit
	case n.Method == config.Hounsfield && inHU:
		return scale{low: float32(n.Low), high: float32(n.High), air: airHU}
	}
	if s.low == s.high {
		s.low, s.high = lowest, values[len(values)-1]
	}
	return s
}

// spreadValues returns some values from all over the volume, ascending.
func spreadValues(w working) []float32 {
	const mostSlices, mostPerSlice = 32, 2048
	var values []float32
	slice, depth := make([]float32, w.area()), w.grid.Dims[2]
	count, perSlice := min(depth, mostSlices), min(len(slice), mostPerSlice)
	for i := range count {
		w.read(slice, (2*i+1)*depth/(2*count))
		for j := range perSlice {
			// Steps of the golden ratio fall in no row or column more than another.
			_, place := math.Modf(float64(i*perSlice+j) * math.Phi)
			if v := slice[int(place*float64(len(slice)))]; !isMissing(v) {
				values = append(values, v)
			}
		}
	}
	slices.Sort(values)
	return values
}

// extremes returns the lowest and the highest value, or zeros if all are missing.
func extremes(w working, threads int) []float32 {
	bySlice := make([][]float32, w.grid.Dims[2])
	w.eachSlice(threads, func(k int, values []float32) {
		if known := slices.DeleteFunc(values, isMissing); len(known) > 0 {
			bySlice[k] = []float32{slices.Min(known), slices.Max(known)}
		}
	})
	if all := slices.Concat(bySlice...); len(all) > 0 {
		return []float32{slices.Min(all), slices.Max(all)}
	}
	return []float32{0, 0}
}

func isMissing(v float32) bool { return v != v }

// gain is 0 for a constant volume.
func (s scale) gain() float32 {
	if s.high == s.low {
		return 0
	}
	return float32(min(1/(float64(s.high)-float64(s.low)), math.MaxFloat32))
}

// apply turns real-world values into input, in place. Missing values become empty space.
func (s scale) apply(values []float32) {
	if s.raw {
		if surelyFinite(values) {
			return
		}
		for i, v := range values {
			if isMissing(v) {
				values[i] = 0
			}
		}
		return
	}
	gain := s.gain()
	for i, v := range values {
		if isMissing(v) {
			v = s.air
		}
		values[i] = Soften((v - s.low) * gain)
	}
}

// excesses tabulates the curve beyond the range, at steps of 1/excessSteps.
var excesses = func() (table []float32) {
	for i := 0; len(table) == 0 || table[i-1] < Overshoot; i++ {
		table = append(table, float32(min(knee*math.Log1p(float64(i)/excessSteps/knee), Overshoot)))
	}
	return table
}()

const excessSteps = 1024

// Soften leaves 0 to 1 as it is, and bends what lies beyond towards the overshoot.
func Soften(u float32) float32 {
	if u >= 0 && u <= 1 {
		return u
	}
	beyond := float32(Overshoot)
	if step := max(-u, u-1)*excessSteps + 0.5; step < float32(len(excesses)) {
		beyond = excesses[int(step)]
	}
	if u < 0 {
		return -beyond
	}
	return 1 + beyond
}

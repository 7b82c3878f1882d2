package slice

import (
	"math"
	"slices"

	"voxroom/internal/volume"
)

// Ramp gives the real-world values that are drawn black and white. Either may be the greater.
type Ramp struct{ Black, White float64 }

// Ramp applies DICOM's window formula (PS3.3 C.11.2.1.2): LINEAR where the values are whole steps,
// and LINEAR_EXACT where they are finer, as LINEAR's half unit would then shift the picture.
func (s *Scan) Ramp(w volume.Window, invert bool) Ramp {
	r := Ramp{Black: w.Center - w.Width/2, White: w.Center + w.Width/2}
	if s.Type != volume.Float32 && s.Type != volume.Float64 && math.Abs(s.SliceRescale(0).Slope) >= 1 && w.Width >= 1 {
		r.White--
	}
	// A window with no width is a threshold.
	r.White = max(r.White, r.Black+1e-6*max(math.Abs(r.Black), 1e-24))
	if invert != s.Inverted {
		r.Black, r.White = r.White, r.Black
	}
	return r
}

// OpeningWindow returns the file's first window, or else one that spans the loaded values but for
// half a percent at each end.
func (s *Scan) OpeningWindow() volume.Window {
	if s.Channels == 3 {
		return volume.Window{Center: 128, Width: 256}
	}
	if len(s.Windows) > 0 && s.Windows[0].Width > 0 {
		return s.Windows[0]
	}
	values := s.sampleValues()
	if len(values) == 0 {
		return volume.Window{Center: 0.5, Width: 1}
	}
	slices.Sort(values)
	// The lowest value is often a background that fills most of the volume, and is left out of the top.
	background, _ := slices.BinarySearch(values, math.Nextafter(values[0], math.Inf(1)))
	low, high := values[len(values)/200], values[len(values)-1-(len(values)-background)/200]
	if high == low {
		low, high = values[0], values[len(values)-1]
	}
	if high == low {
		high = low + 2
	}
	return volume.Window{Center: (low + high) / 2, Width: high - low}
}

// InHounsfield reports whether the loaded values, if they are a CT's, are Hounsfield units.
func (s *Scan) InHounsfield() bool { return volume.InHounsfield(s.sampleValues()) }

// sampleValues returns finite values from all over the loaded slices, without padding.
func (s *Scan) sampleValues() (values []float64) {
	const wanted = 1 << 15
	area := s.Dims[0] * s.Dims[1]
	perSlice := min(area, max(1, wanted/max(1, s.Dims[2]-s.missing)))
	visited := 0
	for k, loaded := range s.loaded {
		for n := 0; loaded && n < perSlice; n++ {
			at := n
			if perSlice < area { // the golden ratio never falls into step with the rows
				visited++
				_, share := math.Modf(float64(visited) * math.Phi)
				at = int(share * float64(area))
			}
			value := s.Value(at%s.Dims[0], at/s.Dims[0], k, 0)
			if volume.Finite(value) && (s.Padding == nil || value != *s.Padding) {
				values = append(values, value)
			}
		}
	}
	return values
}

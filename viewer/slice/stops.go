package slice

import (
	"math"
	"slices"

	"voxroom/internal/volume"
)

// Stops are the planes at which a view rests as the user scrolls.
type Stops struct {
	Direction volume.Vec // from one stop towards the next
	Offsets   []float64  // p·Direction of each plane's points p, ascending
	Acquired  bool       // stop k is the scan's slice k
}

// Stops returns the acquired slices if they face along normal, and else planes one voxel apart.
func (s *Scan) Stops(normal volume.Vec) Stops {
	first := s.Geometry.Origins[0]
	if Parallel(normal, s.stack.Normal) {
		stops := Stops{Direction: s.stack.Normal, Offsets: slices.Clone(s.depths), Acquired: true}
		for k := range stops.Offsets {
			stops.Offsets[k] += first.Dot(s.stack.Normal)
		}
		return stops
	}
	stops, pitch, anchor := Stops{Direction: normal}, s.Pitch(normal), first.Dot(normal)
	low, high := s.Span(normal)
	for n := math.Ceil((low-anchor)/pitch - 0.25); n <= (high-anchor)/pitch+0.25; n++ {
		stops.Offsets = append(stops.Offsets, anchor+n*pitch)
	}
	return stops
}

// Nearest returns the stop nearest to a patient position.
func (s Stops) Nearest(patient volume.Vec) int {
	offset := patient.Dot(s.Direction)
	n, _ := slices.BinarySearch(s.Offsets, offset)
	if n == len(s.Offsets) || n > 0 && offset-s.Offsets[n-1] <= s.Offsets[n]-offset {
		return n - 1
	}
	return n
}

// Onto moves a patient position onto stop n, or onto the first or last if there is no such stop.
func (s Stops) Onto(patient volume.Vec, n int) volume.Vec {
	offset := s.Offsets[min(max(n, 0), len(s.Offsets)-1)]
	return patient.Add(s.Direction.Scale(offset - patient.Dot(s.Direction)))
}

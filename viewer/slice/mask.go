package slice

import (
	"iter"
	"math"

	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// BoxReach returns the least and greatest p·direction at which a box of voxels can appear. The
// direction is a unit vector.
func (s *Scan) BoxReach(box structure.Box, direction volume.Vec) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, origin := range s.Geometry.Origins[box.Low[2]:box.High[2]] {
		low, high = min(low, origin.Dot(direction)), max(high, origin.Dot(direction))
	}
	for axis, step := range [2]volume.Vec{s.Geometry.Column, s.Geometry.Row} {
		first, last := (float64(box.Low[axis])-0.5)*step.Dot(direction), (float64(box.High[axis])-0.5)*step.Dot(direction)
		low, high = low+min(first, last), high+max(first, last)
	}
	return low - s.margin(direction), high + s.margin(direction)
}

// InMask reports whether the voxel nearest to a patient position is in a mask of this scan.
func (s *Scan) InMask(mask *structure.Mask, patient volume.Vec) bool {
	i, j, k, scanned := s.nearest(patient)
	return scanned && mask.At(i, j, k)
}

// Crossings yields, as first and end, the stretches of the points start + n·step that lie in a mask
// of this scan, for n up to count.
func (s *Scan) Crossings(mask *structure.Mask, start, step volume.Vec, count int) iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		_, j, k, scanned := s.nearest(start)
		_, lastJ, lastK, lastScanned := s.nearest(start.Add(step.Scale(float64(count - 1))))
		oneSlice, d := scanned && lastScanned && k == lastK, start.Sub(s.Geometry.Origins[k])
		x, y, dx, dy := s.perColumn.Dot(d)+0.5, s.perRow.Dot(d)+0.5, s.perColumn.Dot(step), s.perRow.Dot(step)
		if oneSlice && j == lastJ && math.Abs(dx) > snap { // along a row, whose runs can be taken whole
			point := func(column int32) int { return int(min(max(math.Ceil((float64(column)-x)/dx), 0), float64(count))) }
			for _, run := range mask.Row(j, k) {
				if a, b := point(run.Start), point(run.End); a != b && !yield(min(a, b), max(a, b)) {
					return
				}
			}
			return
		}
		for n := range count {
			at := float64(n)
			if (oneSlice && mask.At(int(math.Floor(x+at*dx)), int(math.Floor(y+at*dy)), k) || !oneSlice && s.InMask(mask, start.Add(step.Scale(at)))) &&
				!yield(n, n+1) {
				return
			}
		}
	}
}

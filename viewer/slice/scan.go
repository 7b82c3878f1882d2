package slice

import (
	"math"
	"slices"

	"voxroom/internal/volume"
)

// snap is the share of a voxel within which a point counts as its centre, so that rounding never
// blends a voxel with its neighbour.
const snap = 1e-4

// Scan is a volume whose slices may still be on their way. Only slices marked loaded are read, so
// another goroutine may fill the others.
type Scan struct {
	*volume.Volume
	loaded  []bool
	missing int

	grid      volume.Grid
	stack     volume.Stack
	depths    []float64
	regular   bool
	widestGap float64
	// perColumn and perRow turn a step in patient space into columns and rows.
	perColumn, perRow volume.Vec
	shifts            [][2]float64 // of each slice from the first, in columns and rows
	corners           []volume.Vec // centres of the corner voxels of the first and last slice
}

// NewScan returns a scan of which no slice is loaded yet.
func NewScan(v *volume.Volume) *Scan {
	g := &v.Geometry
	s := &Scan{
		Volume: v, loaded: make([]bool, v.Dims[2]), missing: v.Dims[2],
		grid: v.Grid(), stack: g.Stack(), depths: g.Depths(), regular: g.Regular(),
	}
	s.widestGap = slices.Max(append(g.Gaps(), 0))
	inPlane := volume.Grid{Steps: [3]volume.Vec{g.Column, g.Row, s.stack.Normal}}.Inverse()
	s.perColumn, s.perRow = inPlane[0], inPlane[1]
	for _, origin := range g.Origins {
		d := origin.Sub(g.Origins[0])
		s.shifts = append(s.shifts, [2]float64{s.perColumn.Dot(d), s.perRow.Dot(d)})
	}
	for corner := range 8 {
		s.corners = append(s.corners, g.Position(float64(corner&1*(v.Dims[0]-1)), float64(corner>>1&1*(v.Dims[1]-1)), corner>>2*(v.Dims[2]-1)))
	}
	return s
}

// MarkLoaded says that the slices from first up to but not including end have arrived.
func (s *Scan) MarkLoaded(first, end int) {
	for k := first; k < end; k++ {
		if !s.loaded[k] {
			s.loaded[k] = true
			s.missing--
		}
	}
}

// Missing returns the number of slices that have not arrived.
func (s *Scan) Missing() int { return s.missing }

// Normal returns the normal of the acquired slices.
func (s *Scan) Normal() volume.Vec { return s.stack.Normal }

// Centre returns the middle of the scan.
func (s *Scan) Centre() volume.Vec { return s.corners[0].Add(s.corners[7]).Scale(0.5) }

// Span returns the least and greatest p·direction over the centres p of the corner voxels.
func (s *Scan) Span(direction volume.Vec) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, corner := range s.corners {
		low, high = min(low, corner.Dot(direction)), max(high, corner.Dot(direction))
	}
	return low, high
}

// Extent returns the scan's size along a unit vector.
func (s *Scan) Extent(direction volume.Vec) float64 {
	low, high := s.Span(direction)
	return high - low + s.Pitch(direction)
}

// Pitch returns the length of one voxel along a unit vector.
func (s *Scan) Pitch(direction volume.Vec) float64 {
	gap := math.Abs(s.grid.Steps[2].Dot(s.stack.Normal))
	return 1 / volume.Vec{s.perColumn.Dot(direction), s.perRow.Dot(direction), s.stack.Normal.Dot(direction) / gap}.Norm()
}

// Voxel returns the column, row and slice nearest to a patient position, if it has been scanned
// and loaded.
func (s *Scan) Voxel(patient volume.Vec) (i, j, k int, ok bool) {
	i, j, k, ok = s.nearest(patient)
	return i, j, k, ok && s.loaded[k] && i >= 0 && i < s.Dims[0] && j >= 0 && j < s.Dims[1]
}

// nearest is [Scan.Voxel] for slices that have no edges and need not be loaded.
func (s *Scan) nearest(patient volume.Vec) (i, j, k int, scanned bool) {
	k, next, scanned := s.stack.Locate(patient)
	if next > 0.5 {
		k++
	}
	d := patient.Sub(s.Geometry.Origins[k])
	return int(math.Floor(s.perColumn.Dot(d) + 0.5)), int(math.Floor(s.perRow.Dot(d) + 0.5)), k, scanned
}

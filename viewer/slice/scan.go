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

// Line fills dst with one channel's real-world values at start, start+step and so on, blending the
// voxels around each point. It gives NaN where nothing was scanned or nothing has arrived.
func (s *Scan) Line(dst []float32, start, step volume.Vec, channel int) {
	switch s.Type {
	case volume.Uint8:
		line[uint8](s, dst, start, step, channel)
	case volume.Int8:
		line[int8](s, dst, start, step, channel)
	case volume.Uint16:
		line[uint16](s, dst, start, step, channel)
	case volume.Int16:
		line[int16](s, dst, start, step, channel)
	case volume.Uint32:
		line[uint32](s, dst, start, step, channel)
	case volume.Int32:
		line[int32](s, dst, start, step, channel)
	case volume.Float32:
		line[float32](s, dst, start, step, channel)
	case volume.Float64:
		line[float64](s, dst, start, step, channel)
	}
}

var nothing = float32(math.NaN())

func line[T volume.Sample](s *Scan, dst []float32, start, step volume.Vec, channel int) {
	clear(dst)
	run := 1 // points that lie between the same two slices, at the same depth
	if math.Abs(step.Dot(s.stack.Normal))*float64(len(dst)) < snap*s.Pitch(s.stack.Normal) {
		run = len(dst)
	}
	for n := 0; n < len(dst); n += run {
		part, from := dst[n:n+run], start.Add(step.Scale(float64(n)))
		k, next, ok := s.stack.Locate(from)
		if next > 1-snap {
			k, next = k+1, 0
		} else if next < snap {
			next = 0
		}
		if !ok || !s.loaded[k] || next > 0 && !s.loaded[k+1] {
			for m := range part {
				part[m] = nothing
			}
			continue
		}
		addSlice[T](s, part, from, step, k, channel, 1-next)
		if next > 0 {
			addSlice[T](s, part, from, step, k+1, channel, next)
		}
	}
}

// addSlice adds weight times slice k's values along a line, seen along the normal.
func addSlice[T volume.Sample](s *Scan, dst []float32, start, step volume.Vec, k, channel int, weight float64) {
	samples, rescale := volume.Samples[T](s.Slice(k))[channel:], s.SliceRescale(k)
	slope, intercept := weight*rescale.Slope, weight*rescale.Intercept
	d := start.Sub(s.Geometry.Origins[k])
	x0, y0, dx, dy := s.perColumn.Dot(d), s.perRow.Dot(d), s.perColumn.Dot(step), s.perRow.Dot(step)
	lastX, lastY := float64(s.Dims[0]-1), float64(s.Dims[1]-1)
	across, down := s.Channels, s.Channels*s.Dims[0]
	for n := range dst {
		x, y := x0+float64(n)*dx, y0+float64(n)*dy
		if x < 0 || x > lastX || y < 0 || y > lastY {
			if x < -0.5 || x > lastX+0.5 || y < -0.5 || y > lastY+0.5 {
				dst[n] = nothing
				continue
			}
			x, y = min(max(x, 0), lastX), min(max(y, 0), lastY)
		}
		i, j := int(x+snap), int(y+snap)
		fx, fy, at := x-float64(i), y-float64(j), i*across+j*down
		value := float64(samples[at])
		if fx > snap && x < lastX {
			value += fx * (float64(samples[at+across]) - value)
		}
		if fy > snap && y < lastY {
			below := float64(samples[at+down])
			if fx > snap && x < lastX {
				below += fx * (float64(samples[at+down+across]) - below)
			}
			value += fy * (below - value)
		}
		dst[n] += float32(value*slope + intercept)
	}
}

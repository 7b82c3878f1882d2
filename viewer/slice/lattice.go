package slice

import (
	"math"

	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

// ticks are evenly spaced points along one side of a picture, in pixels.
type ticks struct {
	first, step float64
	count       int
}

// newTicks covers the pixels from low to high, and one tick more each way, with ticks that include
// anchor. Where they would be much closer than pixels, the pixels' centres serve instead.
func newTicks(anchor, step, low, high float64) ticks {
	const finest = 0.7
	if step < finest {
		anchor, step = 0.5, 1
	}
	first, last := math.Floor((low-anchor)/step)-1, math.Ceil((high-anchor)/step)+1
	return ticks{first: anchor + first*step, step: step, count: int(max(last-first+1, 2))}
}

// span is where a pixel lies among the ticks: past one of them by a share of the step.
type span struct {
	tick  int32
	share float32
}

// spans places the pixels that lie among the ticks, which begin at pixel first.
func (t ticks) spans(pixels int) (first int, spans []span) {
	first = int(min(max(math.Ceil(t.first-0.5), 0), float64(pixels)))
	for n := first; n < pixels; n++ {
		at := (float64(n) + 0.5 - t.first) / t.step
		if int(at) >= t.count-1 {
			break
		}
		spans = append(spans, span{int32(at), float32(at - math.Floor(at))})
	}
	return first, spans
}

// raster places the pixels of a picture that a lattice covers. All others are empty.
type raster struct {
	left, top     int
	columns, rows []span
}

func (l lattice) raster() (r raster) {
	r.left, r.columns = l.x.spans(l.plane.Width)
	r.top, r.rows = l.y.spans(l.plane.Height)
	return r
}

// row places row y of the picture, if it is covered.
func (r raster) row(y int) (at span, covered bool) {
	if y < r.top || y >= r.top+len(r.rows) {
		return span{}, false
	}
	return r.rows[y-r.top], true
}

// lattice is the points at which a plane is sampled. Where the plane runs along the voxels, they
// are the voxels' centres.
type lattice struct {
	plane Plane
	x, y  ticks
}

// newLattice covers the part of the plane that lies within reach, which gives the least and greatest
// p·direction. pitch gives the distance between points along a direction, and one lies in line with anchor.
func newLattice(p Plane, reach func(volume.Vec) (low, high float64), anchor volume.Vec, pitch func(volume.Vec) float64) lattice {
	along := func(direction volume.Vec, pixels int) ticks {
		toPixels := func(offset float64) float64 { return (offset-p.Centre.Dot(direction))/p.Pixel + float64(pixels)/2 }
		low, high := reach(direction)
		return newTicks(toPixels(anchor.Dot(direction)), pitch(direction)/p.Pixel, max(toPixels(low), 0), min(toPixels(high), float64(pixels)))
	}
	return lattice{plane: p, x: along(p.Right, p.Width), y: along(p.Down, p.Height)}
}

// reach returns the least and greatest p·direction at which the scan can appear.
func (s *Scan) reach(direction volume.Vec) (low, high float64) {
	low, high = s.Span(direction)
	return low - s.margin(direction), high + s.margin(direction)
}

// margin bounds how far beyond its centre a voxel shows.
func (s *Scan) margin(direction volume.Vec) float64 {
	return s.Pitch(direction) + s.widestGap*math.Abs(direction.Dot(s.stack.Normal))
}

// Anchor returns the centre of a voxel: one in the plane through a point, if that is an acquired slice.
func (s *Scan) Anchor(point, normal volume.Vec) volume.Vec {
	if Parallel(normal, s.stack.Normal) {
		_, _, k, _ := s.nearest(point)
		return s.Geometry.Origins[k]
	}
	return s.Geometry.Origins[0]
}

// row returns the first point of a row and the step to the next, in patient space.
func (l lattice) row(n int) (start, step volume.Vec) {
	return l.plane.At(l.x.first, l.y.first+float64(n)*l.y.step), l.plane.Right.Scale(l.x.step * l.plane.Pixel)
}

// InBands shares the rows from 0 to count among the cores, and waits for them.
func InBands(count int, work func(first, end int)) {
	threads := parallel.Threads(0)
	bands := max(1, min(4*threads, count/16)) // several each, as the margins of a picture cost little
	parallel.For(threads, bands, func(_, band int) { work(band*count/bands, (band+1)*count/bands) })
}

// resized returns a slice of n elements with any contents, reusing the old one if it can.
func resized[T any](old []T, n int) []T {
	if cap(old) < n {
		return make([]T, n)
	}
	return old[:n]
}

package slice

import (
	"math"

	"voxroom/internal/volume"
)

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

func blankOut(values []float32) {
	for n := range values {
		values[n] = nothing
	}
}

// track is a line of points as seen along the slices' normal.
type track[T volume.Sample] struct {
	samples             []T // of one channel, from its first on
	across, down, depth int // samples from one column, row and slice to the next
	lastX, lastY        float64
	dx, dy              float64 // columns and rows from one point to the next
}

func line[T volume.Sample](s *Scan, dst []float32, start, step volume.Vec, channel int) {
	clear(dst)
	t := track[T]{
		samples: volume.Samples[T](s.Data)[channel:], across: s.Channels, down: s.Channels * s.Dims[0], depth: s.Channels * s.Dims[0] * s.Dims[1],
		lastX: float64(s.Dims[0] - 1), lastY: float64(s.Dims[1] - 1), dx: s.perColumn.Dot(step), dy: s.perRow.Dot(step),
	}
	run := 1 // points that lie between the same two slices, at the same depth
	if math.Abs(step.Dot(s.stack.Normal))*float64(len(dst)) < snap*s.Pitch(s.stack.Normal) {
		run = len(dst)
	}
	d := start.Sub(s.Geometry.Origins[0])
	x0, y0 := s.perColumn.Dot(d), s.perRow.Dot(d)
	for n := 0; n < len(dst); n += run {
		part, at := dst[n:n+run], float64(n)
		k, next, ok := s.stack.Locate(volume.Vec{start[0] + at*step[0], start[1] + at*step[1], start[2] + at*step[2]})
		if next > 1-snap {
			k, next = k+1, 0
		} else if next < snap {
			next = 0
		}
		if !ok || !s.loaded[k] || next > 0 && !s.loaded[k+1] {
			blankOut(part)
			continue
		}
		for weight, last := 1-next, k+int(math.Ceil(next)); k <= last; k, weight = k+1, next {
			x, y, rescale := x0+at*t.dx-s.shifts[k][0], y0+at*t.dy-s.shifts[k][1], s.SliceRescale(k)
			if slope, intercept := weight*rescale.Slope, weight*rescale.Intercept; run > 1 && t.onCentres(x, y, run) {
				t.addVoxels(part, x, y, k, slope, intercept)
			} else {
				t.addBlends(part, x, y, k, slope, intercept)
			}
		}
	}
}

// onCentres reports whether so many points from a column and row on are neighbouring voxels' centres.
func (t *track[T]) onCentres(x, y float64, count int) bool {
	off := func(value float64) float64 { return math.Abs(value - math.Round(value)) }
	return math.Abs(math.Round(t.dx))+math.Abs(math.Round(t.dy)) == 1 && off(x)+off(y)+(off(t.dx)+off(t.dy))*float64(count) < snap
}

// addVoxels is [track.addBlends] for points that are on centres.
func (t *track[T]) addVoxels(dst []float32, x0, y0 float64, k int, slope, intercept float64) {
	i, j, di, dj := int(math.Round(x0)), int(math.Round(y0)), int(math.Round(t.dx)), int(math.Round(t.dy))
	columns, rows, samples := uint(t.lastX)+1, uint(t.lastY)+1, t.samples[k*t.depth:]
	for n := range dst {
		if uint(i) < columns && uint(j) < rows {
			dst[n] += float32(float64(samples[i*t.across+j*t.down])*slope + intercept)
		} else {
			dst[n] = nothing
		}
		i, j = i+di, j+dj
	}
}

// addBlends adds slice k's rescaled values at the points from a column and row on.
func (t *track[T]) addBlends(dst []float32, x0, y0 float64, k int, slope, intercept float64) {
	samples, across, down, lastX, lastY, dx, dy := t.samples[k*t.depth:], t.across, t.down, t.lastX, t.lastY, t.dx, t.dy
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

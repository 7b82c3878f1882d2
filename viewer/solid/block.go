// Package solid prepares what the 3D view draws, without GL: arrays that fit the graphics card,
// the tables that say where surfaces are, and what lies under a pixel.
package solid

import (
	"math"
	"slices"

	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// Limits is the largest 3D texture to use.
type Limits struct {
	Voxels int
	Side   int
}

// strides returns how many voxels along each axis become one, thinning the finest axis first.
func (l Limits) strides(g volume.Grid) [3]int {
	strides := [3]int{1, 1, 1}
	for axis, n := range g.Dims {
		strides[axis] = (n + l.Side - 1) / l.Side
	}
	for thinned(g, strides, volume.Vec{}).Voxels() > l.Voxels {
		finest, least := 0, math.Inf(1)
		for axis, spacing := range g.Spacing() {
			if spacing *= float64(strides[axis]); spacing < least && 2*strides[axis] <= g.Dims[axis] {
				finest, least = axis, spacing
			}
		}
		strides[finest]++
	}
	return strides
}

// thinned returns the grid of every stride-th voxel, starting from first.
func thinned(g volume.Grid, strides [3]int, first volume.Vec) volume.Grid {
	g.Origin = g.ToPatient(first)
	for axis, stride := range strides {
		g.Dims[axis] = max(1, g.Dims[axis]/stride)
		g.Steps[axis] = g.Steps[axis].Scale(float64(stride))
	}
	return g
}

// Grey is a scan's values on a regular grid, as 16-bit steps from Low to High.
type Grey struct {
	Grid      volume.Grid
	Values    []uint16
	Extremes  Extremes
	Low, High float64
	Reduced   bool // coarser than the scan
}

// NewGrey resamples a scan, which must be wholly loaded. Of a colour scan it takes the green.
func NewGrey(s *slice.Scan, limits Limits) *Grey {
	full := s.Grid()
	strides := limits.strides(full)
	middle := volume.Vec{float64(strides[0] - 1), float64(strides[1] - 1), float64(strides[2] - 1)}.Scale(0.5)
	g := &Grey{Grid: thinned(full, strides, middle), Reduced: strides != [3]int{1, 1, 1}}
	dims := g.Grid.Dims
	eachRow := func(visit func(row int, values []float32)) {
		slice.InBands(dims[1]*dims[2], func(first, end int) {
			values := make([]float32, dims[0])
			for row := first; row < end; row++ {
				s.Line(values, g.Grid.ToPatient(volume.Vec{0, float64(row % dims[1]), float64(row / dims[1])}), g.Grid.Steps[0], s.Channels/2)
				visit(row, values)
			}
		})
	}

	lows, highs := make([]float32, dims[1]*dims[2]), make([]float32, dims[1]*dims[2])
	eachRow(func(row int, values []float32) { lows[row], highs[row] = finiteRange(values) })
	g.Low, g.High = float64(slices.Min(lows)), float64(slices.Max(highs))
	if g.High <= g.Low {
		g.Low, g.High = min(g.Low, 0), min(g.Low, 0)+1
	}
	g.Values = make([]uint16, g.Grid.Voxels())
	low, gain := float32(g.Low), float32(math.MaxUint16/(g.High-g.Low))
	eachRow(func(row int, values []float32) {
		dst := g.Values[row*dims[0]:]
		for n, value := range values {
			if level := (value-low)*gain + 0.5; level >= math.MaxUint16 {
				dst[n] = math.MaxUint16
			} else if level > 0 { // not NaN
				dst[n] = uint16(level)
			}
		}
	})
	g.Extremes = newExtremes(dims, g.Values)
	return g
}

func finiteRange(values []float32) (low, high float32) {
	low, high = math.MaxFloat32, -math.MaxFloat32
	for _, value := range values {
		if value < low && value >= -math.MaxFloat32 {
			low = value
		}
		if value > high && value <= math.MaxFloat32 {
			high = value
		}
	}
	return low, high
}

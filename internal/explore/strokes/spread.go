package strokes

import (
	"math"
	"slices"
)

// unit is a length of 1 in the integers of a geodesic distance, which compare without branches.
const unit = 1 << 14

// geodesic returns each cell's distance from the nearest seed. A step costs its length, divided by
// radius, plus the change in height. Two sweeps each way find all paths that do not wind.
func (l *lattice) geodesic(seeds []int, heights []int32, radius float64) []int32 {
	type step struct {
		offset int
		cost   int32
	}
	var steps []step // to the 13 neighbours that come earlier, the one in the same row last
	for n := range 13 {
		x, y, z := n%3-1, n/3%3-1, n/9-1
		length := math.Hypot(math.Hypot(float64(x)*l.step[0], float64(y)*l.step[1]), float64(z)*l.step[2])
		steps = append(steps, step{x + y*l.strides[1] + z*l.strides[2], int32(math.Ceil(unit * min(length/radius, 10)))})
	}
	distances, width, rows := slices.Repeat([]int32{1 << 30}, l.size()), l.dims[0], l.dims[1]*l.dims[2]
	for _, seed := range seeds {
		distances[seed] = 0
	}
	for _, way := range []int{1, -1, 1, -1} {
		for r := range rows {
			if way < 0 {
				r = rows - 1 - r
			}
			first := l.row(r%l.dims[1], r/l.dims[1])
			for _, s := range steps[:12] {
				from := first + way*s.offset
				relax(distances[first:][:width], heights[first:], distances[from:], heights[from:], s.cost)
			}
			// Along the row both ways, so that a path may turn back within one sweep.
			for i := first + 1; i < first+width; i++ {
				distances[i] = min(distances[i], distances[i-1]+steps[12].cost+abs(heights[i]-heights[i-1]))
			}
			for i := first + width - 2; i >= first; i-- {
				distances[i] = min(distances[i], distances[i+1]+steps[12].cost+abs(heights[i]-heights[i+1]))
			}
		}
	}
	return distances
}

func relax(distances, heights, from, fromHeights []int32, cost int32) {
	heights, from, fromHeights = heights[:len(distances)], from[:len(distances)], fromHeights[:len(distances)]
	for i, d := range distances {
		distances[i] = min(d, from[i]+cost+abs(heights[i]-fromHeights[i]))
	}
}

func abs(x int32) int32 { return max(x, -x) }

const (
	diffusionSweeps = 20
	overRelaxation  = 1.7
	leastFlow       = 1e-4 // so that no cell is sealed off
	edgeScale       = 2    // flow falls to a quarter at this multiple of the median squared difference
)

// diffuse holds the first seeds at 1 and the second at 0, and lets the rest, from 0, tend to the mean
// of their neighbours: the random walker's potential, stopped early so that it fades far from any
// mark. Flow between cells falls with their difference in value, relative to the median difference.
func (l *lattice) diffuse(seeds [2][]int, values []float32) []float32 {
	var flows [3][]float32 // to the next cell on each axis
	typical := edgeScale * l.medianSquaredStep(values)
	for axis, stride := range l.strides {
		flows[axis] = make([]float32, l.size())
		scale := float32(math.Pow(slices.Min(l.step[:])/l.step[axis], 2))
		for z := range l.dims[2] - axis/2 {
			for y := range l.dims[1] - axis%2 {
				for i := l.row(y, z); i < l.row(y, z)+l.dims[0]-max(1-axis, 0); i++ {
					d := values[i+stride] - values[i]
					flow := typical / (typical + d*d)
					flows[axis][i] = scale * (flow*flow + leastFlow)
				}
			}
		}
	}
	sy, sz, fx, fy, fz := l.strides[1], l.strides[2], flows[0], flows[1], flows[2]
	u, gains := make([]float32, l.size()), make([]float32, l.size())
	for i := sz; i < len(u); i++ {
		if total := fx[i] + fx[i-1] + fy[i] + fy[i-sy] + fz[i] + fz[i-sz]; total > 0 {
			gains[i] = 1 / total
		}
	}
	for _, seed := range seeds[0] {
		u[seed] = 1
	}
	for _, seed := range slices.Concat(seeds[:]...) {
		gains[seed] = 0
	}
	for half := range 2 * diffusionSweeps { // red cells, then black, so that no direction is favoured
		for z := range l.dims[2] {
			for y := range l.dims[1] {
				for i, end := l.row(y, z)+(half+y+z)%2, l.row(y, z)+l.dims[0]; i < end; i += 2 {
					if gain := gains[i]; gain != 0 {
						sum := fx[i]*u[i+1] + fx[i-1]*u[i-1] + fy[i]*u[i+sy] + fy[i-sy]*u[i-sy] + fz[i]*u[i+sz] + fz[i-sz]*u[i-sz]
						u[i] += overRelaxation * (gain*sum - u[i] + 1e-12) // never subnormal, which is slow
					}
				}
			}
		}
	}
	return u
}

// medianSquaredStep measures noise and texture, from a sample of the neighbours that differ at all.
func (l *lattice) medianSquaredStep(values []float32) float32 {
	squares := []float32{1e-6}
	for i := l.strides[2]; i < len(values); i += 1 + len(values)/2000 {
		for _, stride := range l.strides {
			if d := values[i] - values[i-stride]; d*d > 1e-12 {
				squares = append(squares, d*d)
			}
		}
	}
	slices.Sort(squares)
	return squares[len(squares)/2]
}

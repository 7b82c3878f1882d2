package wand

import (
	"math"
	"slices"

	"voxroom/internal/parallel"
)

var (
	// tolerances are how much a cell may differ from the click, in multiples of the texture's spread.
	tolerances = [...]float32{0.5, 1, 1.55, 2.4, 3.7, 5.8, 9, 14}
	// radii are the half widths of the bridges that are cut, in cells.
	radii = [...]int{0, 1, 2, 3, 5, 7, 10, 14}
)

// closing is the half width of the dents and holes that are filled, in cells.
const closing = 2

// differences returns four ways in which cells differ from the click: in value either way, by being
// darker, by being brighter, and in both value and features.
func (f *field) differences() (ways [4][]float32) {
	usual := f.median(clickReach, func(at int) float32 { return f.values[at] })
	spread := f.median(textureReach, func(at int) float32 { return max(f.values[at]-usual, usual-f.values[at]) }) + tiny
	featureSpread := f.median(textureReach, func(at int) float32 { return f.unlike[at] }) + tiny
	for n := range ways {
		ways[n] = make([]float32, len(f.values))
	}
	for at, value := range f.values {
		rise := (value - usual) / spread
		size := float32(math.Abs(float64(rise)))
		ways[0][at], ways[1][at], ways[2][at], ways[3][at] = size, -rise, rise, (size+f.unlike[at]/featureSpread)/2
	}
	return ways
}

// proposals returns a region, if there is one, for each way of differing, tolerance and radius.
func (f *field) proposals(leastCells int) []proposal {
	ways, everything := f.differences(), all(f.Dims)
	found := make([][]proposal, len(ways)*len(tolerances))
	parallel.Each(len(found), func(n int) {
		alike := below(f.Dims, ways[n/len(tolerances)], tolerances[n%len(tolerances)])
		for _, region := range f.cutBridges(alike, everything) {
			if region.count() >= leastCells {
				found[n] = append(found[n], f.judge(f.closed(region, everything)))
			}
		}
	})
	return slices.Concat(found...)
}

// axes returns those along which the n-th step, from 0, moves a cell, so that shapes grow evenly in space.
func (f *field) axes(n int) (on [3]bool) {
	for axis, length := range f.step {
		on[axis] = math.Round(float64(n+1)/length) > math.Round(float64(n)/length)
	}
	return on
}

// cutBridges shrinks a set by each of the radii, keeps the core nearest to the click, and grows that
// back within the set, half as far again so that it regains its corners.
func (f *field) cutBridges(alike, everything set) (regions []set) {
	others, shrunk := alike.not(everything), 0
	for _, radius := range radii {
		for ; shrunk < radius; shrunk++ {
			others = others.spread(f.axes(shrunk), everything)
		}
		cores := others.not(everything)
		seed, ok := f.nearest(cores, float64(radius)+1)
		if !ok {
			break
		}
		if region := cores.connected(seed); !f.runsOut(region) {
			for n := range radius + (radius+1)/2 {
				region = region.spread(f.axes(n), alike)
			}
			regions = append(regions, region)
		}
	}
	return regions
}

func (f *field) closed(region, everything set) set {
	for n := range closing {
		region = region.spread(f.axes(n), everything)
	}
	near := region.spread([3]bool{true, true, true}, everything)
	others := region.not(near)
	for n := range closing {
		others = others.spread(f.axes(n), near)
	}
	return others.not(region)
}

// nearest returns the member nearest to the click, if one is within a distance.
func (f *field) nearest(s set, distance float64) (seed [3]int, ok bool) {
	least := distance * distance
	for cell := range f.around(distance) {
		if s.row(cell[1], cell[2]).has(cell[0]) {
			square := 0.0
			for axis, at := range cell {
				square += float64(at-f.click[axis]) * float64(at-f.click[axis]) * f.step[axis] * f.step[axis]
			}
			if square <= least {
				seed, ok, least = cell, true, square
			}
		}
	}
	return seed, ok
}

// runsOut reports whether a region meets a face of the lattice beyond which the scan goes on.
func (f *field) runsOut(s set) bool {
	var columns row
	var met [3][2]bool
	for n, r := range s.rows {
		if y := n % f.Dims[1]; r != (row{}) {
			columns, met[1] = columns.or(r), [2]bool{met[1][0] || y == 0, met[1][1] || y == f.Dims[1]-1}
		}
	}
	met[0], met[2] = [2]bool{columns.has(0), columns.has(f.Dims[0] - 1)}, [2]bool{s.first == 0, s.end() == f.Dims[2]}
	for axis, faces := range met {
		if faces[0] && f.Box.Low[axis] > 0 || faces[1] && f.Box.High[axis] < f.Scan.Dims[axis] {
			return true
		}
	}
	return false
}

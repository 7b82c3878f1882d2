package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"voxroom/internal/volume"
)

// The classes of simulated strokes.
const (
	inside  = 1
	outside = 2
)

// simulate draws on three slices near the structure's deepest point: its skeleton, a ring a few voxels
// around it, and two lines across the rest. Loose strokes miss the deepest point, the ring wanders
// from 2 to 12 voxels away, and about 40% of every stroke is left out.
func simulate(truth []bool, grid volume.Grid, loose bool, random *rand.Rand) []uint8 {
	dims, marks := grid.Dims, make([]uint8, len(truth))
	depths := depth(truth, dims, grid.Spacing())
	through := slices.Index(depths, slices.Max(depths))
	for least := 0.6 * depths[through]; loose; {
		if through = random.IntN(len(depths)); depths[through] >= least {
			break
		}
	}
	strides, gap := [3]int{1, dims[0], dims[0] * dims[1]}, 3+2*random.Float64()
	for axis := range dims {
		u, v := (axis+1)%3, (axis+2)%3
		first := through / strides[axis] % dims[axis] * strides[axis]
		voxel := func(pixel int) int { return first + pixel%dims[u]*strides[u] + pixel/dims[u]*strides[v] }
		section := make([]bool, dims[u]*dims[v])
		for pixel := range section {
			section[pixel] = truth[voxel(pixel)]
		}
		for pixel, class := range draw(section, dims[u], gap, loose, random) {
			if class != 0 {
				marks[voxel(pixel)] = class
			}
		}
	}
	return marks
}

func draw(section []bool, width int, gap float64, loose bool, random *rand.Rand) []uint8 {
	dims, unit := [3]int{width, len(section) / width, 1}, volume.Vec{1, 1, 1}
	rest, core, depths := make([]bool, len(section)), make([]bool, len(section)), depth(section, dims, unit)
	least := min(2, slices.Max(depths))
	for i, in := range section {
		rest[i], core[i] = !in, in && depths[i] >= least
	}
	thin(core, width)
	away, marks := depth(rest, dims, unit), make([]uint8, len(section))
	wander, lift := waves(random), waves(random)
	column, row := random.IntN(dims[0]), random.IntN(dims[1])
	spared := slices.Index(core, true) // so that no slice loses all of its inner stroke
	for i := range marks {
		x, y := i%width, i/width
		if loose {
			gap = 7 + 5*wander(x, y)
			if near := math.Hypot(float64(x-spared%width), float64(y-spared/width)) < 4; lift(x, y) > 0.1 && !near {
				continue
			}
		}
		if core[i] {
			marks[i] = inside
		} else if away[i] >= gap && (away[i] < gap+1 || x == column || y == row) {
			marks[i] = outside
		}
	}
	return marks
}

// waves returns smooth noise in [−1, 1], with wavelengths of 25 to 60 pixels.
func waves(random *rand.Rand) func(x, y int) float64 {
	var terms [3]struct{ x, y, phase float64 }
	for i := range terms {
		sin, cos := math.Sincos(2 * math.Pi * random.Float64())
		frequency := 2 * math.Pi / (25 + 35*random.Float64())
		terms[i].x, terms[i].y, terms[i].phase = frequency*cos, frequency*sin, 2*math.Pi*random.Float64()
	}
	return func(x, y int) (sum float64) {
		for _, t := range terms {
			sum += math.Sin(t.x*float64(x)+t.y*float64(y)+t.phase) / float64(len(terms))
		}
		return sum
	}
}

// depth returns the Euclidean distance from each point to the nearest one that is not in the mask.
func depth(mask []bool, dims [3]int, spacing volume.Vec) []float64 {
	squares, stride := make([]float64, len(mask)), 1
	for i, in := range mask {
		if in {
			squares[i] = math.Inf(1)
		}
	}
	for axis, n := range dims {
		before := slices.Clone(squares)
		for i := range squares {
			for k := 1; squares[i] > 0 && k < n; k++ {
				at, step := i/stride%n, float64(k*k)*spacing[axis]*spacing[axis]
				if step >= squares[i] {
					break
				}
				if at >= k {
					squares[i] = min(squares[i], step+before[i-k*stride])
				}
				if at+k < n {
					squares[i] = min(squares[i], step+before[i+k*stride])
				}
			}
		}
		stride *= n
	}
	for i, square := range squares {
		squares[i] = math.Sqrt(square)
	}
	return squares
}

// thin wears a shape down to lines, from each side in turn, keeping their ends and connections.
func thin(shape []bool, width int) {
	around := [8][2]int{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}
	for side, idle := 0, 0; idle < 4; side = (side + 2) % 8 {
		before := slices.Clone(shape)
		for i, in := range before {
			set := func(n int) bool {
				x, y := i%width+around[n%8][0], i/width+around[n%8][1]
				return x >= 0 && x < width && y >= 0 && y*width < len(shape) && before[y*width+x]
			}
			if !in || set(side) {
				continue
			}
			neighbours, runs := 0, 0
			for n := range around {
				if set(n) {
					if neighbours++; !set(n + 1) {
						runs++
					}
				}
			}
			if neighbours > 2 && runs == 1 {
				shape[i], idle = false, -1
			}
		}
		idle++
	}
}

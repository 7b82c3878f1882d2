package solid

import (
	"math"

	"voxroom/internal/parallel"
)

// ExtremesSide is that of the cubes, in voxels, through which rays of the grey values may skip.
const ExtremesSide = 16

// Extremes holds, for each cube of a grid, the least and greatest value that interpolation can give in it.
type Extremes struct {
	Dims   [3]int
	Values [][2]uint16
}

func newExtremes(dims [3]int, values []uint16) (e Extremes) {
	for axis, n := range dims {
		e.Dims[axis] = (n + ExtremesSide - 1) / ExtremesSide
	}
	area := e.Dims[0] * e.Dims[1]
	e.Values = make([][2]uint16, area*e.Dims[2])
	parallel.Each(len(e.Values), func(n int) {
		least, most := uint16(math.MaxUint16), uint16(0)
		var first, end [3]int
		for axis, cube := range [3]int{n % e.Dims[0], n % area / e.Dims[0], n / area} {
			first[axis], end[axis] = max(cube*ExtremesSide-1, 0), min((cube+1)*ExtremesSide+1, dims[axis])
			if cube == 0 || cube == e.Dims[axis]-1 { // a texture is zero beyond its edges
				least = 0
			}
		}
		for k := first[2]; k < end[2]; k++ {
			for j := first[1]; j < end[1]; j++ {
				for _, value := range values[(k*dims[1]+j)*dims[0]:][first[0]:end[0]] {
					least, most = min(least, value), max(most, value)
				}
			}
		}
		e.Values[n] = [2]uint16{least, most}
	})
	return e
}

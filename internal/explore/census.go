package explore

import (
	"math"

	"voxroom/internal/analysis"
	"voxroom/internal/volume"
)

// censusVoxels is about how many voxels a census visits. Colours need no more.
const censusVoxels = 1 << 21

// moments sums over voxels. Positions count from the grid's centre, in half diagonals.
type moments struct {
	count    float64
	position volume.Vec
	squares  float64
	gradient float64
}

// census holds the moments of each code.
type census [analysis.MaxCodes]moments

func takeCensus(a *Atlas) (c census) {
	dims, codes, centre := a.Grid.Dims, a.Codes, a.Centre()
	reach := max(centre.Sub(a.Grid.Origin).Norm(), a.Grid.Steps[0].Norm())
	var means [analysis.MaxCodes]float64
	copy(means[:], a.Means)

	stride, step := max(1, int(math.Cbrt(float64(len(codes))/censusVoxels)+0.5)), a.Grid.Steps[0].Scale(1/reach)
	for k := 0; k < dims[2]; k += stride {
		for j := 0; j < dims[1]; j += stride {
			first := a.Grid.ToPatient(volume.Vec{0, float64(j), float64(k)}).Sub(centre).Scale(1 / reach)
			for i := 0; i < dims[0]; i += stride { // in scalars, which stay in registers
				at := (k*dims[1]+j)*dims[0] + i
				x, y, z := first[0]+float64(i)*step[0], first[1]+float64(i)*step[1], first[2]+float64(i)*step[2]
				m, here := &c[codes[at]], means[codes[at]]
				dx, dy, dz := here-means[codes[at-min(i, 1)]], here-means[codes[at-min(j, 1)*dims[0]]], here-means[codes[at-min(k, 1)*dims[0]*dims[1]]]
				m.position[0], m.position[1], m.position[2] = m.position[0]+x, m.position[1]+y, m.position[2]+z
				m.count, m.squares, m.gradient = m.count+1, m.squares+x*x+y*y+z*z, m.gradient+math.Sqrt(dx*dx+dy*dy+dz*dz)
			}
		}
	}
	return c
}

func (m *moments) add(other moments) {
	m.count += other.count
	m.position = m.position.Add(other.position)
	m.squares += other.squares
	m.gradient += other.gradient
}

// shape returns the spatial variance σ² of the codes' voxels and their centroid's distance D from
// the centre of the grid. σ counts in half diagonals, and D in whole ones, so that no colour is too dark.
func (c *census) shape(codes []int) (variance, distance float64) {
	var sum moments
	for _, code := range codes {
		sum.add(c[code])
	}
	return sum.shape()
}

func (m *moments) shape() (variance, distance float64) {
	centroid := m.position.Scale(1 / max(m.count, 1))
	return max(0, m.squares/max(m.count, 1)-centroid.Dot(centroid)), centroid.Norm() / 2
}

// gradientFactors returns each code's mean gradient as a share of the largest: the paper's F.
func (c *census) gradientFactors() (factors [analysis.MaxCodes]float64) {
	largest := math.SmallestNonzeroFloat64
	for code, m := range c {
		factors[code] = m.gradient / max(m.count, 1)
		largest = max(largest, factors[code])
	}
	for code := range factors {
		factors[code] /= largest
	}
	return factors
}

package main

import (
	"math"
	"slices"

	"voxroom/internal/volume"
)

// paperBins is the side of the paper's histogram before it is reduced.
const paperBins = 256

// paperHistogram counts every voxel by its intensity and its gradient in voxels, each from its
// minimum to its maximum, and gives the counts as an image: by their logarithm, from 0 to 1.
func paperHistogram(v *volume.Volume) []float32 {
	width, area := v.Dims[0], v.Dims[0]*v.Dims[1]
	values := make([]float32, v.Voxels())
	for k := range v.Dims[2] {
		v.SliceValues(values[k*area:], k)
	}
	slopes := make([]float32, len(values))
	for n := area; n < len(values)-area; n++ {
		if i, j := n%width, n%area/width; i > 0 && i < width-1 && j > 0 && j < v.Dims[1]-1 {
			x, y, z := values[n+1]-values[n-1], values[n+width]-values[n-width], values[n+area]-values[n-area]
			slopes[n] = float32(math.Sqrt(float64(x*x + y*y + z*z)))
		}
	}
	low, high, steepest := slices.Min(values), slices.Max(values), slices.Max(slopes)
	counts := make([]float32, paperBins*paperBins)
	for n, value := range values {
		counts[int((paperBins-1)*(slopes[n]/steepest))*paperBins+int((paperBins-1)*((value-low)/(high-low)))]++
	}
	for i, count := range counts {
		counts[i] = float32(math.Log1p(float64(count)))
	}
	return scaledToOne(counts)
}

// reduce halves each side of a histogram as many times as the reduction factor says.
func reduce(histogram []float32, factor int) []float32 {
	side := paperBins >> factor
	reduced := make([]float32, side*side)
	for i, x := range histogram {
		reduced[i/paperBins>>factor*side+i%paperBins>>factor] += x
	}
	return scaledToOne(reduced)
}

func scaledToOne(values []float32) []float32 {
	top := slices.Max(values)
	for i := range values {
		values[i] /= top
	}
	return values
}

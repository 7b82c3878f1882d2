package cuda

import (
	"fmt"
	"math"
	"slices"

	"github.com/x448/float16"

	"voxroom/internal/parallel"
)

// codebook is the search as a 1×1 convolution. With a centre μ and d = c − μ, the centroid c nearest
// to f has the greatest (f − μ)·d − ½‖d‖² = f·d − (μ·d + ½‖d‖²). Rounding d and not c keeps the error
// small beside the gaps between centroids. The bracket is worked out from the rounded d in double
// precision, so f is centred too without being rounded again.
type codebook struct {
	directions []float32 // a column of d for each code
	gains      []float32
	offsets    []float32 // times the gain, up to a whole slab
}

func newCodebook(centroids []float32, dim int) (codebook, error) {
	count, centre := len(centroids)/dim, medians(centroids, dim)
	if err := checkSpread(centroids, centre); err != nil {
		return codebook{}, err
	}
	directions := make([]float32, len(centroids)) // one column for each code
	var largest float32
	for i, c := range centroids {
		d := c - centre[i%dim]
		directions[i%dim*count+i/dim], largest = d, max(largest, abs(d))
	}

	gain := gainFor(largest)
	offsets := slices.Repeat([]float32{-math.MaxFloat32 / 2}, roundUp(count, widestSlab)) // so that padding never wins
	for code := range count {
		var sum float64
		for in, mu := range centre {
			d := float64(float16.Fromfloat32(directions[in*count+code]*gain).Float32()) / float64(gain)
			sum += d * (float64(mu) + d/2)
		}
		offsets[code] = float32(-sum * float64(gain))
	}
	return codebook{directions, slices.Repeat([]float32{gain}, count), offsets}, nil
}

// medians gives a centre that a few far centroids do not pull away from the many close ones.
func medians(centroids []float32, dim int) []float32 {
	centre := make([]float32, dim)
	parallel.Each(dim, func(in int) {
		column := make([]float32, len(centroids)/dim)
		for code := range column {
			column[code] = centroids[code*dim+in]
		}
		slices.Sort(column)
		centre[in] = column[len(column)/2]
	})
	return centre
}

// checkSpread refuses centroids that differ by little more than half precision rounds the features:
// their codes would show the rounding and not the scan.
func checkSpread(centroids, centre []float32) error {
	const minSteps = 16
	var spread, rounding float64 // sums of squares
	for i, c := range centroids {
		d, step := float64(c-centre[i%len(centre)]), max(float64(abs(c))*0x1p-11, 0x1p-24)
		spread += d * d
		rounding += step * step
	}
	if spread > minSteps*minSteps*rounding {
		return nil
	}
	return fmt.Errorf("%w: the features vary too little for their size", ErrPrecision)
}

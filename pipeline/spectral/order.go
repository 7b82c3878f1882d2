package spectral

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Correlations returns Pearson's r for each pair of features, over voxels that are each replaced by
// their code's centroid. A feature that never varies is unrelated to all others.
func Correlations(codebook [][]float32, counts []int) [][]float32 {
	dim := len(codebook[0])
	centroids, weights := mat.NewDense(len(codebook), dim, nil), make([]float64, len(codebook))
	for code, centroid := range codebook {
		weights[code] = float64(counts[code])
		for d, v := range centroid {
			centroids.Set(code, d, float64(v-codebook[0][d])) // so that a constant is exactly zero
		}
	}
	var r mat.SymDense
	stat.CorrelationMatrix(&r, centroids, weights)
	result := make([][]float32, dim)
	for i := range result {
		result[i] = make([]float32, dim)
		for j := range dim {
			if v := r.At(i, j); !math.IsNaN(v) {
				result[i][j] = float32(min(max(v, -1), 1))
			}
		}
	}
	return result
}

// Order lists the features so that those that rise and fall together are neighbours.
func Order(correlations [][]float32) ([]int, error) {
	// The similarity is a Gaussian of the distance between standardised features, whose square is
	// 2(1 − r). A typical pair gets e⁻⁴, however alike the network's features are on the whole.
	typical := 1e-6
	for _, row := range correlations {
		for _, r := range row {
			typical += (1 - float64(r)) / float64(len(row)*len(row))
		}
	}
	similarity := mat.NewSymDense(len(correlations), nil)
	for i, row := range correlations {
		for j, r := range row {
			similarity.SetSym(i, j, max(math.Exp(-4*(1-float64(r))/typical), faintest))
		}
	}
	order, _, err := fiedlerOrder(similarity)
	return order, err
}

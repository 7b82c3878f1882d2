package vq_test

import (
	"math"
	"slices"
	"testing"

	"voxroom/internal/nn/nntest"
	"voxroom/pipeline/vq"
)

func sample(dim int, vectors []float32) vq.Sample {
	return vq.Sample{Dim: dim, Vectors: slices.Clone(vectors), Weights: slices.Repeat([]float32{1}, len(vectors)/dim)}
}

func nearest(centroids, vector []float32) float64 {
	best := math.Inf(1)
	for centroid := range slices.Chunk(centroids, len(vector)) {
		sum := 0.0
		for d, v := range vector {
			sum += float64(v-centroid[d]) * float64(v-centroid[d])
		}
		best = min(best, sum)
	}
	return best
}

// The best 8 levels for a standard normal variable have a squared error of 0.03454 (Max, 1960).
func TestErrorIsNearTheOptimum(t *testing.T) {
	centroids, sum := vq.Fit(sample(1, nntest.Noise(1, 20000)), 8, 2), 0.0
	unseen := nntest.Noise(2, 20000)
	for i := range unseen {
		sum += nearest(centroids, unseen[i:i+1])
	}
	if mean := sum / float64(len(unseen)); mean > 1.1*0.03454 {
		t.Errorf("error %.4f with %v", mean, centroids)
	}
}

func TestOneRareOutlierInALargeSampleGetsACode(t *testing.T) {
	s := sample(4, nntest.Noise(3, 4*60000))
	for axis, at := range []int{0, 4 * 31234, 4 * 59999} {
		s.Vectors[at+axis], s.Weights[at/4] = 30, 0.01
	}
	vectors := slices.Clone(s.Vectors)
	centroids := vq.Fit(s, 256, 2)
	for _, at := range []int{0, 4 * 31234, 4 * 59999} {
		if d := nearest(centroids, vectors[at:at+4]); d > 25 {
			t.Errorf("vector %d is %.0f from its centroid", at/4, math.Sqrt(d))
		}
	}
}

func TestFewDistinctVectorsGiveFewCodes(t *testing.T) {
	centroids := vq.Fit(sample(1, slices.Repeat([]float32{7, 0, -2}, 100)), 256, 1)
	if slices.Sort(centroids); !slices.Equal(centroids, []float32{-2, 0, 7}) {
		t.Errorf("got %v", centroids)
	}
}

func TestMoreCodesThanAByteHolds(t *testing.T) {
	distinct := nntest.Noise(4, 3*300)
	centroids := vq.Fit(sample(3, slices.Repeat(distinct, 4)), 512, 2)
	for vector := range slices.Chunk(distinct, 3) {
		if d := nearest(centroids, vector); d > 1e-10 || len(centroids) != len(distinct) {
			t.Fatalf("%v is %g from the nearest of %d centroids", vector, d, len(centroids)/3)
		}
	}
}

func TestWeightsPlaceTheCentroid(t *testing.T) {
	if got := vq.Fit(vq.Sample{Dim: 1, Vectors: []float32{0, 8}, Weights: []float32{3, 1}}, 1, 1); !slices.Equal(got, []float32{2}) {
		t.Errorf("got %v", got)
	}
}

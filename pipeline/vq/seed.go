package vq

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"voxroom/internal/parallel"
)

// roundingNoise is the squared distance, relative to the squared length, below which two vectors
// differ only by how their sums were rounded.
const roundingNoise = 1e-9

// seed draws up to k of the first n vectors by k-means++: each in proportion to its squared distance
// from the seeds before it, which favours outliers.
//
// Distances are brought up to date only now and then. In between, a vector drawn by its old distance
// is accepted with probability new ÷ old, which gives the same distribution.
func (f fitter) seed(k, n int, random *rand.Rand) []float32 {
	seeds := slices.Clone(f.vector(0))
	distances, cumulative := slices.Repeat([]float64{math.Inf(1)}, n), make([]float64, n)
	for counted := 0; len(seeds) < k*f.Dim; {
		f.shorten(distances, seeds[counted:])
		counted = len(seeds)
		total := floats.CumSum(cumulative, distances)[n-1]
		if !(total > 0) {
			break
		}
		const patience = 64
		for rejected := 0; rejected < patience && len(seeds) < k*f.Dim; {
			target := random.Float64() * total
			i := sort.Search(n-1, func(i int) bool { return cumulative[i] > target })
			now := distances[i]
			for seed := range slices.Chunk(seeds[counted:], f.Dim) {
				now = min(now, distance(f.vector(i), seed))
			}
			if random.Float64()*distances[i] < now {
				seeds = append(seeds, f.vector(i)...)
			} else {
				rejected++
			}
		}
	}
	return seeds
}

// shorten lowers each vector's distance to that of the nearest of the new seeds.
func (f fitter) shorten(distances []float64, seeds []float32) {
	codes := make([]int, len(distances))
	f.nearest(codes, seeds, 0)
	parallel.For(f.threads, f.threads, func(_, part int) {
		for i := part * len(codes) / f.threads; i < (part+1)*len(codes)/f.threads; i++ {
			distances[i] = min(distances[i], distance(f.vector(i), seeds[codes[i]*f.Dim:]))
		}
	})
}

// distance returns ‖a − b‖², or 0 if that is only rounding noise.
func distance(a, b []float32) float64 {
	var sum, length float64
	for d, v := range b[:len(a)] {
		difference := float64(a[d] - v)
		sum, length = sum+difference*difference, length+float64(v)*float64(v)
	}
	if sum <= roundingNoise*length {
		return 0
	}
	return sum
}

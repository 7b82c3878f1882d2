// Package vq fits a codebook to feature vectors by incremental k-means (Cheng et al., §3.5).
package vq

import (
	"math/rand/v2"
	"slices"

	"voxroom/internal/nn/cpu"
	"voxroom/internal/parallel"
)

// Sample is a set of feature vectors.
type Sample struct {
	Dim     int
	Vectors []float32 // one after another
	// Weights holds the number of voxels that each vector stands for. They place the centroids but
	// do not choose the seeds, so whatever is sampled generously gets codes of its own.
	Weights []float32
}

func (s Sample) vector(i int) []float32 { return s.Vectors[i*s.Dim:][:s.Dim] }

func (s Sample) swap(i, j int) {
	s.Weights[i], s.Weights[j] = s.Weights[j], s.Weights[i]
	a, b := s.vector(i), s.vector(j)
	for d := range a {
		a[d], b[d] = b[d], a[d]
	}
}

// rareFirst moves up to n of the lightest vectors to the front, from where seeds are drawn.
func (s Sample) rareFirst(n int) {
	limit, front := slices.Sorted(slices.Values(s.Weights))[min(n, len(s.Weights)-1)], 0
	for i, weight := range s.Weights {
		if weight < limit {
			s.swap(front, i)
			front++
		}
	}
}

const (
	epochs  = 10
	batches = 16 // in an epoch
	// seedVectors is how many vectors seeds are drawn from.
	seedVectors = 1 << 14
)

// Fit returns at most k centroids, one after another; fewer if the sample has fewer distinct
// vectors. It shuffles the sample. The result does not depend on the number of threads.
func Fit(s Sample, k, threads int) []float32 {
	random := rand.New(rand.NewPCG(1, 2))
	random.Shuffle(len(s.Weights), s.swap)
	s.rareFirst(seedVectors / 8)
	f := fitter{Sample: s, backend: cpu.New(threads), threads: parallel.Threads(threads)}
	centroids := f.seed(k, min(len(s.Weights), seedVectors), random)
	f.refine(centroids)
	return centroids
}

type fitter struct {
	Sample
	backend *cpu.Backend
	threads int
}

// nearest finds the codes of vectors first, first+1, … with the engine's own search, which takes
// 256 centroids at a time.
func (f fitter) nearest(codes []int, centroids []float32, first int) {
	const most = 256
	found := make([]uint8, len(codes))
	for base := 0; base*f.Dim < len(centroids); base += most {
		f.backend.NewCoder(centroids[base*f.Dim:min((base+most)*f.Dim, len(centroids))], f.Dim).Search(found, f.Vectors[first*f.Dim:])
		for i, code := range found {
			if v := f.vector(first + i); base == 0 || distance(v, centroids[(base+int(code))*f.Dim:]) < distance(v, centroids[codes[i]*f.Dim:]) {
				codes[i] = base + int(code)
			}
		}
	}
}

// refine keeps each centroid the weighted mean of the vectors last assigned to it, and moves the
// centroids after every batch rather than every pass.
func (f fitter) refine(centroids []float32) {
	n := len(f.Weights)
	sums, mass, members := make([]float64, len(centroids)), make([]float64, len(centroids)/f.Dim), make([]int, len(centroids)/f.Dim)
	move := func(i, code, sign int) {
		weight, sum := float64(sign)*float64(f.Weights[i]), sums[code*f.Dim:][:f.Dim]
		for d, v := range f.vector(i) {
			sum[d] += weight * float64(v)
		}
		mass[code] += weight
		members[code] += sign
	}
	codes, latest := make([]int, n), make([]int, n)
	for step := range epochs * batches {
		first, end := step%batches*n/batches, (step%batches+1)*n/batches
		f.nearest(latest[first:end], centroids, first)
		for i := first; i < end; i++ {
			if step < batches {
				move(i, latest[i], 1)
			} else if latest[i] != codes[i] {
				move(i, codes[i], -1)
				move(i, latest[i], 1)
			}
			codes[i] = latest[i]
		}
		for code, count := range members {
			for i := code * f.Dim; count > 0 && i < (code+1)*f.Dim; i++ {
				centroids[i] = float32(sums[i] / mass[code])
			}
		}
	}
}

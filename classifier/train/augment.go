package main

import (
	"math"
	"math/rand/v2"

	"voxroom/classifier"
	"voxroom/internal/volume"
)

// augmenter yields a scan as other scanners, protocols and patients might have given it.
type augmenter struct {
	*rand.Rand
	typ           string
	resolutions   []block
	floor, tissue float32
}

func newAugmenter(v *volume.Volume, typ string, r *rand.Rand) *augmenter {
	own := blockOf(v)
	// Clinical scans are finer than the large ones here, and fine voxels must not come to mean a small organ.
	fine := own
	for axis := range 2 {
		if own.spacing[axis] > 1.7 && typ != "pet" {
			fine = fine.refined(axis)
		}
	}
	a := &augmenter{Rand: r, typ: typ, resolutions: []block{own, own, fine}}
	a.floor, a.tissue = own.levels()
	thick := a.between(2, 6)
	slices := volume.Vec{}
	slices[a.IntN(3)] = thick
	for _, spacing := range []volume.Vec{slices, volume.Vec{1, 1, 1}.Scale(a.between(2, 4))} {
		var factors [3]int
		for axis := range factors {
			factors[axis] = max(min(int(math.Round(spacing[axis]/own.spacing[axis])), own.dims[axis]/12), 1)
		}
		a.resolutions = append(a.resolutions, own.binned(factors))
	}
	return a
}

func (a *augmenter) between(low, high float64) float64 { return low + (high-low)*a.Float64() }

func (a *augmenter) chance(p float64) bool { return a.Float64() < p }

// next returns the scan at some resolution, cropped, resized, and with other noise and contrast.
func (a *augmenter) next() classifier.Field {
	b := a.resolutions[a.IntN(len(a.resolutions))]
	first, dims := a.crop(b.dims)
	size := a.between(0.87, 1.15)
	if a.typ == classifier.Other { // such files seldom have a true spacing
		size = math.Exp(a.between(-1, 0.7))
	}
	alter := a.unitlessChange(b.dims)
	if classifier.Modality(a.typ) == "CT" {
		alter = a.hounsfieldChange()
	}
	salt := a.Uint64()
	return classifier.Field{Dims: dims, Spacing: b.spacing.Scale(size), At: func(i, j, k int) float32 {
		i, j, k = first[0]+i, first[1]+j, first[2]+k
		n := b.index(i, j, k)
		return alter(b.values[n], classifier.NoiseAt(uint64(n)+salt), i, j, k)
	}}
}

func (a *augmenter) crop(whole [3]int) (first, dims [3]int) {
	dims = whole
	least := []float64{1, 1, 0.7, 0.7, 0.5}[a.IntN(5)]
	slab := a.IntN(15) // one copy in five is a slab
	for axis, n := range whole {
		share := a.between(least, 1)
		if axis == slab {
			share = math.Exp(a.between(-3.5, -0.7))
		}
		dims[axis] = max(int(share*float64(n)), min(n, 6))
		// Scans are aimed at the middle of what they show.
		first[axis] = int(a.between(0.25, 0.75) * float64(n-dims[axis]))
	}
	return first, dims
}

// change alters the value of a voxel, given a normal deviate that belongs to that voxel.
type change func(value, noise float32, i, j, k int) float32

func (a *augmenter) hounsfieldChange() change {
	sigma, drift := float32(math.Exp(a.between(0, 3.4))), float32(a.between(-8, 8))
	// Some converters lose the intercept, and leave air at 0.
	var stored, wanted float32
	if a.floor >= 0 {
		stored = 1024
	}
	if a.chance(0.15) {
		wanted = 1024
	}
	return func(value, noise float32, _, _, _ int) float32 {
		return max(value-stored+drift+sigma*noise, -1024) + wanted
	}
}

func (a *augmenter) unitlessChange(dims [3]int) change {
	var bias [3][]float32 // of the receiving coils
	strength := a.between(0, 0.3)
	for axis, n := range dims {
		slope, bow := a.between(-strength, strength), a.between(-strength, strength)/2
		for i := range n {
			x := 2*float64(i)/float64(n) - 1
			bias[axis] = append(bias[axis], float32(math.Exp(slope*x+bow*x*x)))
		}
	}
	sigma, bend := float32(math.Exp(a.between(-6, -2.7))), float32(a.between(-0.15, 0.25))
	switch a.typ {
	case "pet": // its noise is as smooth as its signal
		sigma /= 8
	case classifier.Other: // any contrast will do
		bend = float32(a.between(-0.4, 1.5))
	}
	masked, gain, mean := a.chance(0.6), float32(1), float32(0)
	if a.chance(0.06) { // normalised about its mean, at a scale that could pass for CT's
		gain, mean = float32(a.between(100, 1000)), float32(a.between(0.3, 1))
	}
	return func(value, noise float32, i, j, k int) float32 {
		x := max(value-a.floor, 0) / a.tissue
		if x > 0 || !masked {
			x *= bias[0][i] * bias[1][j] * bias[2][k] * (1 + bend) / (1 + bend*min(x, 2))
			x = float32(math.Abs(float64(x + sigma*noise))) // magnitude images are never negative
		}
		return gain * (x - mean)
	}
}

package choose

import (
	"math"
	"slices"

	"voxroom/internal/volume"
)

// What tells a brain from a head, however that was masked or cropped.
const (
	minLitres, maxLitres = 0.8, 2.3 // an adult's head has about 3 or more
	minExtent, maxExtent = 100, 210 // mm; a slab has less
	// maxScalp is the share of directions in which tissue may lie outside a dark gap, as scalp does outside
	// the skull. Sulci give up to a third on FLAIR; a head gives over three quarters on T1.
	maxScalp = 0.4
)

// strippedBrain returns the outline of what is not blank, if that is a brain and nothing else.
func strippedBrain(v *volume.Volume) *Outline {
	grid := v.Grid()
	o, ok := latticeAround(grid)
	if !ok {
		return nil
	}
	inverse := grid.Inverse()
	valueAt := func(patient volume.Vec) float64 {
		var voxel [3]int
		for axis, size := range grid.Dims {
			if voxel[axis] = int(math.Round(inverse[axis].Dot(patient.Sub(grid.Origin)))); voxel[axis] < 0 || voxel[axis] >= size {
				return math.NaN()
			}
		}
		return v.Value(voxel[0], voxel[1], voxel[2], 0)
	}
	values, blank := make([]float64, o.size()), math.Inf(1)
	for n := range values {
		if values[n] = valueAt(position(o.point(n))); values[n] < blank {
			blank = values[n]
		}
	}
	var body []float64
	var sum volume.Vec
	for n, value := range values {
		if value > blank {
			o.Bits[n/8] |= 1 << (n % 8)
			body, sum = append(body, value), sum.Add(position(o.point(n)))
		}
	}
	if litres := float64(len(body)) * pitch * pitch * pitch / 1e6; litres < minLitres || litres > maxLitres || !brainSized(o) {
		return nil
	}
	slices.Sort(body)
	brightness := func(patient volume.Vec) float64 { return (valueAt(patient) - blank) / (body[len(body)/2] - blank) }
	if scalpShare(brightness, sum.Scale(1/float64(len(body)))) > maxScalp {
		return nil
	}
	return o
}

func brainSized(o *Outline) bool {
	for axis := range 3 {
		low, high := math.MaxInt, math.MinInt
		for point := range o.points {
			low, high = min(low, point[axis]), max(high, point[axis])
		}
		if extent := float64(high-low) * pitch; extent < minExtent || extent > maxExtent {
			return false
		}
	}
	return true
}

// scalpShare follows rays inwards, and returns the share that meet tissue, then a much darker gap,
// then tissue again, all near the surface. brightness is 1 at the body's median.
func scalpShare(brightness func(volume.Vec) float64, centre volume.Vec) float64 {
	const (
		rays, depth = 200, 25  // mm
		tissue, gap = 0.6, 0.5 // the gap's is a share of the darker of its two sides
	)
	layered := 0
	for ray := range rays {
		// Fibonacci's spiral covers the sphere evenly.
		z, turn := (2*float64(ray)+1)/rays-1, 2*math.Pi*math.Phi*float64(ray)
		direction := volume.Vec{math.Sqrt(1-z*z) * math.Cos(turn), math.Sqrt(1-z*z) * math.Sin(turn), z}
		var profile []float64
		for radius := maxExtent * 2.0 / 3; radius > 0 && len(profile) < depth; radius-- {
			if b := brightness(centre.Add(direction.Scale(radius))); b > 0 {
				profile = append(profile, b)
			} else if profile != nil {
				profile = append(profile, 0)
			}
		}
		for i := 1; i < len(profile)-1; i++ {
			if sides := min(slices.Max(profile[:i]), slices.Max(profile[i+1:]), 1); sides > tissue && profile[i] < gap*sides {
				layered++
				break
			}
		}
	}
	return float64(layered) / rays
}

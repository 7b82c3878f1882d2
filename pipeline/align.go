package pipeline

import (
	"errors"
	"math"
	"slices"

	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

// on returns the volume on another grid, matched by patient position and interpolated linearly.
// Beyond its outer faces it is missing.
func (w working) on(grid volume.Grid, threads int) (working, error) {
	if w.grid == grid {
		return w, nil
	}
	if known := (volume.Known{Oriented: true, Scaled: true}); w.grid.Known != known || grid.Known != known {
		return working{}, errors.New("they lie on different grids, and one has no place in the patient")
	}
	own := make([]float32, w.grid.Voxels())
	parallel.For(threads, w.grid.Dims[2], func(_, k int) { w.read(own[k*w.area():][:w.area()], k) })

	area, values := grid.Dims[0]*grid.Dims[1], make([]float32, grid.Voxels())
	mapped := grid.Within(w.grid)
	parallel.For(threads, grid.Dims[2], func(_, k int) {
		for i := range area {
			at := mapped.ToPatient(volume.Vec{float64(i % grid.Dims[0]), float64(i / grid.Dims[0]), float64(k)})
			values[k*area+i] = interpolate(own, w.grid.Dims, at)
		}
	})
	if !slices.ContainsFunc(values, func(v float32) bool { return !isMissing(v) }) {
		return working{}, errors.New("they do not overlap")
	}
	return heldWorking(grid, values), nil
}

func interpolate(values []float32, dims [3]int, at volume.Vec) (sum float32) {
	var parts [3]float32
	var steps [3]int
	first, stride := 0, 1
	for axis, n := range dims {
		if !(at[axis] >= -0.5 && at[axis] <= float64(n)-0.5) {
			return missing
		}
		whole, part := math.Modf(min(max(at[axis], 0), float64(n-1)))
		if first += int(whole) * stride; part > 0 {
			parts[axis], steps[axis] = float32(part), stride
		}
		stride *= n
	}
	for z, deep := range [2]float32{1 - parts[2], parts[2]} {
		for y, down := range [2]float32{1 - parts[1], parts[1]} {
			row := values[first+z*steps[2]+y*steps[1]:]
			sum += deep * down * (row[0] + parts[0]*(row[steps[0]]-row[0]))
		}
	}
	return sum
}

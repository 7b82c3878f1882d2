package pipeline

import (
	"math"
	"testing"

	"voxroom/config"
	"voxroom/internal/volume"
)

// A value that is linear in patient space must be the same function of position on the working grid.
func TestWorkingGridKeepsEveryValueInItsPlace(t *testing.T) {
	grid := volume.Grid{
		Dims: [3]int{300, 41, 23}, Origin: volume.Vec{40, -7, 3},
		Steps: [3]volume.Vec{{0, -0.7, 0}, {0.3, 0, 0.4}, {0, 0.2, -0.9}}, Known: volume.Known{Oriented: true, Scaled: true},
	}
	ramp := func(g volume.Grid, n int) float64 {
		return g.ToPatient(volume.Vec{float64(n % g.Dims[0]), float64(n / g.Dims[0] % g.Dims[1]), float64(n / g.Dims[0] / g.Dims[1])}).Dot(volume.Vec{1, 2, 3})
	}
	v := volume.New(grid, volume.Float32)
	for n := range v.Voxels() {
		volume.Samples[float32](v.Data)[n] = float32(ramp(grid, n))
	}
	w, err := newWorking(v, &config.Model{Spacing: 1.5}, 3)
	if err != nil || w.grid.Dims != [3]int{140, 14, 15} {
		t.Fatalf("grid %v, error %v", w.grid.Dims, err)
	}
	w.eachSlice(1, func(k int, values []float32) {
		for i, value := range values {
			// Part of a source voxel counts as if it lay at the voxel's centre, which is worth a little.
			if want := ramp(w.grid, k*w.area()+i); math.Abs(float64(value)-want) > 0.4 {
				t.Fatalf("slice %d, pixel %d: %v, want %v", k, i, value, want)
			}
		}
	})
}

func TestMicroscopyAndUnknownSpacingKeepTheirGrid(t *testing.T) {
	dims := [3]int{900, 800, 700}
	for _, grid := range []volume.Grid{volume.IndexGrid(dims), volume.SpacedGrid(dims, volume.Vec{5e-6, 5e-6, 5e-6})} {
		if got := workingDims(grid, 1.5); got != dims {
			t.Errorf("spacing %v: %v", grid.Spacing(), got)
		}
	}
}

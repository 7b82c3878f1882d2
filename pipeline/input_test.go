package pipeline_test

import (
	"math"
	"strings"
	"testing"

	"voxroom/config"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

// ramp returns a volume whose values are a linear function of patient position.
func ramp(grid volume.Grid) *volume.Volume {
	v := volume.New(grid, volume.Float32)
	for n := range grid.Voxels() {
		at := grid.ToPatient(volume.Vec{float64(n % grid.Dims[0]), float64(n / grid.Dims[0] % grid.Dims[1]), float64(n / grid.Dims[0] / grid.Dims[1])})
		volume.Samples[float32](v.Data)[n] = float32(at.Dot(volume.Vec{1, 10, 100}))
	}
	return v
}

func TestChannelsAreAlignedByPatientPosition(t *testing.T) {
	placed := volume.Known{Oriented: true, Scaled: true}
	axial := volume.Grid{Dims: [3]int{9, 7, 5}, Steps: [3]volume.Vec{{1, 0, 0}, {0, 1, 0}, {0, 0, 2}}, Known: placed}
	sagittal := volume.Grid{Dims: [3]int{20, 14, 8}, Origin: volume.Vec{11, -3, 10}, Steps: [3]volume.Vec{{0, 0.7, 0}, {0, 0, -0.9}, {-2, 0, 0}}, Known: placed}
	raw := &config.Model{Normalisation: config.Normalisation{Method: config.None}}
	p, err := pipeline.Prepare([]*volume.Volume{ramp(axial), ramp(sagittal)}, raw, 2)
	if err != nil || p.Grid != axial {
		t.Fatal(p, err)
	}
	for n := range axial.Voxels() {
		if first, second := p.Values[2*n], p.Values[2*n+1]; math.Abs(float64(first-second)) > 1e-3 {
			t.Fatalf("voxel %d is %v in one channel and %v in the other", n, first, second)
		}
	}

	far, unplaced := sagittal, sagittal
	far.Origin[2], unplaced.Oriented = 500, false
	for reason, grid := range map[string]volume.Grid{"do not overlap": far, "no place in the patient": unplaced} {
		if _, err := pipeline.Prepare([]*volume.Volume{ramp(axial), ramp(grid)}, raw, 1); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

func TestTheMedianScaleIgnoresALesionsSize(t *testing.T) {
	model := &config.Model{Normalisation: config.Normalisation{Method: config.Median, Low: 0, High: 2}}
	for _, lesion := range []int{10, 1000} {
		v := volume.New(volume.IndexGrid([3]int{20, 20, 20}), volume.Float32)
		values := volume.Samples[float32](v.Data)
		for i := range 5000 {
			if values[i] = 400; i < lesion {
				values[i] = 600
			}
		}
		p, err := pipeline.Prepare([]*volume.Volume{v}, model, 1)
		if err != nil || math.Abs(float64(p.Values[0])-0.75) > 1e-6 || math.Abs(float64(p.Values[4000])-0.5) > 1e-6 || p.Values[7000] != 0 {
			t.Errorf("with %d voxels of lesion: %v, %v and %v; %v", lesion, p.Values[0], p.Values[4000], p.Values[7000], err)
		}
	}
}

//go:build cuda

package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"voxroom/internal/analysis"
	"voxroom/internal/job/analyse"
	"voxroom/internal/job/child"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
	"voxroom/internal/nn/onnx"
	"voxroom/internal/volume"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "worker" {
		main()
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// job stores a noisy ball off the centre of a box, and asks for its features and codes.
func job(t *testing.T, brightness float32, model string) analyse.Request {
	dims := [3]int{40, 32, 12}
	v := volume.New(volume.SpacedGrid(dims, volume.Vec{2, 2, 2}), volume.Float32)
	values, noise := volume.Samples[float32](v.Data), nntest.Noise(1, v.Voxels())
	for i := range values {
		x, y, z := i%dims[0]-14, i/dims[0]%dims[1]-18, i/(dims[0]*dims[1])-5
		values[i] = brightness * (1 + noise[i]/10)
		if x*x+y*y+z*z < 100 {
			values[i] += brightness
		}
	}
	base := filepath.Join(t.TempDir(), "volume")
	must(t, volume.Write(base, v))
	return analyse.Request{Volume: base, Out: t.TempDir(), Model: model, Features: true}
}

func output(t *testing.T, request analyse.Request, name string) []byte {
	data, err := os.ReadFile(filepath.Join(request.Out, name))
	must(t, err)
	return data
}

// quantisation returns the squared distance of some features from the centroids that a job gave to
// their voxels, and from the nearest in its codebook.
func quantisation(t *testing.T, request analyse.Request, features []float32) (given, nearest float64) {
	var a analysis.Analysis
	must(t, json.Unmarshal(output(t, request, analyse.AnalysisFile), &a))
	for voxel, code := range output(t, request, analyse.CodesFile) {
		distances := make([]float64, len(a.Codebook))
		for c, centroid := range a.Codebook {
			for i, v := range centroid {
				d := float64(features[voxel*len(centroid)+i] - v)
				distances[c] += d * d
			}
		}
		given, nearest = given+distances[code], nearest+slices.Min(distances)
	}
	return given, nearest
}

func TestWorkerRefusesOverflowThenMatchesTheCPU(t *testing.T) {
	worker, err := child.Start[analyse.Request, float64, analyse.Result](child.Command{Kind: analyse.Kind})
	must(t, err)
	defer worker.Close()

	network, err := onnx.Marshal(nntest.Cases()[0].Network, "")
	must(t, err)
	bare := filepath.Join(t.TempDir(), "bare.onnx")
	must(t, os.WriteFile(bare, network, 0o600))
	hot := job(t, 200000, bare)
	if _, err := worker.Do(t.Context(), hot, nil); !errors.Is(err, syscall.ERANGE) || !strings.Contains(err.Error(), "65504") {
		t.Errorf("raw PET values gave %v", err)
	}
	if written, _ := os.ReadDir(hot.Out); len(written) > 0 {
		t.Errorf("the refused job wrote %v", written)
	}

	onGPU, onCPU := job(t, 500, "general"), job(t, 500, "general")
	result, err := worker.Do(t.Context(), onGPU, nil)
	must(t, err)
	_, err = analyse.Run(t.Context(), cpu.New(1), onCPU, nil)
	must(t, err)
	got, want := volume.Samples[float32](output(t, onGPU, analyse.FeaturesFile)), volume.Samples[float32](output(t, onCPU, analyse.FeaturesFile))
	ours, best := quantisation(t, onGPU, want)
	reference, _ := quantisation(t, onCPU, want)
	difference := nntest.Error(got, want)
	t.Logf("on %s, features are off by %.1e; the quantisation error is %.4f of an exact search's and %.4f of the CPU's",
		result.Backend, difference, ours/best, ours/reference)
	if result.Backend != "cuda" || difference > 1e-2 || !(ours < 1.01*best && ours < 1.01*reference) {
		t.Fail()
	}
}

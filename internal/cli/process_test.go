package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/cli"
	"voxroom/internal/nn"
	"voxroom/internal/nn/onnx"
	"voxroom/internal/volume"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "worker" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type processed struct {
	Model, Backend, Codes, Analysis string
	Classes                         *string
	Seconds                         map[string]float64
}

func process(t *testing.T, args ...string) (rows []processed, status int, stderr string) {
	t.Helper()
	var out, errOut bytes.Buffer
	status = cli.Main(append([]string{"process", "--json"}, args...), &out, &errOut)
	if out.Len() > 0 {
		must(t, json.Unmarshal(out.Bytes(), &rows))
	}
	return rows, status, errOut.String()
}

// The features of this network are a voxel's left and right neighbours, and its class is the larger.
func writeNeighbourNetwork(t *testing.T, path string) {
	net := &nn.Network{InputChannels: 1}
	valid := nn.Sweep{Taps: 3, Stride: 1, Dilation: 1}
	net.Features = net.Add("", &nn.Conv{In: 1, Out: 2, Axes: [3]nn.Sweep{nn.Unit, nn.Unit, valid}, Weights: []float32{1, 0, 0, 0, 0, 1}, Bias: []float32{0, 0}}, nn.Input)
	net.Classes = net.Features
	data, err := onnx.Marshal(net, "")
	must(t, err)
	must(t, os.WriteFile(path, data, 0o600))
}

func TestBareNetworkGetsTheValuesAndGridAsTheyAre(t *testing.T) {
	dir := t.TempDir()
	scan, network, features := filepath.Join(dir, "scan.nii.gz"), filepath.Join(dir, "net.onnx"), filepath.Join(dir, "features.nii")
	v := synth.Phantom(synth.AxialGrid([3]int{23, 17, 5}, volume.Vec{0.5, 0.5, 0.5}))
	must(t, nifti.Write(scan, v))
	writeNeighbourNetwork(t, network)
	rows, status, stderr := process(t, scan, "--out", dir, "--model", network, "--features", features, "--threads", "2")
	if status != 0 || len(rows) != 1 || rows[0].Classes == nil || rows[0].Backend != "cpu" || rows[0].Seconds["codes"] == 0 {
		t.Fatalf("status %d, rows %+v: %s", status, rows, stderr)
	}
	got, err := nifti.ReadAll(features)
	must(t, err)
	classes, err := nifti.ReadFile(*rows[0].Classes)
	must(t, err)
	if len(got) != 2 || classes.Grid() != v.Grid() || got[0].Grid() != v.Grid() {
		t.Fatalf("%d features; grid %v, want %v", len(got), classes.Grid(), v.Grid())
	}
	for n := range v.Voxels() {
		i, j, k := n%23, n/23%17, n/23/17
		left, right := v.Value(nn.Reflect(i-1, 23), j, k, 0), v.Value(nn.Reflect(i+1, 23), j, k, 0)
		if got[0].Value(i, j, k, 0) != left || got[1].Value(i, j, k, 0) != right || (classes.Data[n] == 1) != (right > left) {
			t.Fatalf("voxel %d, %d, %d between %v and %v is wrong", i, j, k, left, right)
		}
	}
}

func TestProcessReplacesNothingAndGoesOnPastDamage(t *testing.T) {
	scans, out := t.TempDir(), t.TempDir()
	v := synth.Phantom(synth.AxialGrid([3]int{160, 30, 4}, volume.Vec{0.5, 0.5, 2}))
	must(t, nifti.Write(filepath.Join(scans, "b.nii"), v))
	whole, err := os.ReadFile(filepath.Join(scans, "b.nii"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(scans, "a.nii"), whole[:len(whole)/2], 0o600))
	var names []string
	for range 2 {
		rows, status, stderr := process(t, scans, "--out", out, "--model", "general")
		if status != 1 || len(rows) != 1 || rows[0].Classes != nil || !strings.Contains(stderr, "a.nii") {
			t.Fatalf("status %d, rows %+v: %s", status, rows, stderr)
		}
		codes, err := nifti.ReadFile(rows[0].Codes)
		if must(t, err); codes.Grid() != v.Grid() {
			t.Errorf("codes lie on %v", codes.Grid())
		}
		names = append(names, rows[0].Codes, rows[0].Analysis)
	}
	left, err := filepath.Glob(filepath.Join(out, "*"))
	if slices.Sort(names); err != nil || !slices.Equal(left, names) {
		t.Errorf("the folder holds %v, want %v", left, names)
	}
}

func TestProcessNamesAMistake(t *testing.T) {
	dir := t.TempDir()
	must(t, nifti.Write(filepath.Join(dir, "scan.nii"), synth.Unique(volume.IndexGrid([3]int{4, 4, 4}))))
	for _, c := range []struct {
		flag, value string
		status      int
		cause       string
	}{
		{"--backend", "metal", 2, "cpu, cuda or auto"},
		{"--backend", "cuda", 1, "voxroom-cuda"},
		{"--model", "genral", 1, "general"},
		{"--features", filepath.Join(dir, "scan.nii"), 2, "would replace the input"},
		{"--model", "lost.onnx", 1, "lost.onnx"},
	} {
		if _, status, stderr := process(t, dir, "--out", t.TempDir(), c.flag, c.value); status != c.status || !strings.Contains(stderr, c.cause) {
			t.Errorf("%s %s: status %d: %s", c.flag, c.value, status, stderr)
		}
	}
}

func TestSingleImageIsAnalysedOnlyWithAModel(t *testing.T) {
	dir := t.TempDir()
	scan := filepath.Join(dir, "slice.nii")
	must(t, nifti.Write(scan, synth.Unique(volume.IndexGrid([3]int{9, 8, 1}))))
	without, _, _ := process(t, scan, "--out", dir)
	with, status, stderr := process(t, scan, "--out", dir, "--model", "general", "--features", filepath.Join(dir, "new", "features.nii"))
	if len(without) != 0 || len(with) != 1 || status != 0 {
		t.Errorf("%d results without a model and %d with; status %d: %s", len(without), len(with), status, stderr)
	}
}

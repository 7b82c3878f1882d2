package onnx_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
	"voxroom/internal/nn/onnx"
)

func TestMatchesONNXRuntime(t *testing.T) {
	python := os.Getenv("VOXROOM_PYTHON")
	if python == "" {
		t.Skip("set VOXROOM_PYTHON to an interpreter with the packages of bench/requirements.txt")
	}
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), python, "testdata/oracle.py", dir, "../../../config/builtin/general.onnx").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	files := os.DirFS(dir)
	names, err := fs.Glob(files, "*.onnx")
	if err != nil || len(names) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { compareWithOracle(t, files, name) })
	}
}

func compareWithOracle(t *testing.T, files fs.FS, name string) {
	var want struct {
		Dims    [3]int
		Input   []float32
		Outputs [][]float32
	}
	data, err := fs.ReadFile(files, strings.TrimSuffix(name, "onnx")+"json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &want); err != nil {
		t.Fatal(err)
	}
	net, err := onnx.Read(files, name)
	if err != nil {
		t.Fatal(err)
	}
	for _, backend := range cpu.Variants(2) {
		for _, budget := range []int{nn.TileBudget, 1} {
			got, err := nntest.Run(backend, net, want.Dims, want.Input, budget)
			if err != nil || len(got) != len(want.Outputs) {
				t.Fatalf("%d outputs, error %v", len(got), err)
			}
			for i := range got {
				e := nntest.Error(got[i], want.Outputs[i])
				t.Logf("%s, budget %d, output %d: error %.1e", backend.Instructions(), budget, i, e)
				if e > 1e-4 {
					t.Fail()
				}
			}
		}
	}
}

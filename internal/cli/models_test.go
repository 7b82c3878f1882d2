package cli_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"voxroom/config"
	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/cli"
	"voxroom/internal/nn"
	"voxroom/internal/nn/onnx"
	"voxroom/internal/volume"
)

const pairModel = `types = ["other"]
network = "pair.onnx"
classes = ["t1 brighter", "t2 brighter"]
normalisation.method = "none"
channels = [{ name = "t1" }, { name = "t2" }]
`

// pairFolder returns a folder with a model whose class is the channel with the larger value, times gain.
func pairFolder(t *testing.T, model string, gain float32) string {
	dir, net := t.TempDir(), &nn.Network{InputChannels: 2}
	net.Features = net.Add("", &nn.Conv{In: 2, Out: 2, Axes: [3]nn.Sweep{nn.Unit, nn.Unit, nn.Unit}, Weights: []float32{gain, 0, 0, gain}, Bias: []float32{0, 0}}, nn.Input)
	net.Classes = net.Features
	data, err := onnx.Marshal(net, "")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "pair.onnx"), data, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "pair.toml"), []byte(model), 0o600))
	return dir
}

func commandJSON(t *testing.T, into any, args ...string) (status int) {
	t.Helper()
	var out, errOut bytes.Buffer
	status = cli.Main(append(args, "--json"), &out, &errOut)
	if err := json.Unmarshal(out.Bytes(), into); err != nil {
		t.Fatalf("%v: %s", err, &errOut)
	}
	return status
}

func TestProcessGathersEachPatientsChannelsByPosition(t *testing.T) {
	scans, grid := t.TempDir(), synth.AxialGrid([3]int{8, 6, 4}, volume.Vec{1, 1, 1})
	mirrored := grid
	mirrored.Origin, mirrored.Steps[0] = grid.ToPatient(volume.Vec{7, 0, 0}), grid.Steps[0].Scale(-1)
	rising := func(name string, grid volume.Grid) {
		v := volume.New(grid, volume.Uint8)
		for n := range v.Data {
			v.Data[n] = uint8(n % 8)
		}
		must(t, nifti.Write(filepath.Join(scans, name), v))
	}
	rising("a_t1.nii", grid)
	rising("a_t2.nii", mirrored)
	rising("b_t1.nii", grid)
	rising("c_t1.nii", grid)
	rising("c_t2.nii", grid)
	var rows []struct {
		Source, Model, Note, Classes string
		Channels                     map[string]string
	}
	status := commandJSON(t, &rows, "process", scans, "--out", t.TempDir(), "--models", pairFolder(t, pairModel, 1))
	var got []string
	for _, row := range rows {
		got = append(got, strings.ReplaceAll(row.Source+" "+row.Model+" "+row.Channels["t2"], scans+"/", ""))
		if (row.Note == "") != (row.Model == "pair") {
			t.Errorf("%+v", row)
		}
	}
	if want := []string{"a_t1.nii pair a_t2.nii", "a_t2.nii general ", "b_t1.nii general ", "c_t1.nii pair c_t2.nii"}; status != 0 || !slices.Equal(got, want) {
		t.Fatalf("status %d: %q", status, got)
	}
	classes, err := nifti.ReadFile(rows[0].Classes)
	if must(t, err); !slices.Equal(classes.Data[:8], []uint8{1, 1, 1, 1, 0, 0, 0, 0}) {
		t.Errorf("a row's classes are %v", classes.Data[:8])
	}
}

func TestConfigCheckNamesEachMistake(t *testing.T) {
	for _, c := range []struct {
		old, new    string
		gain        float32
		line        int
		key, remedy string
	}{
		{"", "", 1, 0, "", ""},
		{"classes", "clases", 1, 3, "clases", `did you mean "classes"?`},
		{`, "t2 brighter"`, "", 1, 2, "network", "names 1 classes, but its network gives 2"},
		{`, { name = "t2" }`, "", 1, 2, "network", "takes 2 channels"},
		{"pair.onnx", "pair.toml", 1, 2, "network", "not an ONNX file"},
		{"", "", math.MaxFloat32, 2, "network", "overflow"},
	} {
		dir := pairFolder(t, strings.Replace(pairModel, c.old, c.new, 1), c.gain)
		settings := filepath.Join(t.TempDir(), "voxroom.toml")
		must(t, os.WriteFile(settings, []byte("state = 's'\nmodels = '"+dir+"'\n[[drop]]\npath = 'd'"), 0o600))
		var result struct {
			Models   []string
			Mistakes []config.Mistake
		}
		status := commandJSON(t, &result, "config", "check", "--config", settings)
		if c.key == "" {
			var models []api.Model
			commandJSON(t, &models, "model", "list", "--config", settings)
			if i := slices.Index(result.Models, "pair"); status != 0 || i < 0 || len(models[i].Channels) != 2 {
				t.Errorf("status %d: %+v, and the list %+v", status, result, models)
			}
		} else if m := result.Mistakes; status != 1 || len(m) != 1 || m[0].File != filepath.Join(dir, "pair.toml") || m[0].Line != c.line || m[0].Key != c.key || !strings.Contains(m[0].Remedy, c.remedy) {
			t.Errorf("%s → %s: status %d: %+v", c.old, c.new, status, m)
		}
	}
}

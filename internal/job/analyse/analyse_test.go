package analyse

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"voxroom/ingest/synth"
	"voxroom/internal/analysis"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/preset"
	"voxroom/internal/volume"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, v *volume.Volume, model string) *analysis.Analysis {
	t.Helper()
	request := Request{Volume: filepath.Join(t.TempDir(), "v"), Out: t.TempDir(), Model: model}
	must(t, volume.Write(request.Volume, v))
	_, err := Run(t.Context(), cpu.New(1), request, nil)
	must(t, err)
	a, err := ReadAnalysis(request.Out)
	must(t, err)
	return a
}

func TestRangesInHounsfieldUnitsNeedAScanInThem(t *testing.T) {
	v := synth.Phantom(synth.AxialGrid([3]int{30, 24, 4}, volume.Vec{2, 2, 2}))
	v.Unit = ""
	if a := run(t, v, "ct-body"); a.View.Mode != preset.Structures || !a.Structures[0].Holds(700) || a.Structures[0].Holds(40) || len(a.Windows) == 0 {
		t.Errorf("in HU: %+v, %+v", a.View, a.Structures)
	}
	v.Rescale = nil // a converter has lost the intercept, so soft tissue would count as dense
	if a := run(t, v, "ct-body"); a.View.Mode != preset.Standouts || a.Structures != nil || a.Windows != nil {
		t.Errorf("shifted: %+v, %+v", a.View, a.Structures)
	}
}

func TestRelativeRangesBecomeTheScansOwnValues(t *testing.T) {
	model := filepath.Join(t.TempDir(), "m.toml")
	must(t, os.WriteFile(model, []byte(`network = "builtin:general"
skip_outside = true
normalisation = { method = "percentile", low = 0, high = 100 }
structures = [
	{ name = "Upper half", colour = "#ffffff", scale = "percentile", low = 50 },
	{ name = "Cold", colour = "#ffffff", scale = "maximum", high = 40 },
]`), 0o600))
	v := synth.Brain(synth.AxialGrid([3]int{30, 30, 12}, volume.Vec{1, 1, 1}), volume.Vec{9, 9, 5}, 1000, false)
	volume.Samples[int16](v.Data)[6*900+15*30+15] = 5000
	body := slices.DeleteFunc(slices.Sorted(slices.Values(volume.Samples[int16](v.Data))), func(value int16) bool { return value == 0 })
	s := run(t, v, model).Structures
	if median := float64(body[len(body)/2]); math.Abs(*s[0].Low-median) > 5 || s[0].High != nil || *s[1].High != 2000 || s[0].Scale+s[1].Scale != "" {
		t.Errorf("from %v, with a median of %v; up to %v", *s[0].Low, median, *s[1].High)
	}
}

package conformance

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"voxroom/internal/cli"
	"voxroom/internal/corpus"
	"voxroom/internal/volume"
)

// TestMain lets the test executable stand in for voxroom, as a worker and as a daemon.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// expectation is a case's expected.json.
type expectation struct {
	Case, Outcome string
	DamagedFiles  []string `json:"damaged_files"`
	Items         []item

	dir string
}

type item struct {
	Kind, Source, Modality, Space, Geometry string

	Index       *int
	PatientName *string    `json:"patient_name"`
	Inverted    bool       `json:"display_inverted"`
	Spacing     []*float64 `json:"spacing_mm"`
	Tilt        float64    `json:"tilt_deg"`
	Gaps        []float64  `json:"slice_gaps_mm"`
	NaNs        int        `json:"nan_count"`
	Dims        [3]int
	Channels    int

	Min, Max, Mean float64
	Tolerance      struct {
		Value    float64
		Position float64 `json:"position_mm"`
	}
	Probes []struct {
		At    volume.Vec
		Value json.RawMessage
		Near  []float64
	}
}

func cases(t *testing.T) (all []expectation) {
	files, err := filepath.Glob(corpus.Path(t, "formats", "*", "*", "expected.json"))
	if err != nil || len(files) < 100 {
		t.Fatalf("found %d cases: %v", len(files), err)
	}
	for _, file := range files {
		e := expectation{dir: filepath.Dir(file)}
		text, err := os.ReadFile(file)
		if err = errors.Join(err, json.Unmarshal(text, &e)); err != nil {
			t.Fatal(err)
		}
		all = append(all, e)
	}
	return all
}

// found is a volume that voxroom gave.
type found struct {
	*volume.Volume
	source    string // the series' UID, or text that ends with the file and data set
	index     int    // among those of its series
	resampled bool
	identity  *volume.Identity // nil where the interface carries none
}

// match pairs each item with a volume of its own.
func match(t *testing.T, items []item, volumes []found) {
	t.Helper()
	if len(items) != len(volumes) {
		t.Fatalf("got %d volumes, want %d", len(volumes), len(items))
	}
	for _, want := range items {
		var misses []error
		i := slices.IndexFunc(volumes, func(got found) bool {
			if !strings.HasSuffix(got.source, want.Source) {
				return false
			}
			err := want.check(got)
			misses = append(misses, err)
			return err == nil
		})
		if i < 0 {
			t.Errorf("nothing matches %s %s:\n%v", want.Kind, want.Source, errors.Join(misses...))
			continue
		}
		volumes = slices.Delete(volumes, i, i+1)
	}
}

func (want item) check(got found) error {
	switch g := got.Geometry; {
	case want.Index != nil && *want.Index != got.index:
		return fmt.Errorf("index %d, want %d", got.index, *want.Index)
	case got.Flat != (want.Kind == "image") || got.Channels != want.Channels || g.Oriented != (want.Space == "LPS"):
		return fmt.Errorf("flat %v, %d channels, oriented %v", got.Flat, got.Channels, g.Oriented)
	case got.identity != nil && want.PatientName != nil && (got.identity.PatientName != *want.PatientName || got.Modality != want.Modality):
		return fmt.Errorf("%s of %q, want %s of %q", got.Modality, got.identity.PatientName, want.Modality, *want.PatientName)
	case got.identity != nil && got.Inverted != want.Inverted:
		return fmt.Errorf("inverted %v", got.Inverted)
	case got.resampled && !strings.Contains(want.Geometry, "uneven"):
		return errors.New("resampled, though its slices are even")
	case got.resampled:
		return want.checkProbes(got)
	}
	return cmp.Or(want.checkGeometry(got), want.checkValues(got), want.checkProbes(got))
}

func (want item) checkGeometry(got found) error {
	g := got.Geometry
	type axis struct {
		size    int
		spacing float64 // 0 if unknown
	}
	axes := []axis{{got.Dims[0], g.Column.Norm()}, {got.Dims[1], g.Row.Norm()}, {got.Dims[2], 0}}
	if !got.Flat && g.Regular() {
		axes[2].spacing = got.Grid().Steps[2].Dot(g.Normal())
	}
	slices.SortFunc(axes, func(a, b axis) int { return cmp.Or(a.size-b.size, cmp.Compare(a.spacing, b.spacing)) })
	for i, a := range axes {
		spacing := *cmp.Or(want.Spacing[i], new(0.0))
		if !g.Scaled {
			a.spacing = 0
		}
		if a.size != want.Dims[i] || math.Abs(a.spacing-spacing) > 1e-3*spacing {
			return fmt.Errorf("axis %v, want {%d %g}", a, want.Dims[i], spacing)
		}
	}
	if got.Flat {
		return nil
	}
	if tilt := math.Acos(min(1, got.Grid().Steps[2].Unit().Dot(g.Normal()))) * 180 / math.Pi; math.Abs(tilt-want.Tilt) > 0.1 {
		return fmt.Errorf("tilt %g°, want %g°", tilt, want.Tilt)
	}
	if want.Gaps != nil && !slices.EqualFunc(slices.Sorted(slices.Values(g.Gaps())), slices.Sorted(slices.Values(want.Gaps)),
		func(a, b float64) bool { return math.Abs(a-b) < 0.01 }) {
		return fmt.Errorf("gaps %v, want %v", g.Gaps(), want.Gaps)
	}
	return nil
}

func (want item) checkValues(got found) error {
	low, high, sum, count, nans := math.Inf(1), math.Inf(-1), 0.0, 0.0, 0
	values := make([]float64, got.Dims[0]*got.Dims[1]*got.Channels)
	for k := range got.Dims[2] {
		volume.Decode(values, got.Slice(k), got.Type, got.SliceRescale(k))
		for _, x := range values {
			if math.IsNaN(x) {
				nans++
			} else {
				low, high, sum, count = min(low, x), max(high, x), sum+x, count+1
			}
		}
	}
	if !(max(math.Abs(low-want.Min), math.Abs(high-want.Max), math.Abs(sum/count-want.Mean)) <= want.Tolerance.Value) || nans != want.NaNs {
		return fmt.Errorf("values %g to %g, mean %g, %d NaN; want %g to %g, %g, %d", low, high, sum/count, nans, want.Min, want.Max, want.Mean, want.NaNs)
	}
	return nil
}

func (want item) checkProbes(got found) error {
	for _, probe := range want.Probes {
		at, distance := probe.At, 0.0
		if want.Space == "LPS" {
			at, distance = nearestVoxel(got.Volume, probe.At)
		}
		for axis, x := range at {
			if x < 0 || int(x) >= got.Dims[axis] {
				return fmt.Errorf("probe %v is outside", probe.At)
			}
		}
		if distance > want.Tolerance.Position && !got.resampled {
			return fmt.Errorf("probe %v is %g mm from a voxel", probe.At, distance)
		}
		var values []float64
		if err := json.Unmarshal([]byte("["+strings.Trim(string(probe.Value), "[]")+"]"), &values); err != nil {
			return err
		}
		for channel, value := range values {
			low, high := value, value
			if got.resampled {
				low, high = probe.Near[0], probe.Near[1]
			}
			if x := got.Value(int(at[0]), int(at[1]), int(at[2]), channel); !(x >= low-want.Tolerance.Value && x <= high+want.Tolerance.Value) {
				return fmt.Errorf("probe %v has %g, want %g to %g", probe.At, x, low, high)
			}
		}
	}
	return nil
}

func nearestVoxel(v *volume.Volume, patient volume.Vec) (voxel volume.Vec, distance float64) {
	g, distance := v.Geometry, math.Inf(1)
	for k, origin := range g.Origins {
		at := volume.Grid{Origin: origin, Steps: [3]volume.Vec{g.Column, g.Row, g.Normal()}}.ToVoxel(patient)
		i, j := math.Round(at[0]), math.Round(at[1])
		if d := g.Position(i, j, k).Sub(patient).Norm(); d < distance {
			voxel, distance = volume.Vec{i, j, float64(k)}, d
		}
	}
	return voxel, distance
}

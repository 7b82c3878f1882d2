package volume

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

// stackAt returns a volume of 2 × 1 voxels at each depth, whose values are 10 times the depth plus the column.
func stackAt(holes []int, depths ...float64) *Volume {
	v := New(IndexGrid([3]int{2, 1, len(depths)}), Int16)
	v.Geometry.Holes = holes
	for k, depth := range depths {
		v.Geometry.Origins[k][2] = depth
		Encode(v.Slice(k), []float64{10 * depth, 10*depth + 1}, Int16, Rescale{Slope: 1})
	}
	return v
}

func TestGridMapsBothWays(t *testing.T) {
	grid := Grid{Origin: Vec{5, -3, 9}, Steps: [3]Vec{{0, 2, 0}, {-1, 0, 0.5}, {0.2, 0.1, 3}}}
	voxel := Vec{1.5, 7, -2}
	if back := grid.ToVoxel(grid.ToPatient(voxel)); back.Sub(voxel).Norm() > 1e-12 {
		t.Errorf("got %v", back)
	}
}

func TestValidate(t *testing.T) {
	for name, spoil := range map[string]func(*Volume){
		"unordered":   func(v *Volume) { v.Geometry.Origins[1][2] = 5 },
		"NaN origin":  func(v *Volume) { v.Geometry.Origins[2][0] = math.NaN() },
		"no plane":    func(v *Volume) { v.Geometry.Row = v.Geometry.Column },
		"few rescale": func(v *Volume) { v.Rescale = []Rescale{{}} },
		"wide colour": func(v *Volume) { v.Channels = 3 },
	} {
		v := stackAt(nil, 0, 1, 2)
		if spoil(v); v.Validate() == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func TestLocateKeepsOutOfHoles(t *testing.T) {
	stack := stackAt([]int{2}, 0, 2, 4, 10, 12).Geometry.Stack()
	for depth, want := range map[float64][2]float64{-0.9: {0, 0}, 3: {1, 0.5}, 4.9: {2, 0}, 9.1: {3, 0}, 12.9: {4, 0}} {
		if k, next, ok := stack.Locate(Vec{0, 0, depth}); !ok || [2]float64{float64(k), next} != want {
			t.Errorf("%g: got %d, %g, %v", depth, k, next, ok)
		}
	}
	for _, depth := range []float64{-1.1, 5.1, 8.9, 13.1} {
		if _, _, ok := stack.Locate(Vec{0, 0, depth}); ok {
			t.Errorf("%g counts as scanned", depth)
		}
	}
}

func TestEven(t *testing.T) {
	rescaled, shifted := stackAt(nil, 0, 1), stackAt(nil, 0, 1, 2)
	rescaled.Rescale = []Rescale{{Slope: 1}, {Slope: 0.5}}
	shifted.Geometry.Origins[1][0] = 1
	for name, c := range map[string]struct {
		v    *Volume
		t    SampleType
		want []float64
	}{
		"hole":     {stackAt([]int{1}, 1, 2, 5, 6), Int16, []float64{10, 11, 20, 21, 10, 10, 10, 10, 50, 51, 60, 61}},
		"uneven":   {stackAt(nil, 0, 1, 3), Float32, []float64{0, 1, 10, 11, 20, 21, 30, 31}},
		"rescaled": {rescaled, Float32, []float64{0, 1, 5, 5.5}},
		"shifted":  {shifted, Int16, []float64{0, 1, 0, 10, 20, 21}},
	} {
		even, data := c.v.Even(), new(bytes.Buffer)
		err := even.WriteSamples(data)
		got := make([]float64, even.Grid.Voxels())
		if Decode(got, data.Bytes(), even.Type, even.Rescale); err != nil || even.Type != c.t || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v as %s: %v", name, got, even.Type, err)
		}
	}
}

func TestNarrowLosesNothing(t *testing.T) {
	for last, want := range map[float64]SampleType{
		255: Uint8, -128: Int8, 256: Int16, 40000: Uint16, -40000: Int32, 1 << 31: Uint32, 0.5: Float32, math.Inf(1): Float32, 0.1: Float64, 1<<32 + 1: Float64,
	} {
		v := New(IndexGrid([3]int{5000, 1, 1}), Float64)
		values := Samples[float64](v.Data)
		values[17], values[4999] = 99, last
		if v.Narrow(); v.Type != want || len(v.Data) != v.Bytes() || v.Value(17, 0, 0, 0) != 99 || v.Value(4999, 0, 0, 0) != last {
			t.Errorf("%g: got %g as %s", last, v.Value(4999, 0, 0, 0), v.Type)
		}
	}
}

func TestFilesKeepAVolumeWhole(t *testing.T) {
	base, want := filepath.Join(t.TempDir(), "v"), stackAt([]int{1}, 0, 0.1, 0.7)
	want.Padding, want.Warnings = new(-2000.0), []string{"a hole"}
	if err := Write(base, want); err != nil {
		t.Fatal(err)
	}
	got, release, err := Open(base)
	if err != nil || !reflect.DeepEqual(got, want) || release() != nil {
		t.Fatalf("got %+v: %v", got, err)
	}
	if err := os.Truncate(base+SamplesSuffix, 4); err != nil {
		t.Fatal(err)
	}
	if _, _, err := Open(base); err == nil {
		t.Error("samples that are cut short were opened")
	}
}

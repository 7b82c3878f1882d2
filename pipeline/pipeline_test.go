package pipeline_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"voxroom/config"
	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/analysis"
	"voxroom/internal/corpus"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/volume"
	"voxroom/pipeline"
	"voxroom/pipeline/train"
)

func model(t *testing.T, name string) *config.Model {
	t.Helper()
	models, err := config.LoadModels("")
	if err != nil {
		t.Fatal(err)
	}
	m, ok := models.Named(name)
	if !ok {
		t.Fatalf("no model %s", name)
	}
	return m
}

func analyse(t *testing.T, v *volume.Volume, name string, options pipeline.Options) *pipeline.Result {
	t.Helper()
	result, err := pipeline.Run(t.Context(), cpu.New(options.Threads), []*volume.Volume{v}, model(t, name), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func phantom() *volume.Volume {
	return synth.Phantom(synth.AxialGrid([3]int{70, 60, 12}, volume.Vec{2, 2, 3}))
}

func TestEachVoxelHasTheCodeOfItsNearestCentroid(t *testing.T) {
	result := analyse(t, phantom(), "ct-body", pipeline.Options{KeepFeatures: true})
	a := result.Analysis
	if len(a.Codebook) != analysis.MaxCodes {
		t.Fatalf("%d codes", len(a.Codebook))
	}
	dim, counts := len(a.Codebook[0]), make([]int, len(a.Codebook))
	distance := func(voxel, code int) (sum float64) {
		for d, c := range a.Codebook[code] {
			sum += float64(result.Features[voxel*dim+d]-c) * float64(result.Features[voxel*dim+d]-c)
		}
		return sum
	}
	for voxel, code := range result.Codes {
		counts[code]++
		isSpot := slices.IndexFunc(a.Codebook, func(c []float32) bool { return slices.Equal(c, a.Codebook[code]) }) < int(code)
		for other := 0; other < a.Outside && voxel%7 == 0 && !isSpot; other++ {
			if distance(voxel, other) < distance(voxel, int(code))-1e-4 {
				t.Fatalf("voxel %d has code %d, but %d is nearer", voxel, code, other)
			}
		}
	}
	if !slices.Equal(counts, a.Counts) {
		t.Error("the counts are not those of the codes")
	}
	if order := slices.Sorted(slices.Values(a.Order)); len(slices.Compact(order)) != dim {
		t.Errorf("order %v is no permutation of %d features", a.Order, dim)
	}
}

func TestEachTissueOfAPhantomIsOneNode(t *testing.T) {
	// Fine pixels, so that the codes have to find their way back from the working grid.
	v := synth.Phantom(synth.AxialGrid([3]int{200, 180, 8}, volume.Vec{1, 1, 3}))
	result := analyse(t, v, "ct-body", pipeline.Options{})
	if spacing := result.Analysis.Grid.Spacing(); spacing[0] < 1.4 || spacing[0] > 1.5 || spacing[2] != 3 {
		t.Errorf("working spacing %v", spacing)
	}
	for name, values := range map[string][2]float64{"air": {-2000, -950}, "lung": {-950, -500}, "fat": {-500, -30}, "muscle": {-30, 300}, "bone": {300, 2000}} {
		dice := train.BestNode(v, result, 6, func(i, j, k int) bool { return v.Value(i, j, k, 0) >= values[0] && v.Value(i, j, k, 0) < values[1] })
		if dice < 0.8 {
			t.Errorf("%s: Dice %.2f", name, dice)
		}
	}
}

func TestEnclosedAirIsNotSkipped(t *testing.T) {
	v := phantom()
	const inside = (6*60+30)*70 + 45
	volume.Samples[uint16](v.Data)[inside] = 0
	result := analyse(t, v, "ct-body", pipeline.Options{})
	if outside := uint8(result.Analysis.Outside); result.Codes[inside] == outside || result.Codes[0] != outside {
		t.Errorf("outside is %d; enclosed air has %d, and the corner %d", outside, result.Codes[inside], result.Codes[0])
	}
}

func TestSmallLesionInOneOfManySlicesIsNotAveragedAway(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a volume too large to sample whole")
	}
	v := synth.Phantom(synth.AxialGrid([3]int{200, 200, 160}, volume.Vec{1.5, 1.5, 1.5}))
	const centre = (37*200+90)*200 + 130
	distance := func(n int) float64 {
		return volume.Vec{float64(n%200 - 130), float64(n/200%200 - 90), float64(n/200/200 - 37)}.Norm()
	}
	for n := range v.Voxels() {
		if distance(n) < 2 {
			volume.Samples[uint16](v.Data)[n] += 150
		}
	}
	codes := analyse(t, v, "ct-body", pipeline.Options{}).Codes
	for n, code := range codes {
		if d := distance(n); code == codes[centre] && d > 4 && d < 20 {
			t.Fatalf("muscle %.0f voxels away has the lesion's code", d)
		}
	}
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	one, many := analyse(t, phantom(), "general", pipeline.Options{Threads: 1}), analyse(t, phantom(), "general", pipeline.Options{Threads: 3})
	if !slices.Equal(one.Codes, many.Codes) || !reflect.DeepEqual(one.Analysis, many.Analysis) {
		t.Error("1 and 3 threads differ")
	}
}

func TestDegenerateVolumesGiveFiniteResults(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for name, c := range map[string]struct {
		dims   [3]int
		values []float32
	}{
		"one voxel": {[3]int{1, 1, 1}, []float32{5}},
		"constant":  {[3]int{9, 8, 7}, []float32{0}},
		"all NaN":   {[3]int{4, 3, 2}, []float32{nan}},
		"extremes":  {[3]int{9, 8, 7}, []float32{nan, inf, -inf, 3e38, -3e38, 1, 0}},
		"tiny":      {[3]int{2, 31, 3}, []float32{0, 1e-42, 2e-42}},
	} {
		v := volume.New(volume.IndexGrid(c.dims), volume.Float32)
		for i := range v.Voxels() {
			volume.Samples[float32](v.Data)[i] = c.values[i%len(c.values)]
		}
		a := analyse(t, v, "general", pipeline.Options{}).Analysis
		sum := 0.0
		for code, centroid := range a.Codebook {
			sum += a.Means[code] + float64(slices.Max(centroid))
		}
		if math.IsNaN(sum) || math.IsInf(sum, 0) || a.Voxels(a.Tree) != v.Voxels() {
			t.Errorf("%s: sum %v, %d voxels in the tree", name, sum, a.Voxels(a.Tree))
		}
	}
}

func TestBlankVolumeHasOneCodeAndOneSpeckIsFound(t *testing.T) {
	v := volume.New(volume.IndexGrid([3]int{60, 60, 70}), volume.Uint8)
	if a := analyse(t, v, "general", pipeline.Options{}).Analysis; len(a.Codebook) != 1 {
		t.Errorf("a blank volume has %d codes", len(a.Codebook))
	}
	const speck = 20*60 + 31 // in a slice that the range is not sampled from
	v.Data[speck] = 9
	result := analyse(t, v, "general", pipeline.Options{})
	if code := result.Codes[speck]; result.Analysis.Counts[code] != 1 {
		t.Errorf("%d voxels share the speck's code", result.Analysis.Counts[code])
	}
}

func TestMissingSlicesAreNotAnalysed(t *testing.T) {
	v := phantom()
	for k := 6; k < v.Dims[2]; k++ {
		v.Geometry.Origins[k][2] += 4 * 3
	}
	v.Geometry.Holes = []int{5}
	result := analyse(t, v, "ct-body", pipeline.Options{})
	for k := range result.Analysis.Grid.Dims[2] {
		if outside := int(result.Codes[(k*60+30)*70+35]) == result.Analysis.Outside; outside != (k >= 6 && k < 10) {
			t.Errorf("slice %d: outside is %v", k, outside)
		}
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := pipeline.Run(ctx, cpu.New(1), []*volume.Volume{phantom()}, model(t, "general"), pipeline.Options{Progress: func(float64) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSkeletonOfARealAbdomenIsOneNode(t *testing.T) {
	if testing.Short() {
		t.Skip("reads a real scan")
	}
	ct, errCT := nifti.ReadFile(corpus.Path(t, "labelled/ct-organs/abdomen/ct.nii.gz"))
	labels, errLabels := nifti.ReadFile(corpus.Path(t, "labelled/ct-organs/abdomen/labels.nii.gz"))
	if err := errors.Join(errCT, errLabels); err != nil {
		t.Fatal(err)
	}
	dice := train.BestNode(ct, analyse(t, ct, "ct-body", pipeline.Options{}), 4, func(i, j, k int) bool {
		// TotalSegmentator's numbers for the spine, the limb girdles and the rib cage.
		label := labels.Value(i, j, k, 0)
		return label >= 25 && label <= 50 || label >= 69 && label <= 78 || label >= 91 && label <= 116
	})
	if t.Logf("Dice %.3f", dice); dice < 0.75 {
		t.Fail()
	}
}

func TestAnotherVolumeTakesTheFirstsCodes(t *testing.T) {
	first := analyse(t, phantom(), "general", pipeline.Options{})
	if again := analyse(t, phantom(), "general", pipeline.Options{Like: first.Analysis}); !slices.Equal(again.Codes, first.Codes) {
		t.Error("the same volume gets other codes")
	}
	// On a scale of its own, a brighter volume would get the same codes too.
	brighter := phantom()
	for k := range brighter.Rescale {
		brighter.Rescale[k].Intercept += 300
	}
	next := analyse(t, brighter, "general", pipeline.Options{Like: first.Analysis})
	a, b := first.Analysis, next.Analysis
	if !reflect.DeepEqual(a.Codebook, b.Codebook) || !reflect.DeepEqual(a.Tree, b.Tree) || slices.Equal(a.Counts, b.Counts) {
		t.Errorf("counts %v, then %v", a.Counts, b.Counts)
	}
}

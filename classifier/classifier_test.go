package classifier_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"voxroom/classifier"
	"voxroom/classifier/phantom"
	"voxroom/config"
	"voxroom/ingest/nifti"
	"voxroom/internal/corpus"
	"voxroom/internal/volume"
)

// unseen is a seed far above those of the phantoms that train.
const unseen = 1 << 40

func draw(typ string) *volume.Volume {
	return phantom.Kinds[slices.IndexFunc(phantom.Kinds, func(k phantom.Kind) bool { return k.Type == typ })].Draw(unseen)
}

func values(v *volume.Volume) []float32 { return volume.Samples[float32](v.Data) }

func classify(v *volume.Volume) classifier.Result { return classifier.BuiltIn().Classify(v) }

func TestEveryTypeHasAModel(t *testing.T) {
	models, err := config.LoadModels("")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range classifier.Types {
		if m := models.ForType(name); !slices.Contains(m.Types, name) {
			t.Errorf("%s has the model %s", name, m.Name)
		}
	}
}

func TestNamesUnseenPhantoms(t *testing.T) {
	right := 0
	for i, kind := range phantom.Kinds {
		got := classify(kind.Draw(unseen + uint64(i)))
		if got.Type == kind.Type {
			right++
		} else if got.Type != classifier.Other && classifier.Modality(got.Type) != classifier.Modality(kind.Type) {
			t.Errorf("a %s phantom is named %+v", kind.Type, got)
		}
	}
	if right < len(phantom.Kinds)*4/5 {
		t.Errorf("%d of %d right", right, len(phantom.Kinds))
	}
}

// These scans train the weights, so this shows that the weights fit the code, not how good they are.
func TestWeightsKnowTheirTrainingScans(t *testing.T) {
	for file, want := range map[string]string{
		"types/ct-body/lidc-chest.nii.gz":    "ct-body",
		"types/mr-brain-t1/ms-03.nii.gz":     "mr-brain-t1",
		"types/mr-brain-t2/ms-03.nii.gz":     "mr-brain-t2",
		"types/mr-brain-flair/ms-03.nii.gz":  "mr-brain-flair",
		"types/pet/STS_014.nii.gz":           "pet",
		"types/misc/bolt.nii.gz":             classifier.Other,
		"labelled/sarcoma/STS_024/ct.nii.gz": "ct-limb",
	} {
		v, err := nifti.ReadFile(corpus.Path(t, file))
		if err != nil {
			t.Fatal(err)
		}
		if got := classify(v); got.Type != want {
			t.Errorf("%s: %+v", file, got)
		}
	}
}

// reordered stores the same patient with new axis a running along old axis order[a], backwards if flip has bit a.
func reordered(v *volume.Volume, order [3]int, flip int) *volume.Volume {
	old := v.Grid()
	grid := old
	for a, from := range order {
		grid.Dims[a], grid.Steps[a] = old.Dims[from], old.Steps[from]
		if flip>>a&1 == 1 {
			grid.Origin, grid.Steps[a] = grid.Origin.Add(old.Steps[from].Scale(float64(old.Dims[from]-1))), old.Steps[from].Scale(-1)
		}
	}
	out := volume.New(grid, volume.Float32)
	for n := range values(out) {
		var at [3]int
		for a, index := range [3]int{n % grid.Dims[0], n / grid.Dims[0] % grid.Dims[1], n / grid.Dims[0] / grid.Dims[1]} {
			if at[order[a]] = index; flip>>a&1 == 1 {
				at[order[a]] = grid.Dims[a] - 1 - index
			}
		}
		values(out)[n] = values(v)[(at[2]*old.Dims[1]+at[1])*old.Dims[0]+at[0]]
	}
	return out
}

func distance(t *testing.T, a, b *volume.Volume) (largest float64) {
	t.Helper()
	x, okA := classifier.Describe(classifier.FieldOf(a))
	y, okB := classifier.Describe(classifier.FieldOf(b))
	if !okA || !okB || len(x.Features) != classifier.FeatureCount {
		t.Fatalf("described: %v and %v, by %d features", okA, okB, len(x.Features))
	}
	for i := range x.Features {
		largest = max(largest, math.Abs(float64(x.Features[i]-y.Features[i])))
	}
	return largest
}

func TestOrientationAndAxisOrderDoNotCount(t *testing.T) {
	v := draw("ct-body")
	v.Geometry.Row = v.Geometry.Row.Scale(0.4) // unequal spacings must follow their axes
	for i, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}, {0, 1, 2}} {
		if d := distance(t, v, reordered(v, order, i+1)); !(d < 1e-3) {
			t.Errorf("order %v, flips %03b: a feature moves by %g", order, i+1, d)
		}
	}
}

func TestGainAndOutliersDoNotCount(t *testing.T) {
	v, louder, spiked := draw("mr-brain-t2"), draw("mr-brain-t2"), draw("mr-brain-t2")
	r := rand.New(rand.NewPCG(1, 1))
	for n := range values(v) {
		values(louder)[n] *= 1000
		if values(v)[n] > 100 && r.IntN(1000) == 0 {
			values(spiked)[n] = []float32{1e30, float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1))}[r.IntN(4)]
		}
	}
	if d := distance(t, v, louder); !(d < 0.01) {
		t.Errorf("gain moves a feature by %g", d)
	}
	if got := classify(spiked); got.Type != "mr-brain-t2" {
		t.Errorf("with outliers: %+v", got)
	}
}

func TestPaddingAroundACTDoesNotCount(t *testing.T) {
	for _, padding := range []float64{-3024, 32767} {
		v := draw("ct-head")
		if padding > 0 {
			v.Padding = &padding
		}
		for n, hu := range values(v) {
			if hu < -990 && n%v.Dims[0] < 12 {
				values(v)[n] = float32(padding)
			}
		}
		if got := classify(v); got.Type != "ct-head" {
			t.Errorf("padded with %v: %+v", padding, got)
		}
	}
}

func TestOnlyValuesOnCTsScaleAreTakenForCT(t *testing.T) {
	v := draw("ct-head")
	for rescale, want := range map[volume.Rescale]string{
		{Slope: 1}:                   "ct-head",
		{Slope: 1, Intercept: 1024}:  "ct-head", // a converter has lost the intercept
		{Slope: 0.1, Intercept: 110}: classifier.Other,
	} {
		v.Rescale = slices.Repeat([]volume.Rescale{rescale}, v.Dims[2])
		if got := classify(v); got.Type != want {
			t.Errorf("%+v: %+v", rescale, got)
		}
	}
}

func TestValuesFarBelowZeroAreNotTakenForMROrPET(t *testing.T) {
	for _, typ := range []string{"mr-brain-t1", "angio", "pet"} {
		v := draw(typ)
		v.Rescale = slices.Repeat([]volume.Rescale{{Slope: 300 / float64(slices.Max(values(v))), Intercept: -100}}, v.Dims[2])
		if got := classify(v); got.Type != classifier.Other {
			t.Errorf("%s: %+v", typ, got)
		}
	}
}

func TestTheFilesModalityIsNeverContradicted(t *testing.T) {
	for _, typ := range []string{"ct-body", "mr-brain-t1", "pet"} {
		v := draw(typ)
		for _, v.Modality = range []string{"CT", "MR", "PT", "US", "NM"} {
			got := classify(v)
			if v.Modality == classifier.Modality(typ) && got.Type != typ || got.Type != classifier.Other && classifier.Modality(got.Type) != v.Modality {
				t.Errorf("%s that says %s: %+v", typ, v.Modality, got)
			}
		}
	}
}

func TestWhatIsNoPatientsVolumeIsOther(t *testing.T) {
	for name, alter := range map[string]func(*volume.Volume){
		"cine loop": func(v *volume.Volume) { v.Flat = true },
		"zeros":     func(v *volume.Volume) { clear(v.Data) },
		"all NaN": func(v *volume.Volume) {
			copy(values(v), slices.Repeat([]float32{float32(math.NaN())}, v.Voxels()))
		},
		"label map": func(v *volume.Volume) {
			for n, value := range values(v) {
				values(v)[n] = min(value, 1) * float32(1+n%v.Dims[0]/15+10*(n/v.Dims[0]%v.Dims[1]/15))
			}
		},
		"one voxel": func(v *volume.Volume) { *v = *volume.New(volume.IndexGrid([3]int{1, 1, 1}), volume.Uint8) },
		"microscopy": func(v *volume.Volume) {
			grid := v.Grid()
			grid.Steps = [3]volume.Vec{{1e-3, 0, 0}, {0, 1e-3, 0}, {0, 0, 1e-3}}
			v.Geometry = grid.Geometry()
		},
	} {
		v := draw("mr-brain-t1")
		alter(v)
		if got := classify(v); got != (classifier.Result{Type: classifier.Other, Confidence: 1}) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAnyBytesGiveATypeAndAProbability(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	r := rand.New(source)
	for i := range 60 {
		sampleType := []volume.SampleType{volume.Uint8, volume.Int16, volume.Uint32, volume.Float32, volume.Float64}[i%5]
		v := volume.New(volume.IndexGrid([3]int{1 + r.IntN(30), 1 + r.IntN(30), 1 + r.IntN(5)}), sampleType)
		_, _ = source.Read(v.Data[:r.IntN(len(v.Data)+1)])
		if got := classify(v); !slices.Contains(classifier.Types, got.Type) || !(got.Confidence >= 0 && got.Confidence <= 1) {
			t.Errorf("%v of %s: %+v", v.Dims, sampleType, got)
		}
	}
}

func BenchmarkClassify512x512x600(b *testing.B) {
	small := draw("ct-body")
	v := volume.New(volume.IndexGrid([3]int{512, 512, 600}), volume.Int16)
	for n, samples := 0, volume.Samples[int16](v.Data); n < len(samples); n++ {
		samples[n] = int16(small.Value(n%512*small.Dims[0]/512, n/512%512*small.Dims[1]/512, n/512/512*small.Dims[2]/600, 0))
	}
	for b.Loop() {
		classify(v)
	}
}

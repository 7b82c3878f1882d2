package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"voxroom/config"
	"voxroom/internal/nn"
	"voxroom/internal/nn/grad"
	"voxroom/internal/nn/nntest"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

const percentiles = "[normalisation]\nmethod = 'percentile'\nlow = 0.5\nhigh = 99.5\n"

func load(t testing.TB, text string) *config.Recipe {
	t.Helper()
	path := filepath.Join(t.TempDir(), "recipe.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := config.LoadRecipe(path)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func recipe(t testing.TB, more string) *config.Recipe {
	t.Helper()
	return load(t, "classes = ['rest', 'bright', 'dark']\n"+percentiles+"[[scans]]\nsaved = true\n"+more)
}

// blobs returns a noisy scan with a bright ball and a dark one, off its centre.
func blobs(seed uint64) *Scan {
	dims := [3]int{40, 32, 20}
	ball := func(x, y int) *structure.Mask {
		return structure.Where(dims, func(i, j, k int) bool { return (i-x)*(i-x)+(j-y)*(j-y)+(k-8)*(k-8) < 40 })
	}
	s := &Scan{Volumes: []*volume.Volume{volume.New(volume.SpacedGrid(dims, volume.Vec{1, 1, 1}), volume.Float32)}, Masks: []*structure.Mask{nil, ball(9, 10), ball(28, 20)}}
	noise := nntest.Noise(seed, dims[0]*dims[1]*dims[2])
	for i, label := range s.labelsOn(s.Volumes[0].Grid()) {
		volume.Samples[float32](s.Volumes[0].Data)[i] = []float32{0, 10, -10}[label] + noise[i]
	}
	return s
}

func sourceOf(s *Scan) []Source { return []Source{{Read: func() (*Scan, error) { return s, nil }}} }

func TestCropsKeepLabelsOnTheirVoxels(t *testing.T) {
	s, err := newSubject(blobs(1), &recipe(t, "").Model, 1)
	if err != nil {
		t.Fatal(err)
	}
	dims := [3]int{3, 48, 48}
	values, labels := make([]float32, 3*48*48), make([]uint8, 3*48*48)
	for i := range 40 {
		s.crop(newDice(1, i, 0), s.centres[1][i*20], dims, values, labels)
		wrong := 0
		for voxel, v := range values {
			if bright, dark := v > 0.72, v < 0.28; bright != (labels[voxel] == 1) || dark != (labels[voxel] == 2) {
				wrong++
			}
		}
		if !slices.Contains(labels, 1) || wrong > len(labels)/50 {
			t.Fatalf("crop %d misses its class, or has %d voxels unlike their labels", i, wrong)
		}
	}
}

func TestPartialLabelsBlameNoAnswerThatMayBeRight(t *testing.T) {
	r, scan := recipe(t, ""), blobs(1)
	whole, _ := newSubject(scan, &r.Model, 1)
	scan.Masks[2] = nil
	partial, _ := newSubject(scan, &r.Model, 1)
	task, err := newLabelled(r, []*subject{whole})
	if err != nil {
		t.Fatal(err)
	}
	c := task.newExample().(*cropped)
	// The network is sure that every voxel is dark.
	blame := func(s *subject, label uint8) (sum float64) {
		sample := &grad.Sample{}
		for tensor := range len(c.Layers) + 1 {
			size := len(c.labels) * c.Channels(nn.Tensor(tensor))
			sample.Values, sample.Deltas = append(sample.Values, make([]float32, size)), append(sample.Deltas, make([]float32, size))
		}
		c.subject, c.labels, sample.Values[c.logits] = s, slices.Repeat([]uint8{label}, len(c.labels)), slices.Repeat([]float32{0, 0, 20}, len(c.labels))
		c.loss(sample)
		for _, delta := range sample.Deltas[c.logits] {
			sum += math.Abs(float64(delta))
		}
		return sum
	}
	if full, open, ignored, wrong := blame(whole, 0), blame(partial, 0), blame(whole, unknown), blame(partial, 1); full < 0.1 || wrong < 0.1 || open > 1e-6 || ignored != 0 {
		t.Errorf("blame for background: %g, where dark is unmarked: %g; for unknown voxels: %g; for bright ones: %g", full, open, ignored, wrong)
	}
}

func TestAResumedRunOnOtherThreadsEndsAsAnUnbrokenOne(t *testing.T) {
	r := recipe(t, "[training]\nsteps = 6\nbatch = 2\nwidths = [8, 8]")
	run := func(ctx context.Context, checkpoint string, threads int, progress func(int, float64)) (Result, error) {
		return Run(ctx, r, sourceOf(blobs(1)), Options{Threads: threads, Checkpoint: checkpoint, Progress: progress})
	}
	want, err := run(t.Context(), filepath.Join(t.TempDir(), "a"), 1, func(int, float64) {})
	if err != nil {
		t.Fatal(err)
	}
	checkpoint := filepath.Join(t.TempDir(), "b")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var steps []int
	progress := func(step int, _ float64) {
		if steps = append(steps, step); step == 3 {
			cancel()
		}
	}
	if _, err := run(ctx, checkpoint, 2, progress); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	r.Training.Seed++
	if _, err := run(t.Context(), checkpoint, 2, progress); err == nil || !strings.Contains(err.Error(), "other settings") {
		t.Errorf("with another seed: %v", err)
	}
	r.Training.Seed--
	got, err := run(t.Context(), checkpoint, 2, progress)
	if err != nil || !reflect.DeepEqual(got, want) || !slices.Equal(steps, []int{1, 2, 3, 4, 5, 6}) {
		t.Errorf("steps %v, error %v, same result: %v", steps, err, reflect.DeepEqual(got, want))
	}
}

func TestTrainingWithoutLabelsLowersTheLoss(t *testing.T) {
	for name, normalisation := range map[string]string{"any contrast": percentiles, "CT": "[normalisation]\nmethod = 'hounsfield'\nlow = -150\nhigh = 300\n"} {
		r := load(t, normalisation+"[training]\nsteps = 60\nbatch = 2\nwidths = [8, 8]\nrate = 0.03\nsynthetic = 0.5\n[[scans]]\npatient = 'a'\nimages = ['a']")
		var losses []float64
		result, err := Run(t.Context(), r, sourceOf(&Scan{Volumes: blobs(1).Volumes}), Options{
			Checkpoint: filepath.Join(t.TempDir(), "c"), Progress: func(_ int, loss float64) { losses = append(losses, loss) },
		})
		if err != nil {
			t.Fatal(err)
		}
		if first, last := floats.Sum(losses[:5]), floats.Sum(losses[55:]); last > first/2 || len(result.Network.Outputs()) != 1 {
			t.Errorf("%s: the loss went from %.2f to %.2f", name, first, last)
		}
	}
}

func TestSplitKeepsPatientsWholeAsMoreArrive(t *testing.T) {
	r := recipe(t, "")
	var sources []Source
	trained := map[string]bool{}
	for patient := range 200 {
		sources = append(sources, Source{Patient: fmt.Sprint(patient)}, Source{Patient: fmt.Sprint(patient)})
		training, heldOut, err := Split(r, sources)
		if err != nil || len(training) == 0 || (len(heldOut) == 0) != (patient == 0) {
			t.Fatalf("%d patients: %d scans to train on and %d held out: %v", patient+1, len(training), len(heldOut), err)
		}
		for _, s := range training {
			trained[s.Patient] = trained[s.Patient] || patient > 0
		}
		for _, s := range heldOut {
			if trained[s.Patient] {
				t.Fatalf("%d patients: %s is held out, but was trained on", patient+1, s.Patient)
			}
		}
		if patient == 199 && (len(heldOut) < 50 || len(heldOut) > 110) {
			t.Errorf("%d of 400 scans are held out", len(heldOut))
		}
	}
}

func TestFittedCubicFollowsTheRatesAndNeverFalls(t *testing.T) {
	fit := func(rate func(p float64) float64) [4]float64 {
		var table reliability
		for bin := range table {
			table[bin].voxels, table[bin].hits = 1000, 1000*rate(float64(bin)/probabilityBins)
		}
		return table.monotoneCubic()
	}
	got := fit(func(p float64) float64 { return 0.2*p + 0.7*p*p*p })
	if want := []float64{0, 0.2, 0, 0.7}; !floats.EqualApprox(got[:], want, 1e-3) {
		t.Errorf("got %v, want %v", got, want)
	}
	got = fit(func(p float64) float64 { return math.Abs(math.Sin(4 * p)) })
	for p := 0.0; p <= 1; p += 0.01 {
		if slope := got[1] + 2*got[2]*p + 3*got[3]*p*p; slope < -1e-9 {
			t.Fatalf("%v falls at %.2f", got, p)
		}
	}
}

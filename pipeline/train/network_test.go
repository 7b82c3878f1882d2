package train

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"voxroom/config"
	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/grad"
	"voxroom/internal/nn/nntest"
)

// forward returns every tensor of a network in training, for one input.
func forward(t *testing.T, l *learner, dims [3]int, input []float32, share float32) (tensors [][]float32) {
	t.Helper()
	tape, err := grad.NewTape(l.Network, dims, 1, 1)
	if err == nil {
		_, err = tape.Gradient(grad.Step{
			Share: share,
			Fill:  func(_ int, s *grad.Sample) { copy(s.Values[nn.Input], input) },
			Loss: func(_ int, s *grad.Sample) {
				for _, values := range s.Values {
					tensors = append(tensors, slices.Clone(values))
				}
			},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return tensors
}

func deployedFeatures(t *testing.T, l *learner, dims [3]int, input []float32) []float32 {
	t.Helper()
	net, err := l.deployed()
	if err != nil {
		t.Fatal(err)
	}
	outputs, err := nntest.Run(cpu.New(1), net, dims, input, nn.TileBudget)
	if err != nil {
		t.Fatal(err)
	}
	return outputs[0]
}

func TestDenseEqualsPatchByPatch(t *testing.T) {
	const channels, width, height = 2, 37, 70
	l, image := newCNN(channels, 3, 1), nntest.Noise(1, channels*width*height)
	patch := [3]int{1, cnnField, cnnField}
	forward(t, l, patch, nntest.Noise(2, channels*cnnField*cnnField), 0.5) // moves the running averages
	dense, dim := deployedFeatures(t, l, [3]int{1, height, width}, image), l.Channels(l.features)
	for _, at := range [][2]int{{0, 0}, {36, 69}, {17, 30}, {18, 31}, {5, 64}} {
		var input []float32
		for y := range cnnField {
			for x := range cnnField {
				pixel := nn.Reflect(at[1]+y-l.margin, height)*width + nn.Reflect(at[0]+x-l.margin, width)
				input = append(input, image[pixel*channels:][:channels]...)
			}
		}
		want := forward(t, l, patch, input, 0)[l.features]
		if e := nntest.Error(dense[(at[1]*width+at[0])*dim:][:dim], want); e > 1e-4 || dim != 200 {
			t.Errorf("pixel %v: error %g in %d features", at, e, dim)
		}
	}
}

func TestFeaturesAreAsFarApartAsWhatTheyRestore(t *testing.T) {
	dims := [3]int{3, 16, 24}
	l, input := newUNet(1, []int{16, 32, 32}, targetCount, 2, 1), nntest.Noise(1, 3*16*24)
	features, restored := deployedFeatures(t, l, dims, input), forward(t, l, dims, input, 0)[l.restored]
	distance := func(values []float32, dim, voxel int) (sum float64) {
		for d := range dim {
			sum += math.Pow(float64(values[d]-values[voxel*dim+d]), 2)
		}
		return math.Sqrt(sum)
	}
	for voxel := 1; voxel < len(input); voxel += 97 {
		if got, want := distance(features, uNetFeatures, voxel), distance(restored, targetCount, voxel); math.Abs(got/want-1) > 1e-3 {
			t.Fatalf("voxel %d: features are %v apart, what they restore %v", voxel, got, want)
		}
	}
}

// BenchmarkStep times whole steps, with the drawing of examples and the optimiser.
func BenchmarkStep(b *testing.B) {
	for _, architecture := range []string{config.UNet, config.PaperCNN, "unlabelled"} {
		b.Run(fmt.Sprint(architecture), func(b *testing.B) {
			r := recipe(b, fmt.Sprintf("[training]\narchitecture = %q\nsteps = 100000", strings.Replace(architecture, "unlabelled", config.UNet, 1)))
			s, err := newSubject(blobs(1), &r.Model, 0)
			if err != nil {
				b.Fatal(err)
			}
			var t task = newUnlabelled(r, []*subject{s})
			if r.Training.Synthetic = 0.5; architecture != "unlabelled" {
				if t, err = newLabelled(r, []*subject{s}); err != nil {
					b.Fatal(err)
				}
			}
			run, err := newSession(r, t, 0)
			for err == nil && b.Loop() {
				_, err = run.step()
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

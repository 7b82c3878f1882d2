package cpu_test

import (
	"image"
	"math"
	"slices"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
)

func run(t *testing.T, backend nn.Backend, c nntest.Case, budget int) []float32 {
	t.Helper()
	outputs, err := nntest.Run(backend, c.Network, c.Dims, c.Input(), budget)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(outputs...)
}

func TestAssemblyMatchesItsPlainTwin(t *testing.T) {
	for _, c := range nntest.Cases() {
		want := run(t, cpu.Plain(), c, nn.TileBudget)
		for _, backend := range cpu.Variants(2) {
			if e := nntest.Error(run(t, backend, c, nn.TileBudget), want); e > 2e-5 {
				t.Errorf("%s with %s: error %g", c.Name, backend.Instructions(), e)
			}
		}
	}
}

func TestLargeTilesMatchThePlainConvolution(t *testing.T) {
	for _, shape := range []struct{ taps, dilation, in, out int }{{3, 1, 16, 24}, {3, 2, 9, 8}, {4, 3, 8, 17}, {5, 1, 20, 8}} {
		s := nn.Sweep{Taps: shape.taps, Stride: 1, Dilation: shape.dilation, Before: 2}
		op := &nn.Conv{In: shape.in, Out: shape.out, Axes: [3]nn.Sweep{nn.Unit, s, s}, Bias: nntest.Noise(1, shape.out), Slopes: nntest.Noise(2, shape.out)}
		op.Weights = nntest.Noise(3, op.Taps()*op.In*op.Out)
		c := nntest.Case{Network: &nn.Network{InputChannels: op.In}, Dims: [3]int{1, 59, 71}}
		c.Network.Features = c.Network.Add("", op, nn.Input)
		want := run(t, cpu.Plain(), c, nn.TileBudget)
		variants := cpu.Variants(2)
		for _, backend := range variants[:len(variants)-1] {
			kernel, err := backend.Conv(op)
			if saving := cpu.Saving(kernel, nn.Plane{Rect: image.Rect(0, 0, 71, 59)}); err != nil || saving <= 4 {
				t.Fatalf("%v: a saving of %g is not that of large tiles; error %v", shape, saving, err)
			}
			if e := nntest.Error(run(t, backend, c, nn.TileBudget), want); e > 3e-5 {
				t.Errorf("%v with %s: error %g", shape, backend.Instructions(), e)
			}
		}
	}
}

func TestThreadsDoNotChangeOneBit(t *testing.T) {
	for _, c := range nntest.Cases() {
		if !slices.Equal(run(t, cpu.New(1), c, nn.TileBudget), run(t, cpu.New(5), c, nn.TileBudget)) {
			t.Errorf("%s differs between 1 and 5 threads", c.Name)
		}
	}
}

func TestTilingDoesNotChangeTheAnswer(t *testing.T) {
	for _, c := range nntest.Cases() {
		c.Dims = [3]int{3, 45, 70}
		plan, err := nn.NewPlan(c.Network, c.Dims, 1)
		if err != nil || len(plan.Tiles) < 6 {
			t.Fatalf("%s: plan %v, error %v", c.Name, plan, err)
		}
		if e := nntest.Error(run(t, cpu.New(2), c, 1), run(t, cpu.New(2), c, nn.TileBudget)); e > 2e-5 {
			t.Errorf("%s: tiles differ from the whole by %g", c.Name, e)
		}
	}
}

func encode(t *testing.T, backend nn.Backend, centroids, features []float32, dim int) []uint8 {
	t.Helper()
	coder, err := backend.Coder(centroids, dim)
	if err != nil {
		t.Fatal(err)
	}
	codes := make([]uint8, len(features)/dim)
	if err := coder.Encode(codes, len(codes), nn.Plane{Buffer: cpu.Buffer(features), Rect: image.Rect(0, 0, len(codes), 1), Channels: dim}); err != nil {
		t.Fatal(err)
	}
	return codes
}

func TestCoderFindsTheNearestCentroidDespiteAnOffset(t *testing.T) {
	for _, shape := range []struct{ count, dim int }{{1, 1}, {3, 3}, {17, 16}, {256, 1}, {256, 16}, {256, 200}} {
		dim := shape.dim
		centroids, features := nntest.Noise(1, shape.count*dim), nntest.Noise(2, 131*dim)
		for _, values := range [][]float32{centroids, features} {
			for i := range values {
				values[i] += 100
			}
		}
		distance := func(pixel, code int) (sum float64) {
			for k := range dim {
				sum += math.Pow(float64(features[pixel*dim+k]-centroids[code*dim+k]), 2)
			}
			return sum
		}
		for _, backend := range cpu.Variants(2) {
			for pixel, code := range encode(t, backend, centroids, features, dim) {
				for other := range shape.count {
					if distance(pixel, other) < distance(pixel, int(code))-1e-4*float64(dim) {
						t.Fatalf("%s, %v: pixel %d got code %d, but %d is nearer", backend.Instructions(), shape, pixel, code, other)
					}
				}
			}
		}
	}
}

func TestCoderGivesTiesToTheLowestCode(t *testing.T) {
	const dim, distinct = 17, 37
	unique := nntest.Noise(3, distinct*dim)
	for _, backend := range cpu.Variants(1) {
		for pixel, code := range encode(t, backend, slices.Repeat(unique, 6), unique, dim) {
			if int(code) != pixel {
				t.Fatalf("%s: centroid %d got code %d", backend.Instructions(), pixel, code)
			}
		}
	}
}

// The search rounds to integers where it can, and must notice where it cannot.
func TestRoundingNeitherOverflowsNorBlursTheSearch(t *testing.T) {
	for _, dim := range []int{9, 16, 43, 200} {
		for _, far := range []float32{1, 30, 1000} {
			centroids, features := nntest.Noise(4, 201*dim), nntest.Noise(5, 500*dim)
			centroids[0] *= far
			for pixel := 0; pixel < 500; pixel += 97 {
				for k := range dim {
					features[pixel*dim+k] *= float32(pixel)
				}
			}
			distance := func(pixel int, code uint8) float64 {
				return float64(cpu.SquaredDistance(features[pixel*dim:][:dim], centroids[int(code)*dim:]))
			}
			want := encode(t, cpu.Plain(), centroids, features, dim)
			for _, backend := range cpu.Variants(2) {
				excess := 0.0
				for pixel, code := range encode(t, backend, centroids, features, dim) {
					excess += (distance(pixel, code)/distance(pixel, want[pixel]) - 1) / float64(len(want))
				}
				if excess > 1e-3 {
					t.Errorf("%s, %d values, one centroid %g times as far: the error is %g more", backend.Instructions(), dim, far, excess)
				}
			}
		}
	}
}

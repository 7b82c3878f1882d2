package cuda

import (
	"errors"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/x448/float16"

	"voxroom/internal/nn"
)

func TestValuesOutOfRangeAreAnError(t *testing.T) {
	rect := image.Rect(0, 0, 9, 5)
	// Only the very last value is far from zero.
	spike := func(b bench, channels int, value float32) nn.Plane {
		values := make([]float32, rect.Dx()*rect.Dy()*channels)
		values[len(values)-1] = value
		return b.filled(rect, channels, values)
	}
	convolve := func(in int, value, weight float32) func(bench) {
		return func(b bench) {
			op := &nn.Conv{In: in, Out: 40, Axes: pointAxes, Weights: slices.Repeat([]float32{weight}, in*40), Bias: make([]float32, 40)}
			b.run(b.backend.Conv(op))(b.blank(rect, 40), nn.Plane{}, spike(b, in, value))
		}
	}
	for name, work := range map[string]func(bench){
		"upload":           func(b bench) { spike(b, 8, -70000) },
		"not a number":     convolve(1, float32(math.NaN()), 1),
		"first layer":      convolve(1, 200000, 0.5),
		"later layer":      convolve(16, 3000, 30),
		"infinite weights": convolve(16, 1, float32(math.Inf(1))),
		"underflow":        convolve(1, 1e-9, 1),
		"link": func(b bench) {
			op := &nn.Conv{In: 8, Out: 8, Weights: slices.Repeat([]float32{30}, 64), Bias: make([]float32, 8)}
			coder, err := b.backend.(nn.Linker).CoderAfter([]*nn.Conv{op}, b.normals(5*8, 1), 8)
			must(b, err)
			defer coder.Free()
			must(b, coder.Encode(make([]uint8, rect.Dx()*rect.Dy()), rect.Dx(), spike(b, 8, 3000)))
		},
		"pointwise": func(b bench) {
			op := &nn.Pointwise{Scale: slices.Repeat([]float32{1}, 8), Shift: make([]float32, 8)}
			b.run(b.backend.Pointwise(op))(b.blank(rect, 8), spike(b, 8, 40000), spike(b, 8, 40000))
		},
		"window": func(b bench) {
			taps := &nn.WindowTaps{Z: []float32{2}, Y: [][]nn.Tap{{{At: 4, Weight: 1}}}, X: [][]nn.Tap{{{At: 8, Weight: 1}}}}
			must(b, b.backend.Window(b.blank(image.Rect(0, 0, 1, 1), 8), []nn.Plane{spike(b, 8, 40000)}, taps))
		},
		"place": func(b bench) {
			must(b, b.backend.Place(b.blank(rect, 8), spike(b, 1, 1e6), nn.Placement{Channels: 1, Step: image.Pt(1, 1)}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, newBackend(t), 1)
			work(b)
			if err := b.backend.Sync(); !errors.Is(err, ErrPrecision) {
				t.Fatalf("got %v", err)
			}
			// The next job is not blamed, and the largest half is no overflow.
			spike(b, 8, 65504)
			must(t, b.backend.Sync())
		})
	}
}

// A first layer sees the scan's own values, however large, and takes small differences of them.
func TestRawScanValuesStayExact(t *testing.T) {
	agree(t, newBackend(t), 1, func(b bench) []nn.Plane {
		values := b.normals(100, 5)
		for i := range values {
			values[i] += 100000
		}
		op := &nn.Conv{
			In: 1, Out: 8, Axes: [3]nn.Sweep{nn.Unit, nn.Unit, {Taps: 2, Stride: 1, Dilation: 1}}, Bias: make([]float32, 8),
			Weights: slices.Concat(slices.Repeat([]float32{-1}, 8), slices.Repeat([]float32{1}, 8)),
		}
		return []nn.Plane{b.run(b.backend.Conv(op))(b.blank(image.Rect(0, 0, 9, 10), 8), nn.Plane{}, b.filled(image.Rect(0, 0, 10, 10), 1, values))}
	})
}

func TestWeightsBeyondHalfPrecisionAreRescaled(t *testing.T) {
	backend := newBackend(t)
	for _, c := range []struct{ input, weight float64 }{{10000, 3e-8}, {1e-3, 1e6}} {
		agree(t, backend, 1, func(b bench) []nn.Plane {
			op := &nn.Conv{In: 16, Out: 16, Axes: pointAxes, Weights: b.normals(256, c.weight), Bias: make([]float32, 16)}
			src := b.filled(image.Rect(0, 0, 8, 8), 16, b.normals(64*16, c.input))
			return []nn.Plane{b.run(b.backend.Conv(op))(b.blank(src.Rect, 16), nn.Plane{}, src)}
		})
	}
}

func TestCentroidsThatDifferOnlyByRoundingAreRefused(t *testing.T) {
	b := newBench(t, newBackend(t), 1)
	centroids := b.normals(256*16, 1)
	for i := range centroids {
		centroids[i] += 3000
	}
	if _, err := b.backend.Coder(centroids, 16); !errors.Is(err, ErrPrecision) {
		t.Errorf("got %v", err)
	}
}

// Weights are rounded in Go and planes by the kernels; both must round as IEEE 754 does.
func TestPlanesRoundToNearestEven(t *testing.T) {
	var values []float32
	for bits := range uint16(0x7bff) {
		low, high := float16.Frombits(bits).Float32(), float16.Frombits(bits+1).Float32()
		tie := (low + high) / 2
		values = append(values, low, -high, tie, -tie, math.Nextafter32(tie, low), math.Nextafter32(tie, high))
	}
	b := newBench(t, newBackend(t), 1)
	for i, got := range b.values(b.filled(image.Rect(0, 0, len(values)/6, 1), 6, values)) {
		if want := float16.Fromfloat32(values[i]).Float32(); got != want {
			t.Fatalf("%g became %g, want %g", values[i], got, want)
		}
	}
}

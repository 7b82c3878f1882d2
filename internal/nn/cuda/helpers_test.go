package cuda

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBackend(t testing.TB) *Backend {
	b, err := New(openDevice(t))
	must(t, err)
	b.chunkBytes = 0 // so that the emulator knows where each plane ends
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

// bench drives one backend with seeded inputs.
type bench struct {
	*testing.T
	*rand.Rand
	backend nn.Backend
}

func newBench(t *testing.T, backend nn.Backend, seed uint64) bench {
	return bench{t, rand.New(rand.NewPCG(seed, 1)), backend}
}

func (b bench) between(low, high int) int { return low + b.IntN(high-low+1) }
func (b bench) oneOf(choices ...int) int  { return choices[b.IntN(len(choices))] }

func (b bench) normals(n int, deviation float64) []float32 {
	values := nntest.Noise(b.Uint64(), n)
	for i := range values {
		values[i] *= float32(deviation)
	}
	return values
}

func (b bench) rect(maxSide int) image.Rectangle {
	return image.Rect(0, 0, b.between(1, maxSide), b.between(1, maxSide)).Add(image.Pt(b.IntN(9), b.IntN(9)))
}

// around returns a rectangle that contains another.
func (b bench) around(r image.Rectangle) image.Rectangle {
	return image.Rect(r.Min.X-b.IntN(3), r.Min.Y-b.IntN(3), r.Max.X+b.IntN(3), r.Max.Y+b.IntN(3))
}

// blank returns a plane that was never written.
func (b bench) blank(rect image.Rectangle, channels int) nn.Plane {
	buffer, err := b.backend.Alloc(b.backend.Size(rect.Dx()*rect.Dy(), channels))
	must(b, err)
	b.Cleanup(buffer.Free)
	return nn.Plane{Buffer: buffer, Rect: rect, Channels: channels}
}

func (b bench) filled(rect image.Rectangle, channels int, values []float32) nn.Plane {
	p := b.blank(rect, channels)
	must(b, b.backend.Upload(p, nn.RowsOf(values)))
	return p
}

func (b bench) noise(rect image.Rectangle, channels int) nn.Plane {
	return b.filled(rect, channels, b.normals(rect.Dx()*rect.Dy()*channels, 1))
}

// maybeResidual returns a residual for dst half of the time.
func (b bench) maybeResidual(dst nn.Plane) nn.Plane {
	if b.IntN(2) == 0 {
		return nn.Plane{}
	}
	return b.noise(b.around(dst.Rect), dst.Channels)
}

func (b bench) maybeSlopes(channels int) []float32 {
	if b.IntN(3) == 0 {
		return nil
	}
	return b.normals(channels, 0.5)
}

func (b bench) conv(in, out int, axes [3]nn.Sweep) *nn.Conv {
	fanIn := axes[nn.Z].Taps * axes[nn.Y].Taps * axes[nn.X].Taps * in
	return &nn.Conv{
		In: in, Out: out, Axes: axes, Weights: b.normals(fanIn*out, 1/math.Sqrt(float64(fanIn))),
		Bias: b.normals(out, 1), Slopes: b.maybeSlopes(out),
	}
}

func (b bench) run(kernel nn.Kernel, err error) func(dst, residual nn.Plane, src ...nn.Plane) nn.Plane {
	must(b, err)
	b.Cleanup(kernel.Free)
	return func(dst, residual nn.Plane, src ...nn.Plane) nn.Plane {
		must(b, kernel.Run(dst, src, residual))
		return dst
	}
}

// mix convolves a plane, which reads its padding channels too.
func (b bench) mix(src nn.Plane) nn.Plane {
	return b.run(b.backend.Conv(b.conv(src.Channels, 8, pointAxes)))(b.blank(src.Rect, 8), nn.Plane{}, src)
}

var pointAxes = [3]nn.Sweep{nn.Unit, nn.Unit, nn.Unit}

func (b bench) values(p nn.Plane) []float32 {
	pixels := make([]int32, p.Pixels())
	for i := range pixels {
		pixels[i] = int32(i)
	}
	values := make([]float32, p.Pixels()*p.Channels)
	must(b, b.backend.Gather(values, p, pixels))
	must(b, b.backend.Sync())
	return values
}

// agree runs a scenario on a backend and on the CPU's plain Go twin. Every single value must be within
// 1e-2 of the root mean square, which is stricter than 1e-2 overall and cannot hide a wrong edge.
func agree(t *testing.T, backend nn.Backend, seed uint64, scenario func(bench) []nn.Plane) {
	t.Helper()
	ours, reference := newBench(t, backend, seed), newBench(t, cpu.Plain(), seed)
	got := scenario(ours)
	for i, p := range scenario(reference) {
		values, want := ours.values(got[i]), reference.values(p)
		var squares float64
		for _, w := range want {
			squares += float64(w) * float64(w)
		}
		limit := 1e-2 * math.Sqrt(squares/float64(len(want)))
		for j, w := range want {
			if !(math.Abs(float64(values[j]-w)) <= limit) {
				t.Fatalf("seed %d, plane %d (%v × %d): pixel %d channel %d is %g, want %g",
					seed, i, p.Rect, p.Channels, j/p.Channels, j%p.Channels, values[j], w)
			}
		}
	}
}

// channelCounts lie on both sides of every change of layout and of kernel.
var channelCounts = []int{1, 2, 3, 4, 5, 8, 9, 16, 17, 24, 32, 33, 48, 64, 65, 90, 100}

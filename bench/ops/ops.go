// Package ops holds the typical layers on which the benchmarks time a backend's kernels.
package ops

import (
	"fmt"
	"image"
	"log"
	"math"
	"slices"
	"time"

	"voxroom/internal/nn"
	"voxroom/internal/nn/nntest"
)

// Timing is the best time of one layer, and the least work that it takes.
type Timing struct {
	Name                         string
	Seconds, MultiplyAdds, Bytes float64
	// Kernel and Output are those of a convolution.
	Kernel nn.Kernel
	Output nn.Plane
}

// Bench times layers on batches of square planes. It ends the program if the backend fails.
type Bench struct {
	Backend      nn.Backend
	Side, Planes int
	Rounds       int // of a layer between two waits
}

// Fastest returns the seconds of the best of several runs.
func Fastest(run func()) float64 {
	best := math.Inf(1)
	for start, runs := time.Now(), 0; runs < 5 || time.Since(start) < 100*time.Millisecond; runs++ {
		began := time.Now()
		run()
		best = min(best, time.Since(began).Seconds())
	}
	return best
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// noise returns so many planes of it.
func (b Bench) noise(count, side, channels int) []nn.Plane {
	planes, values := make([]nn.Plane, count), nntest.Noise(1, (channels+1)*side)
	for z := range planes {
		planes[z] = nn.Plane{Buffer: must(b.Backend.Alloc(b.Backend.Size(side*side, channels))), Rect: image.Rect(0, 0, side, side), Channels: channels}
		must(0, b.Backend.Upload(planes[z], func(row []float32, y int) { copy(row, values[y:]) }))
	}
	return planes
}

// time calls run for each slice, and then frees the planes that it touches.
func (b Bench) time(name string, multiplyAddsAPixel int, run func(z int) error, touched ...[]nn.Plane) Timing {
	t := Timing{Name: name, MultiplyAdds: float64(multiplyAddsAPixel * b.Side * b.Side * b.Planes)}
	t.Seconds = Fastest(func() {
		for range b.Rounds {
			must(0, b.Backend.Together(func() error {
				for z := range b.Planes {
					must(0, run(z))
				}
				return nil
			}))
		}
		must(0, b.Backend.Sync())
	}) / float64(b.Rounds)
	for _, p := range slices.Concat(touched...) {
		t.Bytes += float64(b.Backend.Size(p.Pixels(), p.Channels))
		p.Buffer.Free()
	}
	return t
}

// Convolutions times those of the paper's CNN, of resnet3d and of U-Nets.
func (b Bench) Convolutions() (timings []Timing) {
	for _, c := range []struct{ depth, taps, dilation, in, out int }{
		{1, 1, 1, 64, 256}, {1, 7, 1, 1, 64}, {1, 3, 1, 16, 16}, {3, 3, 1, 32, 32}, {1, 3, 4, 64, 64}, {1, 4, 16, 64, 200},
	} {
		s := nn.Sweep{Taps: c.taps, Stride: 1, Dilation: c.dilation, Before: c.taps / 2 * c.dilation}
		op := &nn.Conv{In: c.in, Out: c.out, Axes: [3]nn.Sweep{{Taps: c.depth, Stride: 1, Dilation: 1}, s, s}, Bias: make([]float32, c.out), Slopes: make([]float32, c.out)}
		op.Weights = nntest.Noise(2, op.Taps()*c.in*c.out)
		kernel, dst, src := must(b.Backend.Conv(op)), b.noise(b.Planes, b.Side, c.out), b.noise(b.Planes+c.depth-1, b.Side, c.in)
		name := fmt.Sprintf("Convolution %d×%d×%d, dilation %d, %d to %d channels", c.depth, c.taps, c.taps, c.dilation, c.in, c.out)
		t := b.time(name, len(op.Weights), func(z int) error { return kernel.Run(dst[z], src[z:][:c.depth], nn.Plane{}) }, dst, src)
		t.Kernel, t.Output = kernel, dst[0]
		timings = append(timings, t)
	}
	return timings
}

// Searches times the search for codes, and their way to the host.
func (b Bench) Searches() (timings []Timing) {
	for _, dim := range []int{16, 200} {
		coder, src, codes := must(b.Backend.Coder(nntest.Noise(3, 256*dim), dim)), b.noise(b.Planes, b.Side, dim), make([]uint8, b.Planes*b.Side*b.Side)
		timings = append(timings, b.time(fmt.Sprintf("Search among 256 codes, %d features", dim), 256*dim,
			func(z int) error { return coder.Encode(codes[z*b.Side*b.Side:], b.Side, src[z]) }, src))
	}
	return timings
}

// MoverChannels are those of the planes of [Bench.Movers].
const MoverChannels = 32

// Movers times the kernels that memory limits.
func (b Bench) Movers() []Timing {
	between := func(name string, to, from int, run func(dst nn.Plane, src []nn.Plane) error) Timing {
		dst, src := b.noise(b.Planes, to, MoverChannels), b.noise(b.Planes, from, MoverChannels)
		return b.time(name, 0, func(z int) error { return run(dst[z], src[z:z+1]) }, dst, src)
	}
	window := func(name string, isMax bool, axis nn.Resampler, from int) Timing {
		taps := &nn.WindowTaps{Max: isMax, Z: []float32{1}}
		for o := range axis.Size(from) {
			taps.X = append(taps.X, axis.Reads(nil, o, from))
		}
		taps.Y = taps.X
		return between(name, len(taps.X), from, func(dst nn.Plane, src []nn.Plane) error { return b.Backend.Window(dst, src, taps) })
	}
	each := func(name string, kernel nn.Kernel) Timing {
		return between(name, b.Side, b.Side, func(dst nn.Plane, src []nn.Plane) error { return kernel.Run(dst, src, nn.Plane{}) })
	}
	ones := slices.Repeat([]float32{1}, MoverChannels)
	return []Timing{
		window("Max pooling", true, nn.Sweep{Taps: 2, Stride: 2, Dilation: 1}, b.Side),
		window("Linear enlargement", false, nn.Resize{Inputs: 1, Outputs: 2}, b.Side/2),
		each("Pointwise", must(b.Backend.Pointwise(&nn.Pointwise{Scale: ones, Shift: ones, Slopes: ones}))),
		each("Curve", must(b.Backend.Curve(nn.NewCurve(math.Tanh)))),
		between("Copying channels", b.Side, b.Side, func(dst nn.Plane, src []nn.Plane) error {
			return b.Backend.Place(dst, src[0], nn.Placement{Channels: MoverChannels, Step: image.Pt(1, 1)})
		}),
	}
}

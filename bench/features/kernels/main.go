//go:build amd64

// Command kernels prints each CPU kernel's share of what one core can do, as measured in the same run.
package main

import (
	"fmt"
	"image"
	"log"
	"math"
	"slices"
	"time"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
)

// side is that of a clinical slice on its working grid.
const side = 240

var backend = cpu.New(1)

// fastest returns the seconds of the best of several runs.
func fastest(run func()) float64 {
	best := math.Inf(1)
	for start, runs := time.Now(), 0; runs < 5 || time.Since(start) < 200*time.Millisecond; runs++ {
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

func plane(side, channels int) nn.Plane {
	p := nn.Plane{Buffer: must(backend.Alloc(backend.Size(side*side, channels))), Rect: image.Rect(0, 0, side, side), Channels: channels}
	copy(cpu.Values(p), nntest.Noise(1, side*side*channels))
	return p
}

func row(kernel string, work, peak float64, unit string, run func() error) {
	rate := work / fastest(func() { must(0, run()) })
	fmt.Printf("| %s | %.0f | %.0f | %s | %.0f%% |\n", kernel, rate/1e9, peak/1e9, unit, 100*rate/peak)
}

const multiplyAdds = "G multiply-adds/s"

func convolutions(peak float64) {
	for _, c := range []struct{ depth, taps, dilation, in, out int }{
		{1, 1, 1, 64, 256}, {1, 7, 1, 1, 64}, {1, 3, 1, 16, 16}, {3, 3, 1, 32, 32}, {1, 3, 4, 64, 64}, {1, 4, 16, 64, 200},
	} {
		s := nn.Sweep{Taps: c.taps, Stride: 1, Dilation: c.dilation, Before: c.taps / 2 * c.dilation}
		op := &nn.Conv{In: c.in, Out: c.out, Axes: [3]nn.Sweep{{Taps: c.depth}, s, s}, Bias: make([]float32, c.out), Slopes: make([]float32, c.out)}
		op.Weights = nntest.Noise(2, op.Taps()*c.in*c.out)
		kernel, dst, src := must(backend.Conv(op)), plane(side, c.out), make([]nn.Plane, c.depth)
		for z := range src {
			src[z] = plane(side, c.in)
		}
		saving := cpu.Saving(kernel, dst)
		name := fmt.Sprintf("Convolution %d×%d×%d, dilation %d, %d to %d channels", c.depth, c.taps, c.taps, c.dilation, c.in, c.out)
		if saving > 1 {
			name += fmt.Sprintf("; Winograd's 1/%.2g of the work", saving)
		}
		row(name, float64(len(op.Weights)*side*side)/saving, peak, multiplyAdds, func() error { return kernel.Run(dst, src, nn.Plane{}) })
	}
}

func searches(peak float64) {
	for _, dim := range []int{16, 200} {
		coder, src, codes := backend.NewCoder(nntest.Noise(3, 256*dim), dim), plane(side, dim), make([]uint8, side*side)
		row(fmt.Sprintf("Search among 256 codes, %d features", dim), float64(256*dim*side*side), peak, multiplyAdds,
			func() error { return coder.Encode(codes, side, src) })
	}
}

// movers are the kernels that memory limits. Their peak is a plain copy of the same plane.
func movers() {
	const channels, unit, bytes = 32, "GB/s read and written", 4 * 32 * side * side
	src, dst, half := plane(side, channels), plane(side, channels), plane(side/2, channels)
	peak := 2 * bytes / fastest(func() { copy(cpu.Values(dst), cpu.Values(src)) })
	window := func(name string, isMax bool, axis nn.Resampler, dst, src nn.Plane) {
		taps := &nn.WindowTaps{Max: isMax, Z: []float32{1}}
		for o := range dst.Rect.Dx() {
			taps.X = append(taps.X, axis.Reads(nil, o, src.Rect.Dx()))
		}
		taps.Y = taps.X
		row(name, 1.25*bytes, peak, unit, func() error { return backend.Window(dst, []nn.Plane{src}, taps) })
	}
	window("Max pooling", true, nn.Sweep{Taps: 2, Stride: 2, Dilation: 1}, half, src)
	window("Linear enlargement", false, nn.Resize{Inputs: 1, Outputs: 2}, dst, half)
	ones := slices.Repeat([]float32{1}, channels)
	pointwise, curve := must(backend.Pointwise(&nn.Pointwise{Scale: ones, Shift: ones, Slopes: ones})), must(backend.Curve(nn.NewCurve(math.Tanh)))
	row("Pointwise", 2*bytes, peak, unit, func() error { return pointwise.Run(dst, []nn.Plane{src}, nn.Plane{}) })
	row("Curve", 2*bytes, peak, unit, func() error { return curve.Run(dst, []nn.Plane{src}, nn.Plane{}) })
	joined := plane(side, 2*channels)
	row("Concatenation", 2*bytes, peak, unit, func() error {
		return backend.Place(joined, src, nn.Placement{Channels: channels, Step: image.Pt(1, 1)})
	})
}

func main() {
	fmt.Printf("\n### Kernels on one core with %s, on planes of %d×%d\n\n", backend.Instructions(), side, side)
	fmt.Println("| Kernel | Done | Peak | Unit | Share |\n|---|---|---|---|---|")
	floats, search := peaks()
	convolutions(floats)
	searches(search)
	movers()
}

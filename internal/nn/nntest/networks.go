// Package nntest holds seeded networks that exercise every op, and runs them for tests.
package nntest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"voxroom/internal/nn"
)

// Case is a network and a size of volume (z, y, x) to try it on.
type Case struct {
	Name    string
	Network *nn.Network
	Dims    [3]int
}

// Cases returns small networks with awkward sizes and channel counts.
func Cases() []Case {
	return []Case{
		{"u-net", uNet(), [3]int{5, 18, 21}},
		{"dense-dilated", denseDilated(), [3]int{2, 19, 14}},
		{"strided-transposed", stridedTransposed(), [3]int{4, 11, 13}},
		{"narrow-padded", narrowPadded(), [3]int{3, 7, 35}},
		{"gated", gated(), [3]int{1, 5, 9}},
	}
}

// OneLayer returns a case of a single convolution with a square kernel.
func OneLayer(in, out, taps int) Case {
	b := newBuilder(in)
	b.Features = b.conv(square(nn.Sweep{Taps: taps, Stride: 1, Dilation: 1}), out, nn.Input)
	return Case{fmt.Sprintf("of %d×%d taps and %d channels", taps, taps, out), b.Network, [3]int{1, 3, 18}}
}

// Noise returns n seeded values from the standard normal distribution.
func Noise(seed uint64, n int) []float32 {
	return normal(rand.New(rand.NewPCG(seed, 0)), n, 1)
}

func normal(random *rand.Rand, n int, deviation float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64() * deviation)
	}
	return values
}

type builder struct {
	*nn.Network
	random *rand.Rand
}

func newBuilder(channels int) builder {
	return builder{&nn.Network{InputChannels: channels}, rand.New(rand.NewPCG(1, uint64(channels)))}
}

func (b builder) weights(axes [3]nn.Sweep, in, out int) *nn.Conv {
	op := &nn.Conv{In: in, Out: out, Axes: axes, Bias: normal(b.random, out, 0.1), Slopes: normal(b.random, out, 0.2)}
	op.Weights = normal(b.random, op.Taps()*in*out, math.Sqrt(2/float64(op.Taps()*in)))
	return op
}

func (b builder) conv(axes [3]nn.Sweep, out int, inputs ...nn.Tensor) nn.Tensor {
	return b.Add("conv", b.weights(axes, b.Channels(inputs[0]), out), inputs...)
}

func (b builder) window(isMax bool, z, yx nn.Resampler, input nn.Tensor) nn.Tensor {
	return b.Add("window", &nn.Window{Max: isMax, Axes: [3]nn.Resampler{z, yx, yx}}, input)
}

func same(taps int) nn.Sweep {
	return nn.Sweep{Taps: taps, Stride: 1, Dilation: 1, Before: taps / 2, After: taps / 2}
}

func cube(s nn.Sweep) [3]nn.Sweep   { return [3]nn.Sweep{s, s, s} }
func square(s nn.Sweep) [3]nn.Sweep { return [3]nn.Sweep{nn.Unit, s, s} }

func uNet() *nn.Network {
	b := newBuilder(1)
	halve, double := nn.Pool{Sweep: nn.Sweep{Taps: 2, Stride: 2, Dilation: 1}}, nn.Resize{Inputs: 1, Outputs: 2}
	top := b.conv(square(same(3)), 16, b.conv(cube(same(3)), 16, nn.Input))
	middle := b.conv(cube(same(3)), 32, b.window(true, halve, halve, top))
	bottom := b.conv(cube(same(3)), 32, b.window(false, halve, halve, middle))
	up := b.conv(square(same(3)), 32, b.window(false, double, double, bottom), middle)
	joined := b.Add("concat", &nn.Concat{}, b.window(false, double, double, up), top)
	b.Features = b.conv(square(same(3)), 24, joined)
	b.Classes = b.conv(square(same(3)), 3, b.Features)
	return b.Network
}

func denseDilated() *nn.Network {
	b := newBuilder(2)
	valid := func(taps, dilation int) nn.Sweep { return nn.Sweep{Taps: taps, Stride: 1, Dilation: dilation} }
	t := b.conv(square(valid(3, 2)), 64, b.conv(square(valid(3, 1)), 16, nn.Input))
	t = b.window(true, nn.Unit, nn.Pool{Sweep: valid(2, 2)}, t)
	t = b.conv(square(valid(4, 3)), 20, t)
	b.Features = b.conv(square(valid(5, 1)), 72, t)
	return b.Network
}

func stridedTransposed() *nn.Network {
	b := newBuilder(3)
	top := b.conv([3]nn.Sweep{same(1), same(3), same(5)}, 12, nn.Input)
	down := b.conv(cube(nn.Sweep{Taps: 3, Stride: 2, Dilation: 1, Before: 1, After: 1}), 17, top)
	conv, shuffle := nn.Transposed(b.weights(cube(nn.Sweep{Taps: 3, Stride: 2, Dilation: 1, Before: 1}), 17, 12))
	up := b.Add("shuffle", shuffle, b.Add("transposed", conv, down))
	sum := &nn.Pointwise{Scale: normal(b.random, 12, 1), Shift: normal(b.random, 12, 1), Slopes: make([]float32, 12)}
	b.Features = b.conv(cube(nn.Unit), 9, b.Add("sum", sum, up, top))
	return b.Network
}

func gated() *nn.Network {
	b := newBuilder(1)
	wide, tanh := b.conv(square(same(3)), 19, nn.Input), nn.NewCurve(math.Tanh)
	tanh.High = 0.9
	b.Features = b.Add("softmax", &nn.Softmax{}, b.Add("gated", tanh, wide, b.conv(cube(nn.Unit), 19, wide)))
	b.Classes = b.Add("log", &nn.Softmax{Log: true}, b.Add("curve", tanh, b.conv(cube(nn.Unit), 3, wide)))
	return b.Network
}

func narrowPadded() *nn.Network {
	b := newBuilder(1)
	t := b.Add("scale", &nn.Pointwise{Scale: []float32{2}, Shift: []float32{-1}}, nn.Input)
	t = b.window(false, nn.Pad{Before: 1, After: 1}, nn.Pad{Before: 2, After: 2, Extend: nn.Reflect}, t)
	t = b.conv(cube(nn.Sweep{Taps: 3, Stride: 1, Dilation: 1}), 5, t)
	t = b.window(true, nn.Pool{Sweep: same(3)}, nn.Pool{Sweep: same(3)}, t)
	t = b.conv(cube(same(3)), 5, t, t)
	t = b.window(false, same(3), nn.Pad{Before: -1, After: -1}, t)
	b.Features = b.Add("rectify", &nn.Pointwise{Scale: slices.Repeat([]float32{1}, 5), Shift: make([]float32, 5), Slopes: normal(b.random, 5, 0.3)}, t)
	return b.Network
}

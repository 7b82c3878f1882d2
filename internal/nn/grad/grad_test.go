package grad_test

import (
	"math"
	"slices"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/grad"
	"voxroom/internal/nn/nntest"
)

// smallNetwork has skips, dilation, an unpadded layer, pooling, resizing, and narrow and wide layers.
func smallNetwork() *nn.Network {
	net := &nn.Network{InputChannels: 2}
	conv := func(z, yx nn.Sweep, out int, slope float32, inputs ...nn.Tensor) nn.Tensor {
		op := &nn.Conv{In: net.Channels(inputs[0]), Out: out, Axes: [3]nn.Sweep{z, yx, yx}, Slopes: slices.Repeat([]float32{slope}, out)}
		op.Weights, op.Bias = nntest.Noise(uint64(len(net.Layers)), op.Taps()*op.In*out), nntest.Noise(9, out)
		for i := range op.Weights {
			op.Weights[i] /= float32(math.Sqrt(float64(op.Taps() * op.In)))
		}
		return net.Add("conv", op, inputs...)
	}
	window := func(r nn.Resampler, input nn.Tensor) nn.Tensor {
		return net.Add("window", &nn.Window{Axes: [3]nn.Resampler{r, r, r}}, input)
	}
	same := nn.Sweep{Taps: 3, Stride: 1, Dilation: 1, Before: 1, After: 1}
	top := conv(same, nn.Sweep{Taps: 3, Stride: 1, Dilation: 2}, 16, 0.2, nn.Input)
	low := conv(same, same, 20, 0, window(nn.Pool{Sweep: nn.Sweep{Taps: 2, Stride: 2, Dilation: 1}}, top))
	up := conv(nn.Unit, same, 16, 0.2, window(nn.Resize{Inputs: 1, Outputs: 2}, low), top)
	net.Features = conv(nn.Unit, nn.Unit, 3, 1, up)
	return net
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	c := nntest.Case{Network: smallNetwork(), Dims: [3]int{3, 7, 10}}
	parameters, input := grad.Parameters(c.Network), c.Input()
	tape, err := grad.NewTape(c.Network, c.Dims)
	if err != nil {
		t.Fatal(err)
	}
	defer tape.Close()
	loss := func() (sum float64) {
		outputs, err := nntest.Run(cpu.Plain(), c.Network, c.Dims, input, nn.TileBudget)
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range outputs[0] {
			sum += float64(v) * float64(v) / 2
		}
		return sum
	}
	var gradient []float32
	for range 2 { // the second must not see the first
		gradient, err = tape.Gradient(func(z int) []float32 { return input[z*len(input)/c.Dims[nn.Z]:] }, func(_ int, features, delta []float32) { copy(delta, features) })
		if err != nil {
			t.Fatal(err)
		}
	}

	first := 0
	for i, layer := range c.Network.Layers {
		conv, ok := layer.Op.(*nn.Conv)
		if !ok {
			continue
		}
		for _, n := range []int{len(conv.Weights), conv.Out} {
			var got, want []float32
			for p := first; p < first+n; p += n/12 + 1 {
				const h = 2e-3
				held := parameters[p]
				parameters[p] = held + h
				above := loss()
				parameters[p] = held - h
				got, want = append(got, gradient[p]), append(want, float32((above-loss())/(2*h)))
				parameters[p] = held
			}
			if e := nntest.Error(got, want); e > 0.01 {
				t.Errorf("layer %d: error %g\ngot  %v\nwant %v", i, e, got, want)
			}
			first += n
		}
	}
}

package grad_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/grad"
	"voxroom/internal/nn/nntest"
)

const batch = 3

var dims = [3]int{4, 13, 17}

// smallNetwork has a stride, dilation, unpadded layers, each size of Winograd tile, both poolings,
// resizing, a skip, narrow and wide layers, and two outputs.
func smallNetwork(dropout float32) *nn.Network {
	net := &nn.Network{InputChannels: 2}
	conv := func(z, yx nn.Sweep, out int, input nn.Tensor) nn.Tensor {
		op := &nn.Conv{In: net.Channels(input), Out: out, Axes: [3]nn.Sweep{z, yx, yx}, Bias: make([]float32, out)}
		op.Weights = nntest.Noise(uint64(len(net.Layers)), op.Taps()*op.In*out)
		for i := range op.Weights {
			op.Weights[i] /= float32(math.Sqrt(float64(op.Taps() * op.In)))
		}
		return net.Add("conv", op, input)
	}
	norm := func(inputs ...nn.Tensor) nn.Tensor {
		return net.Add("norm", grad.NewNorm(net.Channels(inputs[0]), 0.6), inputs...)
	}
	window := func(isMax bool, z, yx nn.Resampler, input nn.Tensor) nn.Tensor {
		return net.Add("window", &nn.Window{Max: isMax, Axes: [3]nn.Resampler{z, yx, yx}}, input)
	}
	padded := func(taps, dilation int) nn.Sweep {
		return nn.Sweep{Taps: taps, Stride: 1, Dilation: dilation, Before: taps / 2 * dilation, After: (taps - 1) / 2 * dilation}
	}
	halve, double := nn.Pool{Sweep: nn.Sweep{Taps: 2, Stride: 2, Dilation: 1}}, nn.Resize{Inputs: 1, Outputs: 2}
	top := norm(conv(padded(3, 1), nn.Sweep{Taps: 3, Stride: 2, Dilation: 1}, 16, nn.Input))
	low := norm(conv(padded(3, 1), padded(3, 2), 24, window(false, halve, halve, top)))
	low = norm(conv(nn.Unit, padded(5, 1), 20, window(true, nn.Pool{Sweep: nn.Unit}, nn.Pool{Sweep: padded(2, 1)}, low)))
	up := norm(conv(padded(3, 1), padded(4, 1), 16, window(false, double, double, low)), top)
	net.Features = net.Add("prelu", grad.NewPointwise(8, 0.6), conv(nn.Unit, padded(5, 1), 8, up))
	dropped := net.Add("dropout", &grad.Dropout{Rate: dropout}, net.Features)
	net.Classes = net.Add("bias", grad.NewPointwise(3, 1), conv(nn.Unit, nn.Unit, 3, dropped))
	return net
}

func input(sample int) []float32 { return nntest.Noise(uint64(100+sample), 2*dims[0]*dims[1]*dims[2]) }

// run returns a loss, which weighs each output by seeded noise, its gradient, and the first sample's logits.
func run(t *testing.T, net *nn.Network, tape *grad.Tape, share float32) (loss float64, gradient, logits []float32) {
	t.Helper()
	var losses [batch]float64
	gradient, err := tape.Gradient(grad.Step{
		Share: share,
		Fill:  func(i int, s *grad.Sample) { copy(s.Values[nn.Input], input(i)); s.Ring = i == 1 },
		Loss: func(i int, s *grad.Sample) {
			for _, output := range net.Outputs() {
				copy(s.Deltas[output], nntest.Noise(uint64(i)+uint64(output), len(s.Values[output])))
				for n, v := range s.Values[output] {
					losses[i] += float64(v) * float64(s.Deltas[output][n])
				}
			}
			if i == 0 {
				logits = slices.Clone(s.Values[net.Classes])
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return losses[0] + losses[1] + losses[2], slices.Clone(gradient), logits
}

func newTape(t *testing.T, net *nn.Network, threads int) *grad.Tape {
	t.Helper()
	tape, err := grad.NewTape(net, dims, batch, threads)
	if err != nil {
		t.Fatal(err)
	}
	return tape
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for _, share := range []float32{1, 0} {
		t.Run(fmt.Sprint("share=", share), func(t *testing.T) {
			net := smallNetwork(0.3)
			parameters, tape := grad.Parameters(net), newTape(t, net, 1)
			run(t, net, tape, 1) // sets the running averages
			_, gradient, _ := run(t, net, tape, share)
			first := 0
			for i, layer := range net.Layers {
				var parts [][]float32
				switch op := layer.Op.(type) {
				case *nn.Conv:
					parts = [][]float32{op.Weights}
				case *nn.Pointwise:
					parts = [][]float32{op.Scale, op.Shift, op.Slopes}
				case *grad.Norm:
					parts = [][]float32{op.Scale, op.Shift, op.Slopes}
				}
				for n, part := range parts {
					var got, want []float32
					for p := first; p < first+len(part); p += len(part)/7 + 1 {
						const h = 2e-3
						held := parameters[p]
						parameters[p] = held + h
						above, _, _ := run(t, net, tape, share)
						parameters[p] = held - h
						below, _, _ := run(t, net, tape, share)
						parameters[p] = held
						got, want = append(got, gradient[p]), append(want, float32((above-below)/(2*h)))
					}
					// A difference may straddle the kink of a rectifier or a maximum.
					if e := nntest.Error(got, want); len(part) > 0 && e > 0.03 {
						t.Errorf("layer %d, part %d: error %g\ngot  %v\nwant %v", i, n, e, got, want)
					}
					first += len(part)
				}
			}
			if first != len(parameters) {
				t.Errorf("checked %d of %d parameters", first, len(parameters))
			}
		})
	}
}

func TestThreadsChangeNoGradient(t *testing.T) {
	var gradients [][]float32
	for _, threads := range []int{1, 2, 7} {
		net := smallNetwork(0.5)
		_, gradient, _ := run(t, net, newTape(t, net, threads), 1)
		if gradients = append(gradients, gradient); !slices.Equal(gradient, gradients[0]) {
			t.Errorf("%d threads give another gradient than one", threads)
		}
	}
}

func TestDeployedNetworkIsTheFrozenOne(t *testing.T) {
	net := smallNetwork(0)
	tape := newTape(t, net, 1)
	run(t, net, tape, 0.7)
	_, _, want := run(t, net, tape, 0)
	deployed := grad.Deployed(net)
	for _, layer := range deployed.Layers {
		if _, ok := layer.Op.(*nn.Pointwise); ok {
			t.Errorf("%s is not folded", layer.Name)
		}
	}
	// Taken apart again, the deployed network is one that a tape runs.
	apart, renamed := &nn.Network{InputChannels: 2}, []nn.Tensor{nn.Input}
	for _, layer := range deployed.Layers {
		op, inputs := layer.Op, []nn.Tensor{}
		for _, input := range layer.Inputs {
			inputs = append(inputs, renamed[input])
		}
		if conv, ok := op.(*nn.Conv); ok {
			linear := *conv
			linear.Slopes, op = nil, &nn.Pointwise{Scale: grad.NewPointwise(conv.Out, 1).Scale, Shift: make([]float32, conv.Out), Slopes: conv.Slopes}
			inputs[0] = apart.Add("conv", &linear, inputs[0])
		}
		renamed = append(renamed, apart.Add(layer.Name, op, inputs...))
	}
	apart.Features, apart.Classes = renamed[deployed.Features], renamed[deployed.Classes]
	if _, _, got := run(t, apart, newTape(t, apart, 1), 0); nntest.Error(got, want) > 1e-4 {
		t.Errorf("error %g", nntest.Error(got, want))
	}
}

func TestEveryInstructionSetGivesTheSameGradients(t *testing.T) {
	plane := func(seed uint64, channels int) nn.Plane {
		p := nn.Plane{Channels: channels, Buffer: cpu.Buffer(nntest.Noise(seed, 13*11*channels))}
		p.Rect.Max.X, p.Rect.Max.Y = 13, 11
		return p
	}
	for taps := 3; taps <= 5; taps++ {
		sweep := nn.Sweep{Taps: taps, Stride: 1, Dilation: 1, Before: taps / 2, After: (taps - 1) / 2}
		conv := &nn.Conv{In: 20, Out: 48, Axes: [3]nn.Sweep{nn.Unit, sweep, sweep}}
		rectifier := &nn.Pointwise{Scale: nntest.Noise(1, 48), Shift: nntest.Noise(2, 48), Slopes: nntest.Noise(3, 48)}
		gradients := func(b *cpu.Backend) []float32 {
			weights, sums, delta := make([]float32, taps*taps*20*48), make([]float32, 3*48), plane(4, 48)
			b.Unrectify(sums, cpu.Values(delta), cpu.Values(plane(5, 48)), cpu.Values(plane(6, 48)), rectifier)
			b.AddWeightGradient(weights, conv, []nn.Plane{plane(7, 20)}, []nn.Plane{delta})
			return append(weights, sums...)
		}
		for _, b := range cpu.Variants(1) {
			if e := nntest.Error(gradients(b), gradients(cpu.Plain())); e > 1e-4 {
				t.Errorf("%s, %d taps: error %g", b.Instructions(), taps, e)
			}
		}
	}
}

func TestOptimisersFindTheFloorOfABowl(t *testing.T) {
	for name, c := range map[string]struct {
		optimiser *grad.Optimiser
		rate      float64
	}{"AdamW": {grad.NewAdamW(2, 0), 0.01}, "ADADELTA": {grad.NewAdaDelta(2, 0), 1}} {
		parameters := []float32{2, -1}
		for n := 1; n <= 2000; n++ {
			c.optimiser.Update(parameters, []float32{parameters[0] - 1, 20 * (parameters[1] - 0.5)}, c.rate*(1-float64(n)/2001))
		}
		if e := nntest.Error(parameters, []float32{1, 0.5}); e > 0.01 {
			t.Errorf("%s ends at %v", name, parameters)
		}
	}
}

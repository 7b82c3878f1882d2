package train

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"voxroom/internal/nn"
	"voxroom/internal/nn/grad"
)

// learner is a network in training. Its outputs are what the losses read: what a decoder restores
// from the features, the class logits, or both.
type learner struct {
	*nn.Network
	random *rand.Rand

	features, restored, logits nn.Tensor // the last two are nn.Input where there are none
	// An output lies over every stride-th voxel of a slice, from margin on.
	margin, stride int
}

func newLearner(channels int, seed uint64) *learner {
	return &learner{Network: &nn.Network{InputChannels: channels}, random: rand.New(rand.NewPCG(seed, 0)), stride: 1}
}

// linear adds a convolution with He's initial weights, times a gain.
func (l *learner) linear(z, yx nn.Sweep, out int, gain float64, input nn.Tensor) nn.Tensor {
	op := &nn.Conv{In: l.Channels(input), Out: out, Axes: [3]nn.Sweep{z, yx, yx}, Bias: make([]float32, out)}
	op.Weights = make([]float32, op.Taps()*op.In*out)
	for i := range op.Weights {
		op.Weights[i] = float32(gain * l.random.NormFloat64() * math.Sqrt(2/float64(op.Taps()*op.In)))
	}
	return l.Add("conv", op, input)
}

// initialSlope is that of each PReLU below zero.
const initialSlope = 0.1

// block adds a convolution, batch norm and PReLU. A second input is added before the PReLU.
func (l *learner) block(z, yx nn.Sweep, out int, inputs ...nn.Tensor) nn.Tensor {
	inputs[0] = l.linear(z, yx, out, 1, inputs[0])
	return l.Add("norm", grad.NewNorm(out, initialSlope), inputs...)
}

// head adds an affine map of each voxel's channels.
func (l *learner) head(out int, input nn.Tensor) nn.Tensor {
	return l.Add("bias", grad.NewPointwise(out, 1), l.linear(nn.Unit, nn.Unit, out, 0.3, input))
}

func (l *learner) inPlane(isMax bool, r nn.Resampler, input nn.Tensor) nn.Tensor {
	var still nn.Resampler = nn.Resize{Inputs: 1, Outputs: 1}
	if _, pooling := r.(nn.Pool); pooling {
		still = nn.Pool{Sweep: nn.Unit}
	}
	return l.Add("window", &nn.Window{Max: isMax, Axes: [3]nn.Resampler{still, r, r}}, input)
}

func padded(taps int) nn.Sweep {
	return nn.Sweep{Taps: taps, Stride: 1, Dilation: 1, Before: taps / 2, After: taps / 2}
}

func unpadded(taps, stride int) nn.Sweep { return nn.Sweep{Taps: taps, Stride: stride, Dilation: 1} }

const uNetFeatures = 16

// newUNet halves the plane between one width and the next, and never the slices: they may be thick.
// Each depth's features are added to those that come back up. A linear decoder turns the last into targets.
func newUNet(channels int, widths []int, targets, classes int, seed uint64) *learner {
	l, flat, three := newLearner(channels, seed), nn.Unit, padded(3)
	depths := []nn.Tensor{l.block(three, three, widths[0], nn.Input)}
	for depth, width := range widths[1:] {
		t := l.block(flat, three, width, l.inPlane(false, nn.Pool{Sweep: unpadded(2, 2)}, depths[depth]))
		if depth > 0 {
			t = l.block(three, three, width, t)
		}
		depths = append(depths, t)
	}
	t := l.block(three, three, widths[len(widths)-1], depths[len(widths)-1])
	for depth, width := range slices.Backward(widths[:len(widths)-1]) {
		if l.Channels(t) != width {
			t = l.block(flat, three, width, t) // a quarter of the work that it would be after doubling
		}
		t = l.inPlane(false, nn.Resize{Inputs: 1, Outputs: 2}, t)
		if depth == 1 {
			t = l.block(three, flat, width, t, depths[depth])
		} else {
			t = l.block(flat, three, width, t, depths[depth])
		}
	}
	t = l.block(flat, flat, 2*widths[0], l.block(flat, three, widths[0], t))
	l.features = l.linear(flat, flat, uNetFeatures, 0.5, t)
	l.restored = l.head(targets, l.features)
	l.Layer(l.restored).Op.(*nn.Pointwise).Shift = slices.Repeat([]float32{0.4}, targets) // about their mean
	if classes > 0 {
		l.logits = l.head(classes, t)
	}
	l.Features, l.Classes = l.restored, l.logits
	return l
}

// cnnField is the side of the patch that one output of the paper's CNN sees.
const cnnField = 117

// newCNN is Table 1 of Cheng et al., without padding, so that patches can share their work. Its last
// pooling takes every window and not every second, which gives four times the outputs for little more work.
func newCNN(channels, classes int, seed uint64) *learner {
	const width, features = 64, 200
	l, t := newLearner(channels, seed), nn.Input
	for _, strides := range [][2]int{{2, 2}, {1, 2}, {1, 1}} {
		t = l.block(nn.Unit, unpadded(3, 1), width, l.block(nn.Unit, unpadded(3, strides[0]), width, t))
		t = l.inPlane(true, nn.Pool{Sweep: unpadded(2, strides[1])}, t)
	}
	connected := l.linear(nn.Unit, nn.Sweep{Taps: 4, Stride: 1, Dilation: 2}, features, 0.5, t)
	l.features = l.Add("prelu", grad.NewPointwise(features, initialSlope), connected)
	l.logits = l.head(classes, l.Add("dropout", &grad.Dropout{Rate: 0.5}, l.features))
	l.Features, l.margin, l.stride = l.logits, cnnField/2, 8
	return l
}

// deployed returns the network that analysis runs: features and logits for every voxel.
func (l *learner) deployed() (*nn.Network, error) {
	net := &nn.Network{InputChannels: l.InputChannels, Layers: slices.Clone(l.Layers), Features: l.features, Classes: l.logits}
	if l.stride > 1 {
		densify(net)
	}
	if l.restored != nn.Input {
		// With the decoder D, features times √(DDᵀ) are as far apart as what is restored from them.
		decoder := grad.Deployed(l.Network)
		weights := decoder.Layer(decoder.Features).Op.(*nn.Conv)
		var gram, root mat.SymDense
		gram.SymOuterK(1, dense(weights.Weights, weights.Out))
		if err := root.PowPSD(&gram, 0.5); err != nil {
			return nil, errors.Join(errors.New("the decoder leaves a feature unused"), err)
		}
		last := *net.Layer(l.features).Op.(*nn.Conv)
		last.Weights = multiplied(last.Weights, &root)
		net.Layer(l.features).Op = &last
	}
	return grad.Deployed(net), nil
}

// densify turns the strides of a chain of unpadded layers into dilations of the layers after them.
// Each output is then what the patch around its voxel would give.
func densify(net *nn.Network) {
	step := 1
	spread := func(s nn.Sweep) nn.Sweep {
		dilated := nn.Sweep{Taps: s.Taps, Stride: 1, Dilation: s.Dilation * step}
		step *= s.Stride
		return dilated
	}
	for i, layer := range net.Layers {
		switch op := layer.Op.(type) {
		case *nn.Conv:
			conv, sweep := *op, spread(op.Axes[nn.X])
			conv.Axes[nn.Y], conv.Axes[nn.X] = sweep, sweep
			net.Layers[i].Op = &conv
		case *nn.Window:
			pool := nn.Pool{Sweep: spread(op.Axes[nn.X].(nn.Pool).Sweep)}
			net.Layers[i].Op = &nn.Window{Max: op.Max, Axes: [3]nn.Resampler{op.Axes[nn.Z], pool, pool}}
		}
	}
}

func dense(values []float32, columns int) *mat.Dense {
	m := mat.NewDense(len(values)/columns, columns, nil)
	m.Apply(func(i, j int, _ float64) float64 { return float64(values[i*columns+j]) }, m)
	return m
}

func multiplied(values []float32, by *mat.SymDense) (result []float32) {
	var product mat.Dense
	product.Mul(dense(values, by.SymmetricDim()), by)
	for _, v := range product.RawMatrix().Data {
		result = append(result, float32(v))
	}
	return result
}

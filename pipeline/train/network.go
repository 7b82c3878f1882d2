package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"voxroom/internal/nn"
)

const (
	featureCount = 16
	leak         = 0.1 // the slope of the rectifiers below zero
)

// autoencoder is a compact U-Net that ends in two linear layers: one to the features, and the
// decoder from those to the clean scene.
type autoencoder struct {
	*nn.Network
	random *rand.Rand
}

// newAutoencoder halves the plane three times, and never the slices: they may be thick. It sees four
// slices to either side.
func newAutoencoder() autoencoder {
	a := autoencoder{&nn.Network{InputChannels: 1}, rand.New(rand.NewPCG(1, 1))}
	halve := nn.Pool{Sweep: nn.Sweep{Taps: 2, Stride: 2, Dilation: 1}}
	double := nn.Resize{Inputs: 1, Outputs: 2}
	down := func(t nn.Tensor) nn.Tensor {
		return a.Add("halve", &nn.Window{Axes: [3]nn.Resampler{nn.Pool{Sweep: nn.Unit}, halve, halve}}, t)
	}
	up := func(t nn.Tensor) nn.Tensor {
		return a.Add("double", &nn.Window{Axes: [3]nn.Resampler{nn.Resize{Inputs: 1, Outputs: 1}, double, double}}, t)
	}

	full := a.conv(3, 3, 16, nn.Input)
	half := a.conv(1, 3, 32, down(full))
	quarter := a.conv(3, 3, 32, down(half))
	eighth := a.conv(3, 3, 32, a.conv(1, 3, 32, down(quarter)))
	quarter = a.conv(1, 3, 32, up(eighth), quarter)
	half = a.conv(3, 1, 32, up(quarter), half)
	full = a.conv(1, 3, 16, up(a.conv(1, 3, 16, half)), full)
	a.Features = a.linear(targetCount, a.linear(featureCount, a.conv(1, 1, 32, a.conv(1, 3, 16, full))))
	return a
}

// conv adds a padded, rectified convolution of depth × side × side taps, with He's initial weights.
// A second input is added before the rectifier.
func (a autoencoder) conv(depth, side, out int, inputs ...nn.Tensor) nn.Tensor {
	padded := func(taps int) nn.Sweep {
		return nn.Sweep{Taps: taps, Stride: 1, Dilation: 1, Before: taps / 2, After: taps / 2}
	}
	op := &nn.Conv{
		In: a.Channels(inputs[0]), Out: out, Axes: [3]nn.Sweep{padded(depth), padded(side), padded(side)},
		Bias: make([]float32, out), Slopes: slices.Repeat([]float32{leak}, out),
	}
	op.Weights = make([]float32, op.Taps()*op.In*out)
	deviation := math.Sqrt(2 / float64(op.Taps()*op.In*len(inputs)))
	for i := range op.Weights {
		op.Weights[i] = float32(a.random.NormFloat64() * deviation)
	}
	if inputs[0] == nn.Input {
		// The input lies about 0 to 1, so each unit gets to bend at a tone of its own.
		for i, w := range op.Weights {
			op.Bias[i%out] -= w * (float32(i%out) + 0.5) / float32(out)
		}
	}
	return a.Add("conv", op, inputs...)
}

func (a autoencoder) linear(out int, input nn.Tensor) nn.Tensor {
	t := a.conv(1, 1, out, input)
	op := a.Layer(t).Op.(*nn.Conv)
	op.Slopes = nil
	for i := range op.Weights {
		op.Weights[i] /= 2
	}
	return t
}

// encoder returns the network without its decoder D. The features are multiplied by √(DDᵀ), so that
// the distance between two voxels' features is that between their reconstructions.
func (a autoencoder) encoder() (*nn.Network, error) {
	decoder, last := a.Layer(a.Features).Op.(*nn.Conv), *a.Layer(a.Features - 1).Op.(*nn.Conv)
	var gram, root mat.SymDense
	gram.SymOuterK(1, dense(decoder.Weights, targetCount))
	if err := root.PowPSD(&gram, 0.5); err != nil {
		return nil, errors.Join(errors.New("the decoder leaves a feature unused"), err)
	}
	last.Weights, last.Bias = multiplied(last.Weights, &root), multiplied(last.Bias, &root)

	encoder := &nn.Network{InputChannels: 1, Layers: slices.Clone(a.Layers[:len(a.Layers)-1]), Features: a.Features - 1}
	encoder.Layer(encoder.Features).Op = &last
	return encoder, nil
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

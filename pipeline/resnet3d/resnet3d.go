// Package resnet3d inflates the first eight convolutions of a trained ResNet-50 into a 3D network
// with 256 features for each voxel, after "Deep Interactive Volume Exploration Through Pre-Trained
// 3D CNN and Active Learning", §3.2.1.
package resnet3d

import (
	_ "embed" // for ModelFile
	"io"
	"math"

	"voxroom/internal/nn"
)

// ModelFile is the TOML of a model whose network lies beside it as resnet3d.onnx.
//
//go:embed resnet3d.toml
var ModelFile []byte

// ImageNet's colour statistics, by which the network's training images were standardised.
var (
	colourMeans      = [3]float32{0.485, 0.456, 0.406}
	colourDeviations = [3]float32{0.229, 0.224, 0.225}
)

// layer is a 2D convolution and the batch norm after it, as timm and torchvision name them.
type layer struct {
	conv, norm    string
	out, in, taps int
}

var layers = [...]layer{
	{"conv1", "bn1", 64, 3, 7},
	{"layer1.0.downsample.0", "layer1.0.downsample.1", 256, 64, 1},
	{"layer1.0.conv1", "layer1.0.bn1", 64, 64, 1},
	{"layer1.0.conv2", "layer1.0.bn2", 64, 64, 3},
	{"layer1.0.conv3", "layer1.0.bn3", 256, 64, 1},
	{"layer1.1.conv1", "layer1.1.bn1", 64, 256, 1},
	{"layer1.1.conv2", "layer1.1.bn2", 64, 64, 3},
	{"layer1.1.conv3", "layer1.1.bn3", 256, 64, 1},
}

var normParts = [...]string{".weight", ".bias", ".running_mean", ".running_var"}

// Build returns the network for the ResNet-50 in a safetensors file, of which it reads no more than
// it needs. The input is grey from 0 to 1. There is no stride and no pooling.
func Build(safetensors io.Reader) (*nn.Network, error) {
	shapes := map[string][]int{}
	for _, l := range layers {
		shapes[l.conv+".weight"] = []int{l.out, l.in, l.taps, l.taps}
		for _, part := range normParts {
			shapes[l.norm+part] = []int{l.out}
		}
	}
	tensors, err := readTensors(safetensors, shapes)
	if err != nil {
		return nil, err
	}
	var convs [len(layers)]*nn.Conv
	for i, l := range layers {
		convs[i] = l.inflated(tensors)
	}
	convs[0], convs[1].Slopes = forGrey(convs[0]), nil

	net := &nn.Network{InputChannels: 1}
	add := func(i int, inputs ...nn.Tensor) nn.Tensor { return net.Add(layers[i].conv, convs[i], inputs...) }
	stem := add(0, nn.Input)
	first := add(4, add(3, add(2, stem)), add(1, stem))
	net.Features = add(7, add(6, add(5, first)), first)
	return net, nil
}

// inflated returns the layer with its batch norm folded in and a ReLU. Each copy of the kernel along
// z has 1/taps of its weight, so that batch norm meets values of the size that it was trained on.
func (l layer) inflated(tensors map[string][]float32) *nn.Conv {
	const epsilon = 1e-5
	same := nn.Sweep{Taps: l.taps, Stride: 1, Dilation: 1, Before: l.taps / 2, After: l.taps / 2}
	conv := &nn.Conv{In: l.in, Out: l.out, Axes: [3]nn.Sweep{same, same, same}, Bias: make([]float32, l.out), Slopes: make([]float32, l.out)}
	conv.Weights = make([]float32, conv.Taps()*l.in*l.out)
	flat, area := tensors[l.conv+".weight"], l.taps*l.taps
	for out := range l.out {
		var norm [len(normParts)]float32
		for i, part := range normParts {
			norm[i] = tensors[l.norm+part][out]
		}
		scale := norm[0] / float32(math.Sqrt(float64(norm[3])+epsilon))
		conv.Bias[out] = norm[1] - norm[2]*scale
		for tap := range conv.Taps() {
			for in := range l.in {
				conv.Weights[(tap*l.in+in)*l.out+out] = flat[(out*l.in+in)*area+tap%area] * scale / float32(l.taps)
			}
		}
	}
	return conv
}

// forGrey returns the convolution that sees one channel as the standardised colours of that grey.
// Its padding is thus black.
func forGrey(colour *nn.Conv) *nn.Conv {
	grey := *colour
	grey.In, grey.Weights = 1, make([]float32, colour.Taps()*colour.Out)
	for i, w := range colour.Weights {
		tap, in, out := i/(colour.In*colour.Out), i/colour.Out%colour.In, i%colour.Out
		grey.Weights[tap*grey.Out+out] += w / colourDeviations[in]
		grey.Bias[out] -= w * colourMeans[in] / colourDeviations[in]
	}
	return &grey
}

package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"voxroom/internal/nn"
)

func identity(channels int) *nn.Pointwise {
	return &nn.Pointwise{Scale: slices.Repeat([]float32{1}, channels), Shift: make([]float32, channels)}
}

func passThrough(n *node) (nn.Tensor, error) { return n.tensor(0) }

// batchNorm is scale·(x − mean)/√(variance + ε) + bias, with the statistics fixed by training.
func batchNorm(n *node) (nn.Tensor, error) {
	input, err := n.tensor(0)
	if err != nil {
		return 0, err
	}
	if n.attribute("training_mode").GetI() != 0 {
		return 0, errors.New("is in training mode, which depends on the whole image; export the network in evaluation mode")
	}
	op := identity(n.net.Channels(input))
	var parts [4][]float32
	for i := range parts {
		c, err := n.constant(i + 1)
		if err != nil {
			return 0, err
		}
		if parts[i] = c.values; len(c.values) != len(op.Scale) {
			return 0, fmt.Errorf("has %d values for %d channels", len(c.values), len(op.Scale))
		}
	}
	scale, bias, mean, variance := parts[0], parts[1], parts[2], parts[3]
	for c := range op.Scale {
		op.Scale[c] = scale[c] / float32(math.Sqrt(float64(variance[c]+n.number("epsilon", 1e-5))))
		op.Shift[c] = bias[c] - mean[c]*op.Scale[c]
	}
	return n.add(op, input), nil
}

func rectifier(n *node) (nn.Tensor, error) {
	input, err := n.tensor(0)
	if err != nil {
		return 0, err
	}
	channels := n.net.Channels(input)
	op := identity(channels)
	switch n.GetOpType() {
	case "Relu":
		op.Slopes = make([]float32, channels)
	case "LeakyRelu":
		op.Slopes = slices.Repeat([]float32{n.number("alpha", 0.01)}, channels)
	default:
		op.Slopes, err = n.perChannel(1, channels)
	}
	return n.add(op, input), err
}

// arithmetic rewrites the sum or difference of two images, or of an image and a constant, and an
// image multiplied or divided by a constant.
func arithmetic(n *node) (nn.Tensor, error) {
	image, other := 0, 1
	if n.isConstant(0) {
		image, other = 1, 0
	}
	input, err := n.tensor(image)
	if err != nil {
		return 0, err
	}
	if !n.isConstant(other) {
		return sum(n, input)
	}
	op := identity(n.net.Channels(input))
	values, err := n.perChannel(other, len(op.Scale))
	if err != nil {
		return 0, err
	}
	for c, v := range values {
		switch kind := n.GetOpType(); {
		case kind == "Add":
			op.Shift[c] = v
		case kind == "Mul":
			op.Scale[c] = v
		case kind == "Sub" && image == 0:
			op.Shift[c] = -v
		case kind == "Sub":
			op.Scale[c], op.Shift[c] = -1, v
		case image == 0 && v != 0:
			op.Scale[c] = 1 / v
		default:
			return 0, errors.New("divides by an image or by zero")
		}
	}
	return n.add(op, input), nil
}

func sum(n *node, first nn.Tensor) (nn.Tensor, error) {
	second, err := n.tensor(1)
	if err != nil {
		return 0, err
	}
	op := identity(n.net.Channels(first))
	if channels := n.net.Channels(second); channels != len(op.Scale) {
		return 0, fmt.Errorf("joins %d channels with %d", len(op.Scale), channels)
	}
	switch n.GetOpType() {
	case "Add":
	case "Sub":
		op.Scale = slices.Repeat([]float32{-1}, len(op.Scale))
	default:
		return 0, errors.New("is supported only with a constant")
	}
	return n.add(op, second, first), nil
}

func concat(n *node) (nn.Tensor, error) {
	if axis := int(n.attribute("axis").GetI()); axis != 1 && axis != -1-n.rank {
		return 0, fmt.Errorf("joins along axis %d; only channels can be joined", axis)
	}
	inputs := make([]nn.Tensor, max(len(n.GetInput()), 1))
	for i := range inputs {
		var err error
		if inputs[i], err = n.tensor(i); err != nil {
			return 0, err
		}
	}
	output := n.add(&nn.Concat{}, inputs...)
	if n.net.Channels(output) > maxChannels {
		return 0, fmt.Errorf("is beyond the limit of %d channels", maxChannels)
	}
	return output, nil
}

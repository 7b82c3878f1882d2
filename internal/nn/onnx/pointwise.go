package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"voxroom/internal/nn"
	"voxroom/internal/nn/onnx/onnxpb"
)

func identity(channels int) *nn.Pointwise {
	return &nn.Pointwise{Scale: slices.Repeat([]float32{1}, channels), Shift: make([]float32, channels)}
}

func passThrough(n *node) (nn.Tensor, error) {
	if to := n.attribute("to"); to != nil && to.GetI() != int64(onnxpb.ElementType_FLOAT) {
		return 0, errors.New("changes an image's type; export the network in float32")
	}
	return n.tensor(0)
}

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

// arithmetic rewrites Add, Sub, Mul and Div, of an image and a constant or of two images.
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
		return combine(n, input)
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

// combine rewrites arithmetic on two images. One with a single channel counts for every channel.
func combine(n *node, first nn.Tensor) (nn.Tensor, error) {
	second, err := n.tensor(1)
	if err != nil {
		return 0, err
	}
	channels := max(n.net.Channels(first), n.net.Channels(second))
	for _, t := range []*nn.Tensor{&first, &second} {
		if have := n.net.Channels(*t); have == 1 && channels > 1 {
			*t = n.pick(*t, channels, func(int) int { return 0 })
		} else if have != channels {
			return 0, fmt.Errorf("joins %d channels with %d", channels, have)
		}
	}
	op := identity(channels)
	switch n.GetOpType() {
	case "Add":
	case "Sub":
		op.Scale = slices.Repeat([]float32{-1}, channels)
	case "Mul":
		return n.product(first, second), nil
	default:
		return 0, errors.New("divides by an image")
	}
	return n.add(op, second, first), nil
}

// product gates the curve that made one of the images, as in x·sigmoid(x), or else a straight one.
func (n *node) product(a, b nn.Tensor) nn.Tensor {
	for _, pair := range [][2]nn.Tensor{{a, b}, {b, a}} {
		if pair[0] == nn.Input {
			continue
		}
		layer := n.net.Layer(pair[0])
		if curve, ok := layer.Op.(*nn.Curve); ok && len(layer.Inputs) == 1 {
			return n.add(curve, layer.Inputs[0], pair[1])
		}
	}
	return n.add(nn.NewCurve(straight), a, b)
}

func negate(n *node) (nn.Tensor, error) {
	input, err := n.tensor(0)
	if err != nil {
		return 0, err
	}
	op := identity(n.net.Channels(input))
	op.Scale = slices.Repeat([]float32{-1}, len(op.Scale))
	return n.add(op, input), nil
}

package onnx

import (
	"errors"
	"fmt"

	"voxroom/internal/nn"
)

// convolution rewrites Conv and ConvTranspose. Groups become a block-diagonal kernel.
func convolution(n *node) (nn.Tensor, error) {
	input, err := n.tensor(0)
	if err != nil {
		return 0, err
	}
	weights, err := n.constant(1)
	if err != nil {
		return 0, err
	}
	transposed := n.GetOpType() == "ConvTranspose"
	conv, err := n.kernel(weights, n.net.Channels(input), transposed)
	if err != nil {
		return 0, err
	}
	bias, err := n.constant(2)
	if err != nil {
		return 0, err
	}
	if bias.values != nil && len(bias.values) != conv.Out {
		return 0, fmt.Errorf("%d biases for %d channels", len(bias.values), conv.Out)
	}
	conv.Bias = make([]float32, conv.Out)
	copy(conv.Bias, bias.values)
	if !transposed {
		return n.add(conv, input), nil
	}

	extra, err := n.spatial("output_padding", 1, 0)
	if err != nil {
		return 0, err
	}
	if n.attribute("output_shape") != nil {
		return 0, errors.New("output_shape fixes the image's size; give pads instead")
	}
	size := conv.In * conv.Out
	for axis := range conv.Axes {
		sweep := &conv.Axes[axis]
		sweep.After -= extra[0][axis]
		if size *= sweep.Span() + sweep.Stride; size > maxWeights {
			return 0, fmt.Errorf("needs more than the limit of %d weights", maxWeights)
		}
	}
	conv, shuffle := nn.Transposed(conv)
	return n.add(shuffle, n.add(conv, input)), nil
}

// kernel reorders weights from [out][in/groups][taps], or if transposed [in][out/groups][taps].
func (n *node) kernel(weights constant, channels int, transposed bool) (*nn.Conv, error) {
	groups := int(min(max(n.attribute("group").GetI(), 1), maxChannels))
	if len(weights.dims) != n.rank+2 || len(weights.values) == 0 || weights.dims[0]%groups != 0 {
		return nil, fmt.Errorf("weights of shape %v do not suit %d spatial axes and %d groups", weights.dims, n.rank, groups)
	}
	outer, inner := weights.dims[0], weights.dims[1]
	conv := &nn.Conv{In: inner * groups, Out: outer}
	if transposed {
		conv.In, conv.Out = conv.Out, conv.In
	}
	if conv.In != channels {
		return nil, fmt.Errorf("expects %d channels but gets %d", conv.In, channels)
	}
	if conv.Out > maxChannels || len(weights.values)*groups > maxWeights {
		return nil, fmt.Errorf("is beyond the limits of %d channels and %d weights", maxChannels, maxWeights)
	}
	taps := [3]int{1, 1, 1}
	copy(taps[3-n.rank:], weights.dims[2:])
	var err error
	if conv.Axes, err = n.sweeps(taps); err != nil {
		return nil, err
	}
	count := conv.Taps()
	conv.Weights = make([]float32, count*conv.In*conv.Out)
	for i, w := range weights.values {
		out := i / count / inner
		in := out/(outer/groups)*inner + i/count%inner
		if transposed {
			in, out = out, in
		}
		conv.Weights[(i%count*conv.In+in)*conv.Out+out] = w
	}
	return conv, nil
}

// sweeps reads the strides, dilations and padding of a convolution or pooling.
func (n *node) sweeps(taps [3]int) (sweeps [3]nn.Sweep, err error) {
	strides, errStrides := n.spatial("strides", 1, 1)
	dilations, errDilations := n.spatial("dilations", 1, 1)
	pads, errPads := n.spatial("pads", 2, 0)
	if err := errors.Join(errStrides, errDilations, errPads); err != nil {
		return sweeps, err
	}
	for axis := range sweeps {
		s := nn.Sweep{Taps: taps[axis], Stride: strides[0][axis], Dilation: dilations[0][axis], Before: pads[0][axis], After: pads[1][axis]}
		switch mode := n.text("auto_pad", "NOTSET"); mode {
		case "NOTSET", "VALID", "":
		case "SAME_UPPER", "SAME_LOWER":
			// The standard's amount depends on the size; this is it for multiples of the stride.
			total := max(s.Span()-s.Stride, 0)
			s.Before, s.After, s.Whole = total/2, total-total/2, true
			if mode == "SAME_LOWER" {
				s.Before, s.After = s.After, s.Before
			}
		default:
			return sweeps, fmt.Errorf("auto_pad %q is not supported", mode)
		}
		sweeps[axis] = s
	}
	return sweeps, nil
}

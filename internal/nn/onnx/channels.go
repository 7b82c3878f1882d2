package onnx

import (
	"errors"
	"fmt"
	"slices"

	"voxroom/internal/nn"
)

// mixer returns a convolution of single voxels, with all weights zero.
func mixer(in, out int) *nn.Conv {
	return &nn.Conv{In: in, Out: out, Axes: [3]nn.Sweep{nn.Unit, nn.Unit, nn.Unit}, Weights: make([]float32, in*out), Bias: make([]float32, out)}
}

// pick returns an image of count channels, each a copy of the input's that source names.
func (n *node) pick(input nn.Tensor, count int, source func(channel int) int) nn.Tensor {
	conv := mixer(n.net.Channels(input), count)
	for out := range count {
		conv.Weights[source(out)*count+out] = 1
	}
	return n.add(conv, input)
}

func (n *node) alongChannels() error {
	if axis := int(n.attribute("axis").GetI()); axis != 1 && axis != -1-n.rank {
		return fmt.Errorf("is supported only along the channels, not along axis %d", axis)
	}
	return nil
}

func concat(n *node) (nn.Tensor, error) {
	if err := n.alongChannels(); err != nil {
		return 0, err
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

// split notes its further outputs itself.
func split(n *node) (nn.Tensor, error) {
	input, errInput := n.tensor(0)
	given, errGiven := n.constant(1)
	if err := errors.Join(errInput, errGiven, n.alongChannels()); err != nil {
		return 0, err
	}
	counts, names, channels, first := n.list("split", given), n.GetOutput(), n.net.Channels(input), 0
	for i, name := range names {
		count := min((channels+len(names)-1)/len(names), channels-first)
		if i < len(counts) {
			count = counts[i]
		}
		if count < 1 || count > channels-first {
			return 0, fmt.Errorf("cannot cut %d channels into %d parts of sizes %v", channels, len(names), counts)
		}
		n.tensors[name] = n.pick(input, count, func(c int) int { return first + c })
		first += count
	}
	return n.tensors[names[0]], nil
}

// repeat rewrites Tile and Expand along the channels, as give a grey image to a network for colours.
func repeat(n *node) (nn.Tensor, error) {
	input, errInput := n.tensor(0)
	given, errGiven := n.constant(1)
	if err := errors.Join(errInput, errGiven); err != nil {
		return 0, err
	}
	dims, err := n.dims(input)
	if err != nil {
		return 0, err
	}
	wanted := given.ints()
	if n.GetOpType() == "Expand" {
		wanted, err = constant{dims: dims}.broadcast(wanted)
	} else if len(wanted) == len(dims) {
		for axis := range wanted {
			wanted[axis] *= dims[axis]
		}
	}
	if err != nil || len(wanted) != len(dims) || !slices.Equal(wanted[2:], dims[2:]) || wanted[1] < 1 || wanted[1] > maxChannels {
		return 0, fmt.Errorf("may repeat only the channels, up to %d of them", maxChannels)
	}
	if wanted[1] == dims[1] {
		return input, nil
	}
	return n.pick(input, wanted[1], func(c int) int { return c % dims[1] }), nil
}

func depthToSpace(n *node) (nn.Tensor, error) {
	input, err := n.tensor(0)
	if err != nil {
		return 0, err
	}
	side, channels := int(min(n.attribute("blocksize").GetI(), maxReach)), n.net.Channels(input)
	if n.rank != 2 || side < 1 || channels%(side*side) != 0 {
		return 0, fmt.Errorf("cannot spread %d channels over 2D blocks of side %d", channels, side)
	}
	if each := channels / (side * side); n.text("mode", "DCR") == "CRD" {
		input = n.pick(input, channels, func(c int) int { return c%each*side*side + c/each })
	}
	return n.add(&nn.Shuffle{Factors: [3]int{1, side, side}}, input), nil
}

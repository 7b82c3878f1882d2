package onnx

import (
	"fmt"
	"slices"

	"voxroom/internal/nn"
	"voxroom/internal/nn/onnx/onnxpb"
)

// Limits far above real networks, which keep a damaged file from exhausting memory.
const (
	maxChannels = 1 << 13
	maxReach    = 1 << 10 // of a kernel, stride, dilation, pad or scale along one axis
	maxWeights  = 1 << 28 // of one layer
	maxFolded   = 1 << 24 // values of a constant that the graph computes
	maxSide     = 1 << 20
)

// node is one operator of the graph, with what is known of the nodes before it.
type node struct {
	*onnxpb.Node
	*reader
	*sizing
}

func (n *node) label() string {
	if n.GetName() != "" {
		return fmt.Sprintf("%s %q", n.GetOpType(), n.GetName())
	}
	return fmt.Sprintf("%s %q", n.GetOpType(), n.GetOutput()[0])
}

func (n *node) add(op nn.Op, inputs ...nn.Tensor) nn.Tensor {
	return n.net.Add(n.label(), op, inputs...)
}

// inputName returns "" for an optional input that is left out.
func (n *node) inputName(i int) string {
	if i < len(n.GetInput()) {
		return n.GetInput()[i]
	}
	return ""
}

func (n *node) isConstant(i int) bool {
	return n.constants[n.inputName(i)] != nil || n.foldable[n.inputName(i)] != nil
}

func (n *node) tensor(i int) (nn.Tensor, error) {
	if _, ok := n.turned[n.inputName(i)]; ok {
		return 0, fmt.Errorf("input %d (%q) is transposed, which only a softmax can take", i, n.inputName(i))
	}
	tensor, ok := n.tensors[n.inputName(i)]
	if !ok {
		return 0, fmt.Errorf("input %d (%q) is not an image computed from the network's input", i, n.inputName(i))
	}
	return tensor, nil
}

// constant returns an input's values; they are empty if the input is left out.
func (n *node) constant(i int) (constant, error) {
	name := n.inputName(i)
	if name == "" {
		return constant{}, nil
	}
	if !n.isConstant(i) {
		return constant{}, fmt.Errorf("input %d (%q) must be a constant", i, name)
	}
	if n.constants[name] != nil {
		c, err := decode(n.constants[name], n.files)
		if err != nil {
			return c, fmt.Errorf("constant %q: %w", name, err)
		}
		return c, nil
	}
	if _, ok := n.folded[name]; !ok {
		source := &node{n.foldable[name], n.reader, n.sizing}
		c, err := source.fold()
		if err != nil {
			return c, fmt.Errorf("%s: %w", source.label(), err)
		}
		n.folded[name] = c
	}
	return n.folded[name], nil
}

// perChannel returns a constant that broadcasts to one value for each channel.
func (n *node) perChannel(i, channels int) ([]float32, error) {
	c, err := n.constant(i)
	if err != nil {
		return nil, err
	}
	if len(c.values) == 1 {
		return slices.Repeat(c.values, channels), nil
	}
	if axis := len(c.dims) - n.rank - 1; len(c.values) != channels || axis < 0 || c.dims[axis] != channels {
		return nil, fmt.Errorf("constant %q of shape %v is not one value for each of %d channels", n.inputName(i), c.dims, channels)
	}
	return c.values, nil
}

// attribute returns nil, whose getters give zeros, if the node lacks it.
func (n *node) attribute(name string) *onnxpb.Attribute {
	for _, a := range n.GetAttribute() {
		if a.GetName() == name {
			return a
		}
	}
	return nil
}

func (n *node) text(name, fallback string) string {
	if a := n.attribute(name); a != nil {
		return string(a.GetS())
	}
	return fallback
}

func (n *node) number(name string, fallback float32) float32 {
	if a := n.attribute(name); a != nil {
		return a.GetF()
	}
	return fallback
}

// spatial returns an attribute that has, in each of its groups, a number for each spatial axis.
// A 2D network's z gets the lowest allowed value, which is also the default.
func (n *node) spatial(name string, groups, lowest int) ([][3]int, error) {
	values := n.attribute(name).GetInts()
	if len(values) != 0 && len(values) != groups*n.rank {
		return nil, fmt.Errorf("%s has %d values for %d axes", name, len(values), n.rank)
	}
	result := slices.Repeat([][3]int{{lowest, lowest, lowest}}, groups)
	for i, v := range values {
		if v < int64(lowest) || v > maxReach {
			return nil, fmt.Errorf("%s %v is outside %d to %d", name, values, lowest, maxReach)
		}
		result[i/n.rank][3-n.rank+i%n.rank] = int(v)
	}
	return result, nil
}

// literal returns the value of a Constant node.
func (n *node) literal() *onnxpb.Tensor {
	floats, ints := &onnxpb.Tensor{DataType: onnxpb.ElementType_FLOAT}, &onnxpb.Tensor{DataType: onnxpb.ElementType_INT64}
	for _, a := range n.GetAttribute() {
		switch a.GetName() {
		case "value_float":
			floats.FloatData = []float32{a.GetF()}
			return floats
		case "value_floats":
			floats.FloatData, floats.Dims = a.GetFloats(), []int64{int64(len(a.GetFloats()))}
			return floats
		case "value_int":
			ints.Int64Data = []int64{a.GetI()}
			return ints
		case "value_ints":
			ints.Int64Data, ints.Dims = a.GetInts(), []int64{int64(len(a.GetInts()))}
			return ints
		}
	}
	return n.attribute("value").GetT()
}

package nn

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
)

// Tensor names the network's input, or the output of a layer.
type Tensor int

// Input is the tensor that a network is given. Tensor i+1 is the output of layer i.
const Input Tensor = 0

// Network is a list of layers, each reading only earlier tensors.
type Network struct {
	InputChannels int
	Layers        []Layer
	Features      Tensor
	// Classes holds class logits. It is Input if the network has none.
	Classes Tensor
}

// Layer is an op and what it reads.
type Layer struct {
	Name     string // for messages
	Op       Op
	Inputs   []Tensor
	Channels int
}

// Add appends a layer and returns its output.
func (n *Network) Add(name string, op Op, inputs ...Tensor) Tensor {
	channels := n.Channels(inputs[0])
	switch op := op.(type) {
	case *Conv:
		channels = op.Out
	case *Shuffle:
		channels /= op.Factors[Z] * op.Factors[Y] * op.Factors[X]
	case *Concat:
		for _, t := range inputs[1:] {
			channels += n.Channels(t)
		}
	}
	n.Layers = append(n.Layers, Layer{Name: name, Op: op, Inputs: inputs, Channels: channels})
	return Tensor(len(n.Layers))
}

// Layer returns the layer that computes t, which must not be the input.
func (n *Network) Layer(t Tensor) *Layer { return &n.Layers[t-1] }

// Channels returns the number of channels in t.
func (n *Network) Channels(t Tensor) int {
	if t == Input {
		return n.InputChannels
	}
	return n.Layer(t).Channels
}

// Outputs returns the features, and the classes if there are any.
func (n *Network) Outputs() []Tensor {
	if n.Classes == Input {
		return []Tensor{n.Features}
	}
	return []Tensor{n.Features, n.Classes}
}

// Flat reports whether each slice's outputs depend on that slice alone.
func (n *Network) Flat() bool {
	return !slices.ContainsFunc(n.Layers, func(layer Layer) bool {
		const depth = 4
		z := layer.Along(0, Z)
		return z.Size(depth) != depth || !slices.Equal(z.Reads(nil, 1, depth), []Tap{{1, 1}})
	})
}

// Stride returns how many voxels of the input lie, along an axis, between two of a tensor's.
func (n *Network) Stride(t Tensor, axis int) float64 {
	stride := 1.0
	for ; t != Input; t = n.Layer(t).Inputs[0] {
		inputs, outputs := n.Layer(t).Along(0, axis).Step()
		stride *= float64(inputs) / float64(outputs)
	}
	return stride
}

// Validate reports a network that does not give one feature vector for each voxel.
func (n *Network) Validate() error {
	if n.Features == Input {
		return errors.New("nn: the network has no layers")
	}
	for axis, name := range "DHW" {
		strides := []*big.Rat{big.NewRat(1, 1)}
		for _, layer := range n.Layers {
			var stride *big.Rat
			for slot, input := range layer.Inputs {
				inputs, outputs := layer.Along(slot, axis).Step()
				s := new(big.Rat).Mul(strides[input], big.NewRat(int64(inputs), int64(outputs)))
				if slot > 0 && s.Cmp(stride) != 0 {
					return fmt.Errorf("nn: %s joins tensors of different resolution along %c", layer.Name, name)
				}
				stride = s
			}
			strides = append(strides, stride)
		}
		for _, output := range n.Outputs() {
			if strides[output].Cmp(strides[Input]) != 0 {
				return fmt.Errorf("nn: the output of %s has a stride of %s along %c, but every voxel needs its own: turn strides into dilations, or upsample",
					n.Layer(output).Name, strides[output].RatString(), name)
			}
		}
	}
	return nil
}

// Along returns how the layer reads one of its inputs along an axis.
func (l *Layer) Along(slot, axis int) Resampler {
	if slot == 0 {
		switch op := l.Op.(type) {
		case *Conv:
			return op.Axes[axis]
		case *Window:
			return op.Axes[axis]
		case *Shuffle:
			return spread{op.Factors[axis], op.Crop[axis], op.Trim[axis]}
		}
	}
	return Unit
}

// Sizes returns every tensor's size along an axis for an input of the given size. It reports false
// if a tensor would be empty, or two that are joined would differ.
func (n *Network) Sizes(axis, input int) ([]int, bool) {
	sizes := append(make([]int, 0, len(n.Layers)+1), input)
	for i := range n.Layers {
		layer := &n.Layers[i]
		along := fit(layer.Along(0, axis), input)
		if along == nil {
			return nil, false
		}
		size := along.Size(sizes[layer.Inputs[0]])
		if size < 1 {
			return nil, false
		}
		for _, other := range layer.Inputs[1:] {
			if sizes[other] != size {
				return nil, false
			}
		}
		sizes = append(sizes, size)
	}
	return sizes, true
}

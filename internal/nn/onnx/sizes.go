package onnx

import (
	"errors"
	"fmt"
	"slices"

	"voxroom/internal/nn"
)

// typicalSize stands in for a free axis while the graph is read. Every likely stride divides it.
const typicalSize = 256 * 3 * 5

// sizing is what has been worked out for one size of the network's input.
type sizing struct {
	input  [3]int
	folded map[string]constant
	sizes  map[nn.Tensor][3]int
	asked  bool // whether any size has been needed
}

func newSizing(input [3]int) *sizing {
	return &sizing{input: input, folded: map[string]constant{}, sizes: map[nn.Tensor][3]int{}}
}

// windowRule gives the axes of a node's window over its first input, at the node's sizing.
type windowRule func(n *node, input nn.Tensor) ([3]nn.Resampler, error)

// size returns the size of an image at the node's sizing.
func (n *node) size(t nn.Tensor) (size [3]int, err error) {
	n.asked = true
	if t == nn.Input {
		return n.sizing.input, nil
	}
	if size, ok := n.sizes[t]; ok {
		return size, nil
	}
	layer := n.net.Layer(t)
	if size, err = n.size(layer.Inputs[0]); err != nil {
		return size, err
	}
	axes := [3]nn.Resampler{layer.Along(0, nn.Z), layer.Along(0, nn.Y), layer.Along(0, nn.X)}
	if refit := n.refits[t]; refit != nil {
		if axes, err = refit(n.sizing); err != nil {
			return size, err
		}
	}
	for axis, r := range axes {
		if size[axis] = r.Size(size[axis]); size[axis] < 1 || size[axis] > maxSide {
			return size, fmt.Errorf("%s gives no image for an input of size %v", layer.Name, n.sizing.input[3-n.rank:])
		}
	}
	n.sizes[t] = size
	return size, nil
}

// dims returns the shape of an image, in a batch of one.
func (n *node) dims(t nn.Tensor) ([]int, error) {
	size, err := n.size(t)
	return append([]int{1, n.net.Channels(t)}, size[3-n.rank:]...), err
}

// shape is the operator Shape.
func (n *node) shape() (constant, error) {
	var of constant
	input, err := n.tensor(0)
	if n.isConstant(0) {
		of, err = n.constant(0)
	} else if err == nil {
		of.dims, err = n.dims(input)
	}
	if err != nil {
		return of, err
	}
	ends := [2]int{0, len(of.dims)}
	for i, name := range []string{"start", "end"} {
		if a := n.attribute(name); a != nil {
			if ends[i] = int(a.GetI()); ends[i] < 0 {
				ends[i] += len(of.dims)
			}
			ends[i] = min(max(ends[i], 0), len(of.dims))
		}
	}
	return tabulate([]int{max(ends[1]-ends[0], 0)}, true, func(at []int) float32 { return float32(of.dims[ends[0]+at[0]]) })
}

// window adds a window by its rule. Along a free axis, a rule that needs sizes is applied anew for
// each volume. Along a declared one, it keeps the factor and the amounts of the declared size.
func (n *node) window(input nn.Tensor, rule windowRule) (nn.Tensor, error) {
	refit := func(s *sizing) ([3]nn.Resampler, error) { return rule(&node{n.Node, n.reader, s}, input) }
	axes, err := refit(n.sizing)
	if err != nil || !n.asked {
		return n.add(&nn.Window{Axes: axes}, input), err
	}
	for axis, r := range axes {
		if !n.free[axis] {
			continue
		}
		at := func(size int) nn.Resampler {
			whole := n.typical
			whole[axis] = size
			if axes, err := refit(newSizing(whole)); err == nil {
				return axes[axis]
			}
			return nil
		}
		if larger := at(2 * typicalSize); larger == nil || step(larger) != step(r) {
			return 0, errors.New("has fixed sizes, but the input declares none; resize by a scale factor, or to another image's size")
		}
		axes[axis] = nn.Fitted{Resampler: r, At: at}
	}
	output := n.add(&nn.Window{Axes: axes}, input)
	if slices.Contains(n.free[:], true) {
		n.refits[output] = refit
	}
	return output, nil
}

func step(r nn.Resampler) float64 {
	inputs, outputs := r.Step()
	return float64(inputs) / float64(outputs)
}

// Package grad differentiates a network's loss by its weights, on the engine's own kernels.
//
// It takes networks of convolutions with stride 1 and of windows that sum. Slopes are not learnt,
// and must not be negative.
package grad

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
)

// Parameters gathers the weights and biases of a network's convolutions into one vector, which the
// layers then share. Gradients have the same layout.
func Parameters(net *nn.Network) []float32 {
	var all []float32
	for _, conv := range convolutions(net) {
		all = append(append(all, conv.Weights...), conv.Bias...)
	}
	rest := all
	for _, conv := range convolutions(net) {
		conv.Weights, conv.Bias, rest = split(rest, conv)
	}
	return all
}

func convolutions(net *nn.Network) (convs []*nn.Conv) {
	for _, layer := range net.Layers {
		if conv, ok := layer.Op.(*nn.Conv); ok {
			convs = append(convs, conv)
		}
	}
	return convs
}

func split(vector []float32, conv *nn.Conv) (weights, bias, rest []float32) {
	n := len(conv.Weights)
	return vector[:n], vector[n : n+conv.Out], vector[n+conv.Out:]
}

// Loss is given slice z of the network's features, and fills delta with the loss's derivative by each.
type Loss func(z int, features, delta []float32)

// Tape computes gradients for volumes of one size, on one thread.
type Tape struct {
	net      *nn.Network
	backend  *cpu.Backend
	engine   *nn.Engine
	plan     *nn.Plan
	deltas   [][]nn.Plane // the loss's derivative by each tensor
	started  []bool       // whether a tensor's delta holds anything yet
	scratch  []float32
	gradient []float32
	parts    map[*nn.Conv][]float32 // where each convolution's part of the gradient starts
}

// NewTape prepares for volumes of dims (z, y, x).
func NewTape(net *nn.Network, dims [3]int) (*Tape, error) {
	size := 0
	for _, layer := range net.Layers {
		conv, isConv := layer.Op.(*nn.Conv)
		window, isWindow := layer.Op.(*nn.Window)
		switch {
		case isConv && !slices.ContainsFunc(conv.Axes[:], func(s nn.Sweep) bool { return s.Stride != 1 }):
			size += len(conv.Weights) + conv.Out
		case !isWindow || window.Max:
			return nil, fmt.Errorf("grad: cannot differentiate %s", layer.Name)
		}
	}
	t := &Tape{net: net, backend: cpu.New(1), gradient: make([]float32, size), parts: map[*nn.Conv][]float32{}}
	rest := t.gradient
	for _, conv := range convolutions(net) {
		t.parts[conv] = rest
		_, _, rest = split(rest, conv)
	}
	var err error
	if t.plan, err = nn.NewPlan(net, dims, nn.TileBudget); err != nil {
		return nil, err
	}
	t.engine, err = nn.NewEngine(net, t.backend)
	return t, err
}

// Close frees the tape's memory.
func (t *Tape) Close() { t.engine.Close() }

// Gradient returns the gradient at the network's present weights. It lasts until the next call.
func (t *Tape) Gradient(source nn.Source, loss Loss) ([]float32, error) {
	if err := t.engine.Reload(); err != nil {
		return nil, err
	}
	clear(t.gradient)
	return t.gradient, t.engine.Trace(t.plan, source, func(tensors [][]nn.Plane) error {
		t.reset(tensors)
		for z, plane := range tensors[t.net.Features] {
			if plane.Buffer != nil {
				loss(z, cpu.Values(plane), cpu.Values(t.deltas[t.net.Features][z]))
			}
		}
		for i, layer := range slices.Backward(t.net.Layers) {
			var err error
			switch op := layer.Op.(type) {
			case *nn.Conv:
				err = t.conv(op, layer.Inputs, tensors[layer.Inputs[0]], tensors[i+1], t.deltas[i+1])
			case *nn.Window:
				err = t.window(op, layer.Inputs[0], t.deltas[i+1])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// reset gives each plane that exists a delta of its shape.
func (t *Tape) reset(tensors [][]nn.Plane) {
	t.started = make([]bool, len(tensors))
	for _, planes := range tensors[len(t.deltas):] {
		deltas := slices.Clone(planes)
		for z, plane := range planes {
			if plane.Buffer != nil {
				deltas[z].Buffer = cpu.NewBuffer(plane.Pixels() * plane.Channels)
			}
		}
		t.deltas = append(t.deltas, deltas)
	}
}

// contribute adds to each plane of a tensor's delta what fill writes for it.
func (t *Tape) contribute(tensor nn.Tensor, fill func(dst nn.Plane, z int) error) error {
	if tensor == nn.Input {
		return nil
	}
	defer func() { t.started[tensor] = true }()
	for z, delta := range t.deltas[tensor] {
		if delta.Buffer == nil {
			continue
		}
		dst, sum := delta, cpu.Values(delta)
		if t.started[tensor] {
			t.scratch = slices.Grow(t.scratch[:0], len(sum))[:len(sum)]
			dst.Buffer = cpu.Buffer(t.scratch)
		}
		if err := fill(dst, z); err != nil {
			return err
		}
		if t.started[tensor] {
			blas32.Implementation().Saxpy(len(sum), 1, t.scratch, 1, sum, 1)
		}
	}
	return nil
}

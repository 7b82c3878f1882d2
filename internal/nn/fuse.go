package nn

import "slices"

// Fused returns an equal network in which each [Pointwise] is folded into the layer before it where
// it can be, and which has no layer that the outputs do not need. Batch norm, skip connections and
// activations then cost no pass over memory. The receiver is not changed.
func (n *Network) Fused() *Network {
	work := *n
	work.Layers = slices.Clone(n.Layers)
	readers := work.readers()
	for i := range work.Layers {
		layer := &work.Layers[i]
		op, ok := layer.Op.(*Pointwise)
		if !ok {
			continue
		}
		for slot, t := range layer.Inputs {
			// A plain sum may be taken in either order.
			if t == Input || readers[t] != 1 || (slot > 0 && !allOnes(op.Scale)) {
				continue
			}
			residual := slices.Delete(slices.Clone(layer.Inputs), slot, slot+1)
			if fused, ok := fold(*work.Layer(t), op, residual); ok {
				*layer = fused
				break
			}
		}
	}
	return work.rebuilt(func(net *Network, layer Layer) Tensor { return net.Add(layer.Name, layer.Op, layer.Inputs...) })
}

// fold returns a layer that computes op of layer's output, plus a residual if one is given.
func fold(layer Layer, op *Pointwise, residual []Tensor) (Layer, bool) {
	if len(layer.Inputs) > 1 && (len(residual) > 0 || !allOnes(op.Scale)) {
		return layer, false
	}
	switch before := layer.Op.(type) {
	case *Conv:
		if before.Slopes != nil {
			return layer, false
		}
		conv := *before
		conv.Weights, conv.Bias, conv.Slopes = op.scaled(before.Weights), op.applied(before.Bias), op.Slopes
		layer.Op = &conv
	case *Pointwise:
		if before.Slopes != nil {
			return layer, false
		}
		layer.Op = &Pointwise{Scale: op.scaled(before.Scale), Shift: op.applied(before.Shift), Slopes: op.Slopes}
	default:
		return layer, false
	}
	layer.Inputs = slices.Concat(layer.Inputs, residual)
	return layer, true
}

// scaled multiplies values, in which the channel is fastest, by Scale.
func (p *Pointwise) scaled(values []float32) []float32 {
	result := make([]float32, len(values))
	for i, v := range values {
		result[i] = v * p.Scale[i%len(p.Scale)]
	}
	return result
}

func (p *Pointwise) applied(values []float32) []float32 {
	result := p.scaled(values)
	for c, shift := range p.Shift {
		result[c] += shift
	}
	return result
}

func allOnes(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return v != 1 })
}

// readers counts each tensor's uses on the way to the outputs.
func (n *Network) readers() []int {
	readers := make([]int, len(n.Layers)+1)
	for _, t := range n.Outputs() {
		readers[t]++
	}
	for i, layer := range slices.Backward(n.Layers) {
		if readers[i+1] > 0 {
			for _, t := range layer.Inputs {
				readers[t]++
			}
		}
	}
	return readers
}

// rebuilt passes each layer that the outputs need to add, with its inputs renamed for a new network.
func (n *Network) rebuilt(add func(net *Network, layer Layer) Tensor) *Network {
	kept := &Network{InputChannels: n.InputChannels}
	readers, renamed := n.readers(), make([]Tensor, len(n.Layers)+1)
	for i, layer := range n.Layers {
		if readers[i+1] == 0 {
			continue
		}
		inputs := make([]Tensor, len(layer.Inputs))
		for slot, t := range layer.Inputs {
			inputs[slot] = renamed[t]
		}
		layer.Inputs = inputs
		renamed[i+1] = add(kept, layer)
	}
	kept.Features, kept.Classes = renamed[n.Features], renamed[n.Classes]
	return kept
}

package nn

import "slices"

// MergedShortcuts returns an equal network in which a 1×1 convolution whose residual is another, as
// where a ResNet widens, is one convolution over both inputs. The wide residual is then never stored.
func (n *Network) MergedShortcuts() *Network {
	work := *n
	work.Layers = slices.Clone(n.Layers)
	readers, merged := n.readers(), map[Op]bool{}
	for i, layer := range n.Layers {
		main := oneByOne(layer)
		if main == nil || len(layer.Inputs) < 2 || layer.Inputs[1] == Input || readers[layer.Inputs[1]] > 1 {
			continue
		}
		other := *n.Layer(layer.Inputs[1])
		shortcut := oneByOne(other)
		if shortcut == nil || len(other.Inputs) > 1 || shortcut.Slopes != nil || main.In+shortcut.In > main.Out {
			continue
		}
		both := *main
		both.In, both.Weights, both.Bias = main.In+shortcut.In, slices.Concat(main.Weights, shortcut.Weights), slices.Clone(main.Bias)
		for out, bias := range shortcut.Bias {
			both.Bias[out] += bias
		}
		work.Layers[i].Op, work.Layers[i].Inputs, merged[&both] = &both, []Tensor{layer.Inputs[0], other.Inputs[0]}, true
	}
	return work.rebuilt(func(net *Network, layer Layer) Tensor {
		if merged[layer.Op] {
			layer.Inputs = []Tensor{net.Add(layer.Name, &Concat{}, layer.Inputs...)}
		}
		return net.Add(layer.Name, layer.Op, layer.Inputs...)
	})
}

// oneByOne returns a layer's convolution if each voxel reads only itself, and else nil.
func oneByOne(layer Layer) *Conv {
	if conv, ok := layer.Op.(*Conv); ok && conv.Axes == [3]Sweep{Unit, Unit, Unit} {
		return conv
	}
	return nil
}

package nn

import "slices"

// Separated returns an equal network in which a kernel that is constant along an axis, as inflating
// a 2D network makes it, is a box sum along that axis and then a convolution along the others.
func (n *Network) Separated() *Network {
	return n.rebuilt(func(net *Network, layer Layer) Tensor {
		conv, ok := layer.Op.(*Conv)
		for axis := 0; ok && axis < len(conv.Axes); axis++ {
			if flat := flattened(conv, axis); flat != nil {
				box := &Window{Axes: [3]Resampler{Unit, Unit, Unit}}
				box.Axes[axis] = conv.Axes[axis]
				layer.Op, layer.Inputs[0], conv = flat, net.Add(layer.Name, box, layer.Inputs[0]), flat
			}
		}
		return net.Add(layer.Name, layer.Op, layer.Inputs...)
	})
}

// flattened returns the convolution with one tap along the axis, or nil unless it has several that
// are all the same.
func flattened(c *Conv, axis int) *Conv {
	taps, run := c.Axes[axis].Taps, c.In*c.Out
	if taps == 1 {
		return nil
	}
	for _, faster := range c.Axes[axis+1:] {
		run *= faster.Taps
	}
	flat := *c
	flat.Axes[axis], flat.Weights = Unit, nil
	for group := range slices.Chunk(c.Weights, taps*run) {
		if !slices.Equal(group[run:], group[:len(group)-run]) {
			return nil
		}
		flat.Weights = append(flat.Weights, group[:run]...)
	}
	return &flat
}

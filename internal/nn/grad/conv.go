package grad

import "voxroom/internal/nn"

// joined returns a convolution and its planes as they are, unless the sample is a ring. Then the
// planes from the other end take the place of the padding along z.
func (s *Sample) joined(op *nn.Conv, planes []nn.Plane) (*nn.Conv, []nn.Plane) {
	if !s.Ring {
		return op, planes
	}
	inner, z, n := *op, op.Axes[nn.Z], len(planes)
	inner.Axes[nn.Z].Before, inner.Axes[nn.Z].After = 0, 0
	all := make([]nn.Plane, z.Before+n+z.After)
	for i := range all {
		all[i] = planes[((i-z.Before)%n+n)%n]
	}
	return &inner, all
}

// convolving returns a filler that convolves the planes. A worker prepares the weights once.
func (w *worker) convolving(op *nn.Conv, src []nn.Plane) filler {
	return func(dst nn.Plane, z int) (err error) {
		if w.kernel == nil {
			if w.kernel, err = w.backend.Conv(op); err != nil {
				return err
			}
		}
		return w.kernel.Run(dst, op.Axes[nn.Z].Planes(src, z), nn.Plane{})
	}
}

func (t *Tape) conv(layer int, op *nn.Conv) {
	input := t.net.Layers[layer].Inputs[0]
	t.compute(layer, func(w *worker, s *Sample) filler { return w.convolving(s.joined(op, t.planes(s.Values, input))) })
}

func (t *Tape) convBack(layer int, op *nn.Conv) {
	input, output := t.net.Layers[layer].Inputs[0], nn.Tensor(layer+1)
	t.each(func(w *worker, _ int, s *Sample) error {
		inner, src := s.joined(op, t.planes(s.Values, input))
		w.backend.AddWeightGradient(s.gradient[t.starts[layer]:], inner, src, t.planes(s.Deltas, output))
		return nil
	})
	back := adjoint(op)
	t.contribute(input, func(w *worker, s *Sample) filler { return w.convolving(s.joined(back, t.planes(s.Deltas, output))) })
}

// adjoint returns the convolution with the mirrored kernel, from outputs to inputs.
func adjoint(op *nn.Conv) *nn.Conv {
	back := &nn.Conv{In: op.Out, Out: op.In, Axes: op.Axes, Weights: make([]float32, len(op.Weights)), Bias: make([]float32, op.In)}
	for axis, s := range op.Axes {
		back.Axes[axis].Before, back.Axes[axis].After = s.Span()-1-s.Before, s.Span()-1-s.After
	}
	size := op.In * op.Out
	for tap := range op.Taps() {
		from, to := op.Weights[tap*size:], back.Weights[(op.Taps()-1-tap)*size:]
		for in := range op.In {
			for out, weight := range from[in*op.Out:][:op.Out] {
				to[out*op.In+in] = weight
			}
		}
	}
	return back
}

package grad

import (
	"image"
	"math"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
)

// taps returns the planes that a sweep reads for output z.
func taps(planes []nn.Plane, s nn.Sweep, z int) []nn.Plane {
	src := make([]nn.Plane, s.Taps)
	for tap := range src {
		src[tap] = nn.Plane{Rect: planes[0].Rect, Channels: planes[0].Channels}
		if at := s.Input(z, tap); at >= 0 && at < len(planes) {
			src[tap] = planes[at]
		}
	}
	return src
}

func (t *Tape) conv(op *nn.Conv, inputs []nn.Tensor, in, out, deltas []nn.Plane) error {
	weights, bias, _ := split(t.parts[op], op)
	for z, delta := range deltas {
		if delta.Buffer != nil {
			throughActivation(cpu.Values(delta), cpu.Values(out[z]), op.Slopes, bias)
			t.backend.AddWeightGradient(weights, op, taps(in, op.Axes[nn.Z], z), delta)
		}
	}
	if len(inputs) > 1 {
		err := t.contribute(inputs[1], func(dst nn.Plane, z int) error {
			if deltas[z].Buffer == nil || dst.Rect != deltas[z].Rect {
				clear(cpu.Values(dst))
			}
			if deltas[z].Buffer == nil {
				return nil
			}
			return t.backend.Place(dst, deltas[z], nn.Placement{Channels: op.Out, Step: image.Pt(1, 1)})
		})
		if err != nil {
			return err
		}
	}
	back := adjoint(op)
	kernel, err := t.backend.Conv(back)
	if err != nil {
		return err
	}
	defer kernel.Free()
	return t.contribute(inputs[0], func(dst nn.Plane, z int) error {
		return kernel.Run(dst, taps(deltas, back.Axes[nn.Z], z), nn.Plane{})
	})
}

// throughActivation turns the derivative by an output into that by the sum before its activation,
// and adds up the bias's gradient.
func throughActivation(delta, output, slopes, bias []float32) {
	// Looking the factor up by the sign bit spares a branch that cannot be predicted.
	factors := make([][2]float32, len(bias))
	for c := range factors {
		factors[c] = [2]float32{1, 1}
		if slopes != nil {
			factors[c][1] = slopes[c]
		}
	}
	for p := 0; p < len(delta); p += len(bias) {
		d, y := delta[p:][:len(bias)], output[p:][:len(bias)]
		for c := range bias {
			d[c] *= factors[c][(math.Float32bits(y[c])-1)>>31] // less one, zero counts as negative
			bias[c] += d[c]
		}
	}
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
			for out := range op.Out {
				to[out*op.In+in] = from[in*op.Out+out]
			}
		}
	}
	return back
}

func (t *Tape) window(op *nn.Window, input nn.Tensor, deltas []nn.Plane) error {
	size := t.plan.Size(input)
	in, out := t.deltas[input][0].Rect, deltas[0].Rect
	depth := transposed(op.Axes[nn.Z], size[nn.Z], 0, len(deltas))
	rows := transposed(op.Axes[nn.Y], size[nn.Y], out.Min.Y, out.Max.Y)[in.Min.Y:in.Max.Y]
	columns := transposed(op.Axes[nn.X], size[nn.X], out.Min.X, out.Max.X)[in.Min.X:in.Max.X]
	return t.contribute(input, func(dst nn.Plane, z int) error {
		back := nn.WindowTaps{Y: rows, X: columns}
		var src []nn.Plane
		for _, tap := range depth[z] {
			if delta := deltas[tap.At]; delta.Buffer != nil {
				src, back.Z = append(src, delta), append(back.Z, tap.Weight)
			}
		}
		return t.backend.Window(dst, src, &back)
	})
}

// transposed lists, for each input of an axis, the outputs in [first, end) that read it.
func transposed(r nn.Resampler, inputs, first, end int) [][]nn.Tap {
	readers := make([][]nn.Tap, inputs)
	for o := first; o < end; o++ {
		for _, tap := range r.Reads(nil, o, inputs) {
			readers[tap.At] = append(readers[tap.At], nn.Tap{At: int32(o), Weight: tap.Weight})
		}
	}
	return readers
}

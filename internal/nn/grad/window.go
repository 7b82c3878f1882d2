package grad

import (
	"math"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
)

// taps holds, for each axis, what each of its outputs reads.
type taps [3][][]nn.Tap

func (t *Tape) reads(layer int, op *nn.Window) (reads taps) {
	for axis, r := range op.Axes {
		for o := range t.dims[layer+1][axis] {
			reads[axis] = append(reads[axis], r.Reads(nil, o, t.dims[t.net.Layers[layer].Inputs[0]][axis]))
		}
	}
	return reads
}

// transposed lists, for each of the inputs, the outputs that read it.
func (reads taps) transposed(inputs [3]int) (readers taps) {
	for axis, outputs := range reads {
		readers[axis] = make([][]nn.Tap, inputs[axis])
		for o, taps := range outputs {
			for _, tap := range taps {
				readers[axis][tap.At] = append(readers[axis][tap.At], nn.Tap{At: int32(o), Weight: tap.Weight})
			}
		}
	}
	return readers
}

func (w *worker) windowing(reads taps, isMax bool, planes []nn.Plane) filler {
	return func(dst nn.Plane, z int) error {
		window := nn.WindowTaps{Max: isMax, Y: reads[nn.Y], X: reads[nn.X]}
		var src []nn.Plane
		for _, tap := range reads[nn.Z][z] {
			src, window.Z = append(src, planes[tap.At]), append(window.Z, tap.Weight)
		}
		return w.backend.Window(dst, src, &window)
	}
}

func (t *Tape) window(layer int, op *nn.Window) {
	input, reads := t.net.Layers[layer].Inputs[0], t.reads(layer, op)
	t.compute(layer, func(w *worker, s *Sample) filler { return w.windowing(reads, op.Max, t.planes(s.Values, input)) })
}

func (t *Tape) windowBack(layer int, op *nn.Window) {
	input, output := t.net.Layers[layer].Inputs[0], nn.Tensor(layer+1)
	readers := t.reads(layer, op).transposed(t.dims[input])
	t.contribute(input, func(w *worker, s *Sample) filler {
		deltas := t.planes(s.Deltas, output)
		if !op.Max {
			return w.windowing(readers, false, deltas)
		}
		in, out := t.planes(s.Values, input), t.planes(s.Values, output)
		return func(dst nn.Plane, z int) error {
			clear(cpu.Values(dst))
			for _, tap := range readers[nn.Z][z] {
				claimMaxima(dst, in[z], out[tap.At], deltas[tap.At], readers)
			}
			return nil
		}
	})
}

// claimMaxima moves each delta to the first input that equals its maximum.
func claimMaxima(dst, in, out, deltas nn.Plane, readers taps) {
	n, sums, inputs, maxima, unclaimed := in.Channels, cpu.Values(dst), cpu.Values(in), cpu.Values(out), cpu.Values(deltas)
	for y, rows := range readers[nn.Y] {
		for _, row := range rows {
			for x, columns := range readers[nn.X] {
				for _, column := range columns {
					from, to := (int(row.At)*out.Rect.Dx()+int(column.At))*n, (y*in.Rect.Dx()+x)*n
					sum, maximum, delta := sums[to:][:n], maxima[from:][:n], unclaimed[from:][:n]
					for c, v := range inputs[to:][:n] {
						// On bits, the compiler needs no branch, which could not be predicted.
						share := math.Float32bits(delta[c])
						if math.Float32bits(v) != math.Float32bits(maximum[c]) {
							share = 0
						}
						sum[c] += math.Float32frombits(share)
						delta[c] -= math.Float32frombits(share)
					}
				}
			}
		}
	}
}

package cpu

import "voxroom/internal/nn"

// direct is a convolution as one matrix product for each row of output.
type direct struct {
	*Backend
	op      *nn.Conv
	weights *matrix
	offsets []int32
}

func (*direct) Free() {}

func (d *direct) Run(dst nn.Plane, src []nn.Plane, residual nn.Plane) error {
	op, width := d.op, dst.Rect.Dx()
	across := op.Axes[nn.X]
	left, length := across.Input(dst.Rect.Min.X, 0), (width-1)*across.Stride+across.Span()
	d.offsets = d.offsets[:0]
	for tap := range op.Taps() {
		first := (tap/across.Taps*length + tap%across.Taps*across.Dilation) * op.In
		for in := range op.In {
			d.offsets = append(d.offsets, int32(first+in))
		}
	}
	out, extra := Values(dst), Values(residual)
	d.each(dst.Rect.Dy(), func(w *worker, row int) {
		x, y := dst.Rect.Min.X, dst.Rect.Min.Y+row
		lines := rows{d.lines(w, src, y, left, length), across.Stride * op.In}
		d.weights.multiply(w, rows{out[offset(dst, x, y):], op.Out}, lines, d.offsets, rows{from(extra, offset(residual, x, y)), op.Out}, width)
	})
	return nil
}

// lines returns the input rows that output row y reads, one after another and padded with zeros.
func (d *direct) lines(w *worker, src []nn.Plane, y, left, length int) []float32 {
	down, channels := d.op.Axes[nn.Y], d.op.In
	lines := w.input.get(len(src) * down.Taps * length * channels)
	for i := range len(src) * down.Taps {
		plane, row := src[i/down.Taps], down.Input(y, i%down.Taps)
		line := lines[i*length*channels:][:length*channels]
		first, end := max(left, plane.Rect.Min.X), min(left+length, plane.Rect.Max.X)
		if plane.Buffer == nil || row < plane.Rect.Min.Y || row >= plane.Rect.Max.Y || first >= end {
			clear(line)
			continue
		}
		inside := Values(plane)[offset(plane, first, row):offset(plane, end, row)]
		if len(inside) == len(lines) {
			return inside
		}
		before := (first - left) * channels
		clear(line[:before])
		clear(line[before+copy(line[before:], inside):])
	}
	return lines
}

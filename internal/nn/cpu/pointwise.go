package cpu

import (
	"math"
	"unsafe"

	"voxroom/internal/nn"
)

// rowKernel is an op that treats each pixel alone. Of second it gets nil, or at least a row.
type rowKernel struct {
	*Backend
	row func(dst, src, second []float32, channels int)
}

func (rowKernel) Free() {}

func (k rowKernel) Run(dst nn.Plane, src []nn.Plane, second nn.Plane) error {
	out, in, extra := Values(dst), Values(src[0]), Values(second)
	k.each(dst.Rect.Dy(), func(_ *worker, row int) {
		x, y := dst.Rect.Min.X, dst.Rect.Min.Y+row
		k.row(out[offset(dst, x, y):offset(dst, x, y+1)], in[offset(src[0], x, y):], from(extra, offset(second, x, y)), dst.Channels)
	})
	return nil
}

// Pointwise implements [nn.Backend].
func (b *Backend) Pointwise(op *nn.Pointwise) (nn.Kernel, error) {
	return rowKernel{b, func(dst, src, residual []float32, channels int) {
		b.isa.fitting(channels).pointwise(dst, src, op.Scale, op.Shift, op.Slopes, residual, len(dst)/channels, channels)
	}}, nil
}

// Curve implements [nn.Backend].
func (b *Backend) Curve(op *nn.Curve) (nn.Kernel, error) {
	table := unsafe.Slice(&op.Terms[0][0], unsafe.Sizeof(*op)/4)
	return rowKernel{b, func(dst, src, gate []float32, _ int) { b.isa.fitting(len(dst)).curve(dst, src, gate, table) }}, nil
}

// Softmax implements [nn.Backend].
func (b *Backend) Softmax(op *nn.Softmax) (nn.Kernel, error) {
	return rowKernel{b, func(dst, src, _ []float32, channels int) {
		copy(dst, src)
		for at := 0; at < len(dst); at += channels {
			if highest, sum := nn.Probabilities(dst[at : at+channels]); op.Log {
				logSum := float32(math.Log(float64(sum)))
				for c := at; c < at+channels; c++ {
					dst[c] = src[c] - highest - logSum
				}
			}
		}
	}}, nil
}

// Place implements [nn.Backend].
func (b *Backend) Place(dst, src nn.Plane, p nn.Placement) error {
	out, in := Values(dst), Values(src)
	b.each(src.Rect.Dy(), func(_ *worker, row int) {
		y := (src.Rect.Min.Y+row)*p.Step.Y + p.Offset.Y
		if y < dst.Rect.Min.Y || y >= dst.Rect.Max.Y {
			return
		}
		x := src.Rect.Min.X*p.Step.X + p.Offset.X
		to, from := offset(dst, x, y)+p.To, row*src.Rect.Dx()*src.Channels+p.From
		for range src.Rect.Dx() {
			if x >= dst.Rect.Min.X && x < dst.Rect.Max.X {
				copy(out[to:to+p.Channels], in[from:])
			}
			x, to, from = x+p.Step.X, to+p.Step.X*dst.Channels, from+src.Channels
		}
	})
	return nil
}

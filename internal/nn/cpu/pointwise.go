package cpu

import "voxroom/internal/nn"

// Pointwise implements [nn.Backend].
func (b *Backend) Pointwise(op *nn.Pointwise) (nn.Kernel, error) { return pointwise{b, op}, nil }

type pointwise struct {
	*Backend
	op *nn.Pointwise
}

func (pointwise) Free() {}

func (p pointwise) Run(dst nn.Plane, src []nn.Plane, residual nn.Plane) error {
	kernel := p.isa.fitting(dst.Channels).pointwise
	out, in, extra := Values(dst), Values(src[0]), Values(residual)
	p.each(dst.Rect.Dy(), func(_ *worker, row int) {
		x, y := dst.Rect.Min.X, dst.Rect.Min.Y+row
		kernel(out[offset(dst, x, y):], in[offset(src[0], x, y):], p.op.Scale, p.op.Shift, p.op.Slopes,
			from(extra, offset(residual, x, y)), dst.Rect.Dx(), dst.Channels)
	})
	return nil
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

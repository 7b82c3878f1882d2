package cpu

import (
	"slices"

	"voxroom/internal/nn"
)

// Conv implements [nn.Backend].
func (b *Backend) Conv(op *nn.Conv) (nn.Kernel, error) {
	if small := newWinograd(b, op, smallTile); small != nil {
		return tiled{small, newWinograd(b, op, largeTile)}, nil
	}
	return &direct{Backend: b, op: op, weights: b.isa.pack(op.Weights, op.Out, op.Bias, op.Slopes)}, nil
}

// tiled is a convolution by Winograd's transform, in the size of tile that suits each plane.
type tiled struct{ small, large *winograd }

func (tiled) Free() {}

// Joins implements [nn.Joiner].
func (k tiled) Joins(channels []int) bool {
	return k.small.isa.fitting(slices.Min(channels)).winogradIn != nil
}

func (k tiled) Run(dst nn.Plane, src []nn.Plane, residual nn.Plane) error {
	k.choose(dst).run(dst, src, residual)
	return nil
}

// choose takes large tiles where they save a tenth of the products, and are enough to repay their
// larger weights.
func (k tiled) choose(dst nn.Plane) *winograd {
	const enough = 96
	if large := k.large.tiles(dst); large >= enough && 10*large*largeTile*largeTile < 9*k.small.tiles(dst)*smallTile*smallTile {
		return k.large
	}
	return k.small
}

// tiles counts those that cover a plane.
func (w *winograd) tiles(dst nn.Plane) int {
	along := func(size, dilation int) int {
		block := w.outputs * dilation
		return size/block*dilation + min(size%block, dilation)
	}
	return along(dst.Rect.Dy(), w.op.Axes[nn.Y].Dilation) * along(dst.Rect.Dx(), w.op.Axes[nn.X].Dilation)
}

// Saving returns how many times fewer multiplications a convolution's kernel does for a plane than
// its definition.
func Saving(kernel nn.Kernel, dst nn.Plane) float64 {
	k, ok := kernel.(tiled)
	if !ok {
		return 1
	}
	w, taps := k.choose(dst), k.small.op.Axes[nn.X].Taps
	return float64(dst.Pixels()*taps*taps) / float64(w.tiles(dst)*w.side*w.side)
}

package cpu

import (
	"image"

	"voxroom/internal/nn"
)

// AddWeightGradient adds one output plane's part of a convolution's gradient to sum, which is laid
// out like the weights: Σ over pixels of input[pixel + tap][in] · delta[pixel][out]. The planes are
// those of [nn.Kernel.Run]. It runs on one thread.
func (b *Backend) AddWeightGradient(sum []float32, op *nn.Conv, src []nn.Plane, delta nn.Plane) {
	w, down, across := &b.workers[0], op.Axes[nn.Y], op.Axes[nn.X]
	first, last := delta.Rect.Min, delta.Rect.Max.Sub(image.Pt(1, 1))
	padded := nn.Plane{Channels: op.In, Rect: image.Rect(
		across.Input(first.X, 0), down.Input(first.Y, 0), across.Input(last.X, across.Taps-1)+1, down.Input(last.Y, down.Taps-1)+1)}
	input := w.input.get(padded.Pixels() * op.In)
	pixels := make([]int32, 0, delta.Pixels())
	for y := first.Y; y <= last.Y; y++ {
		for x := first.X; x <= last.X; x++ {
			pixels = append(pixels, int32(offset(padded, across.Input(x, 0), down.Input(y, 0))))
		}
	}
	deltas := b.isa.view(Values(delta), op.Out)
	// Undilated taps along x are neighbours in memory, and so are more rows of one product.
	together := 1
	if across.Dilation == 1 {
		together = across.Taps
	}
	product := make([]float32, together*op.In*op.Out)

	clear(input)
	for z, plane := range src {
		if plane.Buffer == nil {
			continue
		}
		inside := plane.Rect.Intersect(padded.Rect)
		for y := inside.Min.Y; y < inside.Max.Y; y++ {
			copy(input[offset(padded, inside.Min.X, y):], Values(plane)[offset(plane, inside.Min.X, y):offset(plane, inside.Max.X, y)])
		}
		for tap := 0; tap < down.Taps*across.Taps; tap += together {
			shifted := input[(tap/across.Taps*down.Dilation*padded.Rect.Dx()+tap%across.Taps*across.Dilation)*op.In:]
			deltas.multiply(w, rows{product, op.Out}, rows{shifted, 1}, pixels, rows{}, together*op.In)
			target := sum[(z*down.Taps*across.Taps+tap)*op.In*op.Out:]
			for i, v := range product {
				target[i] += v
			}
		}
	}
}

package cpu

import (
	"image"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"voxroom/internal/nn"
)

// Unrectify takes a loss's derivative back through a [nn.Pointwise]'s rectifier, in place: from that
// by prelu(u) to that by u = Scale·src + Shift + residual. It adds the derivatives by Scale, Shift and
// Slopes to the three rows of sums. The residual may be nil. It runs on one thread.
func (b *Backend) Unrectify(sums, delta, src, residual []float32, op *nn.Pointwise) {
	// The kernel takes whole vectors, so some pixels count as one with more channels. Plain Go does the rest.
	channels, group := len(op.Scale), 1
	for group*channels%b.isa.lanes != 0 {
		group *= 2
	}
	wide := group * channels
	done, parts := len(src)/wide*wide, aligned(3*wide)
	if done > 0 {
		b.isa.unrectify(delta, src, slices.Repeat(op.Scale, group), slices.Repeat(op.Shift, group), slices.Repeat(op.Slopes, group), residual, parts, done/wide, wide)
	}
	for i, part := range parts {
		sums[i/wide*channels+i%channels] += part
	}
	unrectifyPlain(delta[done:], src[done:], op.Scale, op.Shift, op.Slopes, from(residual, done), sums, (len(src)-done)/channels, channels)
}

// AddWeightGradient adds a convolution's gradient to sum, which is laid out like the weights:
// Σ over voxels of input[voxel + tap][in] · delta[voxel][out]. src and deltas hold every plane of its
// input and of its output. It runs on one thread.
func (b *Backend) AddWeightGradient(sum []float32, op *nn.Conv, src, deltas []nn.Plane) {
	// Overlapping strips would add a column twice.
	if w := newWinograd(b, op, smallTile); w != nil && op.Out%plainWidth == 0 {
		w.addGradient(sum, src, deltas)
		return
	}
	for z, delta := range deltas {
		b.addDirectGradient(sum, op, op.Axes[nn.Z].Planes(src, z), delta)
	}
}

// addGradient sums (BᵀdB) ⊙ (AδAᵀ) over the tiles, which is the derivative by GgGᵀ.
func (w *winograd) addGradient(sum []float32, src, deltas []nn.Plane) {
	const tilePoints = smallTile * smallTile
	op, thread := w.op, &w.workers[0]
	down, across := op.Axes[nn.Y], op.Axes[nn.X]
	ys, xs := w.edges(nn.Y, deltas[0], src[0], nn.Plane{}), w.edges(nn.X, deltas[0], src[0], nn.Plane{})
	inDown, outDown := down.Dilation*src[0].Rect.Dx()*op.In, down.Dilation*deltas[0].Rect.Dx()*op.Out
	inRuns, outRuns := vectorRuns(op.In, w.in.lanes), vectorRuns(op.Out, w.out.lanes)

	batch, depth := w.batchSize(), len(w.offsets)
	spreadStride, deltaStride, sumStride := batch*depth+lineFloats, batch*op.Out+lineFloats, depth*op.Out+lineFloats
	spread, room := thread.input.get(tilePoints*spreadStride), thread.output.get(tilePoints*(deltaStride+sumStride))
	evaluated, sums := room[:tilePoints*deltaStride], room[tilePoints*deltaStride:]
	clear(sums)
	var points [tilePoints]*matrix
	for point := range points {
		points[point] = w.isa.view(evaluated[point*deltaStride:], op.Out)
	}
	var tiles []int32 // where each of the batch starts in spread
	flush := func() {
		for point, m := range points {
			total := rows{sums[point*sumStride:], op.Out}
			m.multiply(thread, total, rows{spread[point*spreadStride:], 1}, tiles, total, depth)
		}
		tiles = tiles[:0]
	}
	transformIn, transformDelta := w.in.winogradIn[smallTile], w.out.winogradDelta[w.outputs]
	for z, delta := range deltas {
		var planes [][]float32
		for _, plane := range op.Axes[nn.Z].Planes(src, z) {
			planes = append(planes, Values(plane))
		}
		for _, y := range ys {
			for _, x := range xs {
				if len(tiles) == batch {
					flush()
				}
				t := len(tiles)
				for tap, plane := range planes {
					inside := y.inputs * x.inputs
					if plane == nil {
						inside = 0
					}
					for _, run := range inRuns {
						transformIn(spread[t*depth+tap*op.In+run.first:], plane, y.src+x.src+run.first, 16*op.In, inDown, across.Dilation*op.In, spreadStride, run.count, inside)
					}
				}
				for _, run := range outRuns {
					transformDelta(evaluated[t*op.Out+run.first:], Values(delta), y.dst+x.dst+run.first, 16*op.Out, outDown, across.Dilation*op.Out, deltaStride, run.count, y.outputs*x.outputs)
				}
				tiles = append(tiles, int32(t*depth))
			}
		}
	}
	flush()

	size, g := op.In*op.Out, kernelTransform(smallTile, down.Taps)
	var sources [tilePoints]int32
	var shares [tilePoints]float32
	product := thread.input.get(size)
	for tap := range op.Taps() {
		t := op.Tap(tap)
		for point := range sources {
			sources[point], shares[point] = int32(point*sumStride+t[nn.Z]*size), float32(g[point%smallTile][t[nn.Y]]*g[point/smallTile][t[nn.X]])
		}
		w.in.blendSum(product, sums, sources[:], shares[:], tilePoints, size)
		Add(sum[tap*size:], product)
	}
}

// addDirectGradient adds the part of one output plane. The planes are those of [nn.Kernel.Run].
func (b *Backend) addDirectGradient(sum []float32, op *nn.Conv, src []nn.Plane, delta nn.Plane) {
	w, down, across := &b.workers[0], op.Axes[nn.Y], op.Axes[nn.X]
	first, last := delta.Rect.Min, delta.Rect.Max.Sub(image.Pt(1, 1))
	padded := nn.Plane{Channels: op.In, Rect: image.Rect(
		across.Input(first.X, 0), down.Input(first.Y, 0), across.Input(last.X, across.Taps-1)+1, down.Input(last.Y, down.Taps-1)+1)}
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
	// Rows come cheaper by fours, so a few beyond the taps are computed and dropped.
	count := (together*op.In + 3) / 4 * 4
	input, product := w.input.get(padded.Pixels()*op.In+3), make([]float32, count*op.Out)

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
			deltas.multiply(w, rows{product, op.Out}, rows{shifted, 1}, pixels, rows{}, count)
			Add(sum[(z*down.Taps*across.Taps+tap)*op.In*op.Out:], product[:together*op.In*op.Out])
		}
	}
}

// Add adds src to the start of dst.
func Add(dst, src []float32) { blas32.Implementation().Saxpy(len(src), 1, src, 1, dst, 1) }

package cpu

import (
	"math"

	"voxroom/internal/nn"
)

// A transformed tile has one value for each pair of the points 0, ±1, ±2 and ∞.
const (
	tileSide   = 6
	tilePoints = tileSide * tileSide
)

// winograd is a convolution by the minimal filtering algorithm F(m×m, r×r) with m + r − 1 = 6:
// Y = Aᵀ[(GgGᵀ) ⊙ (BᵀdB)]A. For 3×3 and 4×4 kernels it takes a quarter of the multiplications.
// The sum over channels and z taps happens between the transforms, as 36 matrix products.
// A dilated kernel is an ordinary one on each interleaved sub-image.
type winograd struct {
	*Backend
	op      *nn.Conv
	outputs int // m
	weights [tilePoints]*matrix
	offsets []int32
	in, out *isa
}

// newWinograd returns nil for a convolution that the transform does not suit.
func newWinograd(b *Backend, op *nn.Conv) *winograd {
	down, across := op.Axes[nn.Y], op.Axes[nn.X]
	w := &winograd{Backend: b, op: op, outputs: tileSide + 1 - down.Taps, in: b.isa.fitting(op.In), out: b.isa.fitting(op.Out)}
	if down.Taps != across.Taps || down.Stride != 1 || across.Stride != 1 || w.in.winogradIn == nil || w.out.winogradOut[w.outputs] == nil {
		return nil
	}
	depth, size, taps := op.Axes[nn.Z].Taps, op.In*op.Out, down.Taps*across.Taps
	w.offsets = consecutive(depth * op.In)
	sources, shares := make([]int32, depth*taps), make([]float32, depth*taps)
	transformed := make([]float32, depth*size)
	g := kernelTransform(down.Taps)
	for point := range w.weights {
		for tap := range sources {
			t := op.Tap(tap)
			sources[tap], shares[tap] = int32(tap*size), float32(g[point%tileSide][t[nn.Y]]*g[point/tileSide][t[nn.X]])
		}
		w.in.blendSum(transformed, op.Weights, sources, shares, taps, size)
		w.weights[point] = b.isa.pack(transformed, op.Out, nil, nil)
	}
	return w
}

// kernelTransform returns G. It evaluates a kernel, as a polynomial, at each point p, and divides by
// the product of p's distances from the other finite points.
func kernelTransform(taps int) (g [tileSide][tileSide]float64) {
	points := []float64{0, 1, -1, 2, -2}
	for i, p := range points {
		product := 1.0
		for _, q := range points {
			if q != p {
				product *= p - q
			}
		}
		for t := range taps {
			g[i][t] = math.Pow(p, float64(t)) / product
		}
	}
	g[len(points)][taps-1] = 1
	return g
}

func (*winograd) Free() {}

// edge is a tile's place along one axis, with a bit for each of its inputs and outputs that exists.
type edge struct {
	at              int
	inputs, outputs uint64
}

// edges lays tiles over outputs [first, end), given inputs [low, high). Bits are bitStep apart, so
// that the product of a row's mask and a column's is the mask of their tile.
func (w *winograd) edges(s nn.Sweep, first, end, low, high, bitStep int) []edge {
	var edges []edge
	for at := first; at < end; at++ {
		if (at-first)/s.Dilation%w.outputs != 0 {
			continue
		}
		e := edge{at: at}
		for i := range tileSide {
			if in := s.Input(at, i); in >= low && in < high {
				e.inputs |= 1 << (i * bitStep)
			}
			if i < w.outputs && at+i*s.Dilation < end {
				e.outputs |= 1 << (i * bitStep)
			}
		}
		edges = append(edges, e)
	}
	return edges
}

// batchSize returns how many tiles to transform at once: enough to use each weight many times, and
// few enough to stay in the second-level cache. Every block height divides it.
func (w *winograd) batchSize() int {
	const blockRows, cacheFloats = 12, 112 << 10
	return blockRows * min(max(cacheFloats/(blockRows*tilePoints*(len(w.offsets)+w.op.Out)), 2), 4)
}

func (w *winograd) Run(dst nn.Plane, src []nn.Plane, residual nn.Plane) error {
	op, in := w.op, src[0]
	down, across := op.Axes[nn.Y], op.Axes[nn.X]
	ys := w.edges(down, dst.Rect.Min.Y, dst.Rect.Max.Y, in.Rect.Min.Y, in.Rect.Max.Y, tileSide)
	xs := w.edges(across, dst.Rect.Min.X, dst.Rect.Max.X, in.Rect.Min.X, in.Rect.Max.X, 1)
	planes := make([][]float32, len(src))
	for z, plane := range src {
		planes[z] = Values(plane)
	}
	out, extra, transformOut := Values(dst), Values(residual), w.out.winogradOut[w.outputs]
	inDown, outDown := down.Dilation*in.Rect.Dx()*op.In, down.Dilation*dst.Rect.Dx()*op.Out
	extraDown := down.Dilation * residual.Rect.Dx() * op.Out
	inRuns, outRuns := vectorRuns(op.In, w.in.lanes), vectorRuns(op.Out, w.out.lanes)

	// A line of slack between the points keeps them from competing for the same sets of the cache.
	tiles, batch, depth := len(ys)*len(xs), w.batchSize(), len(w.offsets)
	spreadStride, productStride := batch*depth+lineFloats, batch*op.Out+lineFloats
	w.each((tiles+batch-1)/batch, func(thread *worker, job int) {
		first := job * batch
		count := min(batch, tiles-first)
		spread, products := thread.input.get(tilePoints*spreadStride), thread.output.get(tilePoints*productStride)
		for z, plane := range planes {
			for t := range count {
				y, x := &ys[(first+t)/len(xs)], &xs[(first+t)%len(xs)]
				origin, inside := offset(in, across.Input(x.at, 0), down.Input(y.at, 0)), y.inputs*x.inputs
				if plane == nil {
					inside = 0
				}
				for _, run := range inRuns {
					w.in.winogradIn(spread[t*depth+z*op.In+run.first:], plane, origin+run.first, inDown, across.Dilation*op.In, spreadStride, run.count, inside)
				}
			}
		}
		for point, weights := range w.weights {
			weights.multiply(thread, rows{products[point*productStride:], op.Out}, rows{spread[point*spreadStride:], depth}, w.offsets, rows{}, count)
		}
		for t := range count {
			y, x := &ys[(first+t)/len(xs)], &xs[(first+t)%len(xs)]
			for _, run := range outRuns {
				c := run.first
				transformOut(out[offset(dst, x.at, y.at)+c:], products[t*op.Out+c:], op.Bias[c:], from(op.Slopes, c), from(extra, offset(residual, x.at, y.at)+c),
					outDown, across.Dilation*op.Out, productStride, extraDown, run.count, y.outputs*x.outputs)
			}
		}
	})
	return nil
}

type run struct{ first, count int }

// vectorRuns covers channels with whole vectors; the last may overlap the others.
func vectorRuns(channels, lanes int) []run {
	runs := []run{{0, channels / lanes * lanes}}
	if channels%lanes != 0 {
		runs = append(runs, run{channels - lanes, lanes})
	}
	return runs
}

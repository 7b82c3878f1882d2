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

// winogradFor returns nil for a convolution that the transform does not suit. It has no weights yet.
func winogradFor(b *Backend, op *nn.Conv) *winograd {
	down, across := op.Axes[nn.Y], op.Axes[nn.X]
	w := &winograd{Backend: b, op: op, outputs: tileSide + 1 - down.Taps, in: b.isa.fitting(op.In), out: b.isa.fitting(op.Out)}
	if down.Taps != across.Taps || down.Stride != 1 || across.Stride != 1 || w.in.winogradIn == nil || w.out.winogradOut[w.outputs] == nil {
		return nil
	}
	w.offsets = consecutive(op.Axes[nn.Z].Taps * op.In)
	return w
}

// newWinograd returns nil where winogradFor does.
func newWinograd(b *Backend, op *nn.Conv) *winograd {
	w := winogradFor(b, op)
	if w == nil {
		return nil
	}
	down, across := op.Axes[nn.Y], op.Axes[nn.X]
	depth, size, taps := op.Axes[nn.Z].Taps, op.In*op.Out, down.Taps*across.Taps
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

// edge is a tile's place along one axis, as that axis's part of its offset in each plane, with a
// bit for each of its inputs and outputs that exists.
type edge struct {
	src, dst, residual int
	inputs, outputs    uint64
}

// extent is a plane along one axis.
type extent struct{ first, end, stride int }

func extentOf(p nn.Plane, axis int) extent {
	if axis == nn.X {
		return extent{p.Rect.Min.X, p.Rect.Max.X, p.Channels}
	}
	return extent{p.Rect.Min.Y, p.Rect.Max.Y, p.Rect.Dx() * p.Channels}
}

func (e extent) offset(at int) int { return (at - e.first) * e.stride }

// edges lays tiles along an axis. The bits of rows are six apart, so that the product of a row's
// mask and a column's is the mask of their tile.
func (w *winograd) edges(axis int, dst, src, residual nn.Plane) []edge {
	s, in, out, extra := w.op.Axes[axis], extentOf(src, axis), extentOf(dst, axis), extentOf(residual, axis)
	bitStep := 1
	if axis == nn.Y {
		bitStep = tileSide
	}
	edges := make([]edge, 0, (out.end-out.first)/w.outputs+s.Dilation)
	for block := out.first; block < out.end; block += w.outputs * s.Dilation {
		for at := block; at < min(block+s.Dilation, out.end); at++ {
			e := edge{src: in.offset(s.Input(at, 0)), dst: out.offset(at), residual: extra.offset(at)}
			for i := range tileSide {
				if read := s.Input(at, i); read >= in.first && read < in.end {
					e.inputs |= 1 << (i * bitStep)
				}
				if i < w.outputs && at+i*s.Dilation < out.end {
					e.outputs |= 1 << (i * bitStep)
				}
			}
			edges = append(edges, e)
		}
	}
	return edges
}

const maxBatch = 48

// batchSize returns how many tiles to transform at once: enough to use each weight many times, and
// few enough to stay in the second-level cache. Every block height divides it.
func (w *winograd) batchSize() int {
	const blockRows, cacheFloats = 12, 112 << 10
	return min(blockRows*max(cacheFloats/(blockRows*tilePoints*(len(w.offsets)+w.op.Out)), 2), maxBatch)
}

func (w *winograd) Run(dst nn.Plane, src []nn.Plane, residual nn.Plane) error {
	op, in := w.op, src[0]
	down, across := op.Axes[nn.Y], op.Axes[nn.X]
	ys, xs := w.edges(nn.Y, dst, in, residual), w.edges(nn.X, dst, in, residual)
	planes := make([][]float32, len(src))
	for z, plane := range src {
		planes[z] = Values(plane)
	}
	out, extra, transformOut := Values(dst), Values(residual), w.out.winogradOut[w.outputs]
	inDown, outDown := down.Dilation*in.Rect.Dx()*op.In, down.Dilation*dst.Rect.Dx()*op.Out
	extraDown := down.Dilation * residual.Rect.Dx() * op.Out
	inRuns, outRuns := vectorRuns(op.In, w.in.lanes), vectorRuns(op.Out, w.out.lanes)

	// A line of slack between the points keeps them from competing for the same sets of the cache.
	total, batch, depth := len(ys)*len(xs), w.batchSize(), len(w.offsets)
	spreadStride, productStride := batch*depth+lineFloats, batch*op.Out+lineFloats
	w.each((total+batch-1)/batch, func(thread *worker, job int) {
		var room [maxBatch]edge
		tiles := room[:min(batch, total-job*batch)]
		row, column := job*batch/len(xs), job*batch%len(xs)
		for t := range tiles {
			y, x := &ys[row], &xs[column]
			tiles[t] = edge{y.src + x.src, y.dst + x.dst, y.residual + x.residual, y.inputs * x.inputs, y.outputs * x.outputs}
			if column++; column == len(xs) {
				row, column = row+1, 0
			}
		}
		spread, products := thread.input.get(tilePoints*spreadStride), thread.output.get(tilePoints*productStride)
		for z, plane := range planes {
			for t := range tiles {
				inside := tiles[t].inputs
				if plane == nil {
					inside = 0
				}
				for _, run := range inRuns {
					w.in.winogradIn(spread[t*depth+z*op.In+run.first:], plane, tiles[t].src+run.first, inDown, across.Dilation*op.In, spreadStride, run.count, inside)
				}
			}
		}
		for point, weights := range w.weights {
			weights.multiply(thread, rows{products[point*productStride:], op.Out}, rows{spread[point*spreadStride:], depth}, w.offsets, rows{}, len(tiles))
		}
		for t := range tiles {
			for _, run := range outRuns {
				c, tile := run.first, &tiles[t]
				transformOut(out[tile.dst+c:], products[t*op.Out+c:], op.Bias[c:], from(op.Slopes, c), from(extra, tile.residual+c),
					outDown, across.Dilation*op.Out, productStride, extraDown, run.count, tile.outputs)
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

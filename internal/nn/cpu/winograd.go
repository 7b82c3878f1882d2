package cpu

import (
	"image"
	"math"

	"voxroom/internal/nn"
)

// A transformed tile has one value for each pair of its points. The first five and ∞ serve a small
// tile, and all and ∞ a large one.
var points = [...]float64{0, 1, -1, 2, -2, 0.5, -0.5}

const smallTile, largeTile = 6, 8

// winograd is a convolution by the minimal filtering algorithm F(m×m, r×r), in tiles of side m + r − 1:
// Y = Aᵀ[(GgGᵀ) ⊙ (BᵀdB)]A. For 3×3 and 4×4 kernels small tiles take a quarter of the multiplications.
// The sum over channels and z taps happens between the transforms, as a matrix product for each pair
// of points. A dilated kernel is an ordinary one on each interleaved sub-image.
type winograd struct {
	*Backend
	op            *nn.Conv
	side, outputs int       // m + r − 1, and m
	weights       []*matrix // made when they are first needed
	offsets       []int32
	in, out       *isa
}

// newWinograd returns nil for a convolution that the transform does not suit.
func newWinograd(b *Backend, op *nn.Conv, side int) *winograd {
	down, across := op.Axes[nn.Y], op.Axes[nn.X]
	w := &winograd{Backend: b, op: op, side: side, outputs: side + 1 - down.Taps, in: b.isa.fitting(op.In), out: b.isa.fitting(op.Out)}
	if down.Taps != across.Taps || down.Stride != 1 || across.Stride != 1 || w.in.winogradIn == nil || w.out.winogradOut[[2]int{side, w.outputs}] == nil {
		return nil
	}
	w.offsets = consecutive(op.Axes[nn.Z].Taps * op.In)
	return w
}

func (w *winograd) transformWeights() {
	op := w.op
	depth, size, taps := op.Axes[nn.Z].Taps, op.In*op.Out, op.Axes[nn.Y].Taps*op.Axes[nn.X].Taps
	g := kernelTransform(w.side, op.Axes[nn.X].Taps)
	w.weights = make([]*matrix, w.side*w.side)
	for point := range w.weights {
		sources, shares := make([]int32, depth*taps), make([]float32, depth*taps)
		for tap := range sources {
			t := op.Tap(tap)
			sources[tap], shares[tap] = int32(tap*size), float32(g[point%w.side][t[nn.Y]]*g[point/w.side][t[nn.X]])
		}
		transformed := w.workers[0].input.get(depth * size)
		w.in.blendSum(transformed, op.Weights, sources, shares, taps, size)
		w.weights[point] = w.isa.pack(transformed, op.Out, nil, nil)
	}
	// Weights beyond a part of the second-level cache come from farther away for each batch.
	if len(w.weights)*depth*size > cacheFloats/2 {
		var last *strip
		for _, m := range w.weights {
			for i := range m.strips {
				if last != nil {
					last.ahead = m.strips[i].values
				}
				last = &m.strips[i]
			}
		}
	}
}

// kernelTransform returns G. It evaluates a kernel, as a polynomial, at each point p, and divides by
// the product of p's distances from the other finite points.
func kernelTransform(side, taps int) (g [largeTile][largeTile]float64) {
	for i, p := range points[:side-1] {
		product := 1.0
		for _, q := range points[:side-1] {
			if q != p {
				product *= p - q
			}
		}
		for t := range taps {
			g[i][t] = math.Pow(p, float64(t)) / product
		}
	}
	g[side-1][taps-1] = 1
	return g
}

// edge is a tile's place along one axis, as that axis's part of its offset in each plane, with a
// bit for each of its inputs and outputs that exists.
type edge struct {
	src, dst, residual int
	inputs, outputs    uint64
	ahead              int // pixels to the tile that is fetched early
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

// edges lays tiles along an axis. The bits of rows are eight apart, so that the product of a row's
// mask and a column's is the mask of their tile.
func (w *winograd) edges(axis int, dst, src, residual nn.Plane) []edge {
	s, in, out, extra := w.op.Axes[axis], extentOf(src, axis), extentOf(dst, axis), extentOf(residual, axis)
	bitStep := 1
	if axis == nn.Y {
		bitStep = largeTile
	}
	edges := make([]edge, 0, (out.end-out.first)/w.outputs+s.Dilation)
	for block := out.first; block < out.end; block += w.outputs * s.Dilation {
		for at := block; at < min(block+s.Dilation, out.end); at++ {
			e := edge{src: in.offset(s.Input(at, 0)), dst: out.offset(at), residual: extra.offset(at)}
			for i := range w.side {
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
	// The processor follows neither so many rows nor a dilation by itself. Four lines a pixel hide memory's delay.
	lead := max(1, 4*lineFloats/src.Channels)
	for i := range edges {
		edges[i].ahead = (edges[min(i+lead, len(edges)-1)].dst - edges[i].dst) / out.stride
	}
	return edges
}

const (
	maxBatch    = 48
	cacheFloats = 112 << 10 // about half of a second-level cache
)

// batchSize returns how many tiles to transform at once: enough to use each weight many times, and
// few enough to stay in the second-level cache. Every block height divides it.
func (w *winograd) batchSize() int {
	const blockRows = 12
	return min(blockRows*max(cacheFloats/(blockRows*w.side*w.side*(len(w.offsets)+w.op.Out)), 2), maxBatch)
}

// layout is the tiles over one plane of input.
type layout struct {
	ys, xs []edge
	isa    *isa
	runs   []run
}

// run is [nn.Kernel.Run], with each z tap's input in one or more parts.
func (w *winograd) run(dst nn.Plane, src []nn.Plane, residual nn.Plane) {
	if w.weights == nil {
		w.transformWeights()
	}
	op, down, across := w.op, w.op.Axes[nn.Y], w.op.Axes[nn.X]
	parts := make([]layout, len(src)/op.Axes[nn.Z].Taps)
	for i, in := range src[:len(parts)] {
		set := w.isa.fitting(in.Channels)
		parts[i] = layout{w.edges(nn.Y, dst, in, residual), w.edges(nn.X, dst, in, residual), set, vectorRuns(in.Channels, set.lanes)}
	}
	ys, xs, outRuns := parts[0].ys, parts[0].xs, vectorRuns(op.Out, w.out.lanes)
	out, extra, transformOut := Values(dst), Values(residual), w.out.winogradOut[[2]int{w.side, w.outputs}]
	outDown, extraDown := down.Dilation*dst.Rect.Dx()*op.Out, down.Dilation*residual.Rect.Dx()*op.Out

	// A line of slack between the points keeps them from competing for the same sets of the cache.
	total, batch, depth := len(ys)*len(xs), w.batchSize(), len(w.offsets)
	stride := batch*max(depth, op.Out) + lineFloats
	w.each((total+batch-1)/batch, func(thread *worker, job int) {
		var room [maxBatch]image.Point
		tiles, next := room[:min(batch, total-job*batch)], image.Pt(job*batch%len(xs), job*batch/len(xs))
		for t := range tiles {
			tiles[t] = next
			if next.X++; next.X == len(xs) {
				next = image.Pt(0, next.Y+1)
			}
		}
		// Each point's products replace the inputs of the point before, which are still in the cache.
		products := thread.input.get((len(w.weights) + 1) * stride)
		spread := products[stride:]
		channel := 0
		for i, in := range src {
			part, values := &parts[i%len(parts)], Values(in)
			transformIn, inDown := part.isa.winogradIn[w.side], down.Dilation*in.Rect.Dx()*in.Channels
			for t, tile := range tiles {
				y, x := &part.ys[tile.Y], &part.xs[tile.X]
				inside := y.inputs * x.inputs
				if values == nil {
					inside = 0
				}
				for _, run := range part.runs {
					transformIn(spread[t*depth+channel+run.first:], values, y.src+x.src+run.first, x.ahead*in.Channels, inDown, across.Dilation*in.Channels, stride, run.count, inside)
				}
			}
			channel += in.Channels
		}
		for point, weights := range w.weights {
			weights.multiply(thread, rows{products[point*stride:], op.Out}, rows{spread[point*stride:], depth}, w.offsets, rows{}, len(tiles))
		}
		for t, tile := range tiles {
			y, x := &ys[tile.Y], &xs[tile.X]
			for _, run := range outRuns {
				c := run.first
				transformOut(out[y.dst+x.dst+c:], products[t*op.Out+c:], op.Bias[c:], from(op.Slopes, c), from(extra, y.residual+x.residual+c),
					x.ahead*op.Out, outDown, across.Dilation*op.Out, stride, extraDown, run.count, y.outputs*x.outputs)
			}
		}
	})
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

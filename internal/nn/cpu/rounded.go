package cpu

import (
	"math"
	"slices"

	"voxroom/internal/volume"
)

// searchKernels are those of a [rounded] search.
type searchKernels struct {
	width    int // centroids that score takes at once
	quantise func(dst []int16, src, shift []float32, scale float32, pixels, dstStride int) (squares float32)
	score    func(best []int32, pixels, centroids []int16, bias, tags []int32, count, pairs int)
	winner   func(dst []uint8, best []int32)
}

const (
	// roundedRadius is the distance of the farthest centroid from their mean, in steps of rounding.
	roundedRadius = 1 << 14
	// maxSquares limits the sum of the squares of a pixel's values that share one of 16 lanes or
	// fewer, so that each value fits in 16 bits, and each score in 32.
	maxSquares = 8e8
	// minSpacing is the usual distance between neighbouring centroids, in steps, below which
	// rounding could add more than about 0.1% to the quantisation error.
	minSpacing = 100
	// minRoundedCodes leaves class logits, and other searches that cost little, in float32.
	minRoundedCodes = 64

	roundedBatch = 48 // pixels; a multiple of the kernels' six
	lastTag      = 31
)

// rounded is a [Coder]'s search among 16-bit integers, which processors multiply twice as fast.
// A score's five lowest bits hold the number of its vector of centroids, counted down, so that one
// maximum finds the best score and the lowest code that has it.
type rounded struct {
	*isa
	mean       []float32
	scale      float32
	pairs      int     // of values in a vector
	centroids  []int16 // [strip][pair][centroid][2]
	bias, tags []int32
}

// newRounded returns nil where integers would be no faster, or too coarse.
func newRounded(set *isa, centroids, mean []float32) *rounded {
	dim, count := len(mean), len(centroids)/len(mean)
	if set.search == nil || set.fitting(dim).search == nil || count < minRoundedCodes {
		return nil
	}
	var farthest float32
	for centroid := range slices.Chunk(centroids, dim) {
		farthest = max(farthest, SquaredDistance(centroid, mean))
	}
	r := &rounded{isa: set, mean: mean, scale: roundedRadius / float32(math.Sqrt(float64(farthest))), pairs: (dim + 1) / 2}
	if !volume.Finite(float64(r.scale)) || usualSpacing(centroids, dim)*r.scale < minSpacing {
		return nil
	}
	whole, width := make([]int16, count*2*r.pairs), set.search.width
	set.fitting(dim).search.quantise(whole, centroids, mean, r.scale, count, 2*r.pairs)
	padded := (count + width - 1) / width * width
	r.centroids, r.bias = reinterpret[int16](aligned(padded*r.pairs)), reinterpret[int32](aligned(padded))
	for code := range padded {
		// Padding repeats the first centroid, and so loses every tie.
		values, strip := whole[:2*r.pairs], r.centroids[2*(code/width*r.pairs*width+code%width):]
		if code < count {
			values = whole[code*2*r.pairs:][:2*r.pairs]
		}
		var squares int32
		for k, v := range values {
			strip[k/2*2*width+k%2] = v
			squares += int32(v) * int32(v)
		}
		r.bias[code] = -squares / 2
	}
	for vector := range padded / set.lanes {
		r.tags = append(r.tags, int32(lastTag-vector))
	}
	return r
}

// usualSpacing returns the median distance of a few centroids from their nearest neighbours.
func usualSpacing(centroids []float32, dim int) float32 {
	var nearest [7]float32
	for i := range nearest {
		own := centroids[i*(len(centroids)/dim)/len(nearest)*dim:][:dim]
		nearest[i] = math.MaxFloat32
		for other := range slices.Chunk(centroids, dim) {
			if d := SquaredDistance(own, other); d > 0 {
				nearest[i] = min(nearest[i], d)
			}
		}
	}
	slices.Sort(nearest[:])
	return float32(math.Sqrt(float64(nearest[len(nearest)/2])))
}

// find codes at most [roundedBatch] pixels, unless one lies too far from the centroids.
func (r *rounded) find(w *worker, dst []uint8, features []float32) bool {
	pixels := reinterpret[int16](w.output.get(roundedBatch * r.pairs))
	if !(r.fitting(len(r.mean)).search.quantise(pixels, features, r.mean, r.scale, len(dst), 2*r.pairs) <= maxSquares) {
		return false
	}
	if w.best == nil {
		w.best = reinterpret[int32](aligned(roundedBatch * r.lanes))
		r.search.winner(w.codes[:], w.best)
	}
	for first := 0; first < len(r.bias); first += r.search.width {
		r.search.score(w.best, pixels, r.centroids[2*first*r.pairs:], r.bias[first:], r.tags[first/r.lanes:], len(dst), r.pairs)
	}
	// The kernel scores whole blocks, and each of their rows must be reset.
	r.search.winner(w.codes[:(len(dst)+5)/6*6], w.best)
	copy(dst, w.codes[:])
	return true
}

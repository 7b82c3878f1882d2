package cpu

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/blas32"

	"voxroom/internal/nn"
)

// Coder maximises (x − μ)·(c − μ) − ‖c − μ‖²/2 over centroids c, which minimises ‖x − c‖. Taking
// out their mean μ keeps an offset common to all features from drowning the differences.
type Coder struct {
	backend   *Backend
	centroids []float32
	mean      []float32
	rounded   *rounded // tried first; may be nil
	exact     func() *matrix
	offsets   []int32
}

// exactBatch is the pixels whose scores are held at once; they stay in the first-level cache.
const exactBatch = 24

// Coder implements [nn.Backend].
func (b *Backend) Coder(centroids []float32, dim int) (nn.Coder, error) {
	return b.NewCoder(centroids, dim), nil
}

// NewCoder prepares the search among at most 256 centroids, each of dim values.
func (b *Backend) NewCoder(centroids []float32, dim int) *Coder {
	c := &Coder{backend: b, centroids: slices.Clone(centroids), mean: make([]float32, dim), offsets: consecutive(dim)}
	count := len(centroids) / dim
	for centroid := range slices.Chunk(centroids, dim) {
		blas32.Implementation().Saxpy(dim, 1/float32(count), centroid, 1, c.mean, 1)
	}
	c.rounded, c.exact = newRounded(b.isa, centroids, c.mean), sync.OnceValue(c.pack)
	return c
}

func (c *Coder) pack() *matrix {
	dim := len(c.mean)
	count := len(c.centroids) / dim
	width := (count + lineFloats - 1) / lineFloats * lineFloats
	weights, bias := make([]float32, dim*width), make([]float32, width)
	for code := range count {
		sum := 0.0
		for k, v := range c.centroids[code*dim:][:dim] {
			centred := v - c.mean[k]
			weights[k*width+code] = centred
			sum += float64(centred) * (float64(v) - float64(centred)/2)
		}
		bias[code] = float32(-sum)
	}
	for code := count; code < width; code++ {
		bias[code] = -math.MaxFloat32
	}
	return c.backend.isa.pack(weights, width, bias, nil)
}

// Free implements [nn.Coder].
func (*Coder) Free() {}

// Encode implements [nn.Coder].
func (c *Coder) Encode(dst []uint8, stride int, src nn.Plane) error {
	features, width := Values(src), src.Rect.Dx()
	c.backend.each(src.Rect.Dy(), func(w *worker, y int) { c.find(w, dst[y*stride:][:width], features[y*width*src.Channels:]) })
	return nil
}

// Search writes the code of each of a list of vectors.
func (c *Coder) Search(dst []uint8, vectors []float32) {
	const share = 4 * roundedBatch
	c.backend.each((len(dst)+share-1)/share, func(w *worker, i int) {
		c.find(w, dst[i*share:min((i+1)*share, len(dst))], vectors[i*share*len(c.mean):])
	})
}

func (c *Coder) find(w *worker, dst []uint8, features []float32) {
	dim := len(c.mean)
	for batch := range slices.Chunk(dst, roundedBatch) {
		if c.rounded == nil || !c.rounded.find(w, batch, features) {
			c.findExactly(w, batch, features)
		}
		features = features[len(batch)*dim:]
	}
}

func (c *Coder) findExactly(w *worker, dst []uint8, features []float32) {
	centroids, dim := c.exact(), len(c.mean)
	scores := w.input.get(exactBatch * centroids.columns)
	for batch := range slices.Chunk(dst, exactBatch) {
		centroids.multiply(w, rows{scores, centroids.columns}, rows{features, dim}, c.offsets, rows{}, len(batch))
		c.backend.isa.argmax(batch, scores, centroids.columns)
		features = features[len(batch)*dim:]
	}
}

// SquaredDistance returns ‖a − b‖² over the length of a.
func SquaredDistance(a, b []float32) float32 {
	var sums [4]float32
	b = b[:len(a)]
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		d0, d1, d2, d3 := a[0]-b[0], a[1]-b[1], a[2]-b[2], a[3]-b[3]
		sums[0], sums[1], sums[2], sums[3] = sums[0]+d0*d0, sums[1]+d1*d1, sums[2]+d2*d2, sums[3]+d3*d3
	}
	for k, v := range a {
		sums[0] += (v - b[k]) * (v - b[k])
	}
	return sums[0] + sums[1] + sums[2] + sums[3]
}

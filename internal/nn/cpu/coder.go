package cpu

import (
	"math"

	"voxroom/internal/nn"
)

// Coder maximises (x − μ)·(c − μ) − ‖c − μ‖²/2 over centroids c, which minimises ‖x − c‖. Taking
// out their mean μ keeps an offset common to all features from drowning the differences.
type Coder struct {
	backend   *Backend
	centroids *matrix
	offsets   []int32
}

// coderBatch is the pixels whose scores are held at once; they stay in the first-level cache.
const coderBatch = 24

// Coder implements [nn.Backend].
func (b *Backend) Coder(centroids []float32, dim int) (nn.Coder, error) {
	return b.NewCoder(centroids, dim), nil
}

// NewCoder prepares the search among at most 256 centroids, each of dim values.
func (b *Backend) NewCoder(centroids []float32, dim int) *Coder {
	count := len(centroids) / dim
	mean := make([]float64, dim)
	for i, v := range centroids {
		mean[i%dim] += float64(v) / float64(count)
	}
	width := (count + lineFloats - 1) / lineFloats * lineFloats
	weights, bias := make([]float32, dim*width), make([]float32, width)
	for code := range count {
		sum := 0.0
		for k, v := range centroids[code*dim:][:dim] {
			centred := float32(float64(v) - mean[k])
			weights[k*width+code] = centred
			sum += float64(centred) * (float64(v) - float64(centred)/2)
		}
		bias[code] = float32(-sum)
	}
	for code := count; code < width; code++ {
		bias[code] = -math.MaxFloat32
	}
	return &Coder{backend: b, centroids: b.isa.pack(weights, width, bias, nil), offsets: consecutive(dim)}
}

// Free implements [nn.Coder].
func (*Coder) Free() {}

// Encode implements [nn.Coder].
func (c *Coder) Encode(dst []uint8, stride int, src nn.Plane) error {
	c.Search(dst, stride, src)
	return nil
}

// Search is Encode, which on the processor cannot fail.
func (c *Coder) Search(dst []uint8, stride int, src nn.Plane) {
	features, width, codes := Values(src), src.Rect.Dx(), c.centroids.columns
	c.backend.each(src.Rect.Dy(), func(w *worker, y int) {
		scores := w.input.get(coderBatch * codes)
		for x := 0; x < width; x += coderBatch {
			count := min(coderBatch, width-x)
			c.centroids.multiply(w, rows{scores, codes}, rows{features[(y*width+x)*src.Channels:], src.Channels}, c.offsets, rows{}, count)
			c.backend.isa.argmax(dst[y*stride+x:][:count], scores, codes)
		}
	})
}

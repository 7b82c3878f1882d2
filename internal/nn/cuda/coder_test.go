package cuda

import (
	"bytes"
	"image"
	"math"
	"slices"
	"testing"

	"voxroom/internal/nn"
)

func (b bench) encode(centroids []float32, src nn.Plane) []uint8 {
	coder, err := b.backend.Coder(centroids, src.Channels)
	must(b, err)
	defer coder.Free()
	const margin, junk = 3, 0xee
	width := src.Rect.Dx()
	rows := bytes.Repeat([]byte{junk}, (width+margin)*src.Rect.Dy())
	must(b, coder.Encode(rows, width+margin, src))
	must(b, b.backend.Sync())
	var codes []uint8
	for row := range slices.Chunk(rows, width+margin) {
		if bytes.Count(row[width:], []byte{junk}) != margin {
			b.Fatal("codes were written between the rows")
		}
		codes = append(codes, row[:width]...)
	}
	return codes
}

// checkNearest allows a centroid only if it is within 0.5% of the nearest to the stored features.
func (b bench) checkNearest(centroids []float32, src nn.Plane) {
	dim, features := src.Channels, b.values(src)
	for pixel, code := range b.encode(centroids, src) {
		var distances []float64
		for centroid := range slices.Chunk(centroids, dim) {
			var sum float64
			for i, c := range centroid {
				sum += math.Pow(float64(features[pixel*dim+i])-float64(c), 2)
			}
			distances = append(distances, math.Sqrt(sum))
		}
		if int(code) >= len(distances) || distances[code] > 1.005*slices.Min(distances) {
			b.Fatalf("%d centroids of %d: pixel %d has code %d, want %d",
				len(distances), dim, pixel, code, slices.Index(distances, slices.Min(distances)))
		}
	}
}

func TestCoderFindsTheNearest(t *testing.T) {
	b := newBench(t, newBackend(t), 1)
	for _, dim := range []int{1, 4, 5, 16, 32, 33, 200, 256} {
		for _, count := range []int{2, 63, 65, 256} {
			b.checkNearest(b.normals(count*dim, 1), b.noise(b.rect(13), dim))
		}
	}
}

func TestCoderIsNotFooledByScale(t *testing.T) {
	const dim, count = 32, 256
	rect := image.Rect(0, 0, 16, 12)
	for name, c := range map[string]struct{ offset, spread, outliers float32 }{
		"far from zero": {3000, 60, 1},
		"large":         {0, 10000, 1},
		"small":         {0, 1e-4, 1},
		"hot spots":     {0, 1, 5000},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, newBackend(t), 1)
			draw := func(n int) []float32 {
				values := b.normals(n*dim, float64(c.spread))
				for i := range values {
					if i < len(values)/8 {
						values[i] = abs(values[i]) * c.outliers
					}
					values[i] += c.offset
				}
				return values
			}
			b.checkNearest(draw(count), b.filled(rect, dim, draw(rect.Dx()*rect.Dy())))
		})
	}
}

func TestCoderTiesTakeTheLowestCode(t *testing.T) {
	b := newBench(t, newBackend(t), 1)
	for _, dim := range []int{2, 24} {
		distinct := b.normals(5*dim, 1)
		codes := b.encode(slices.Repeat(distinct, 51), b.filled(image.Rect(0, 0, 5, 1), dim, distinct))
		if !slices.Equal(codes, []uint8{0, 1, 2, 3, 4}) {
			t.Errorf("%d channels: got %v", dim, codes)
		}
	}
}

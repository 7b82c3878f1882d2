package cuda

import (
	"fmt"
	"math"
	"slices"

	"github.com/x448/float16"

	"voxroom/internal/nn"
)

type encodeArgs struct {
	in             input
	offsets, codes uint64
	count          int64
}

type coder struct {
	*buffer
	args encodeArgs
}

func (b *Backend) Coder(centroids []float32, dim int) (nn.Coder, error) {
	k := &coder{args: encodeArgs{in: input{strideX: 1, strideY: 1}}}
	var err error
	if dim <= maxFloatChannels {
		k.buffer, err = b.floatCodebook(&k.args, centroids, dim)
	} else {
		k.buffer, err = b.halfCodebook(&k.args, centroids, dim)
	}
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (b *Backend) floatCodebook(args *encodeArgs, centroids []float32, dim int) (*buffer, error) {
	padded := make([][maxFloatChannels]float32, len(centroids)/dim)
	for code := range padded {
		copy(padded[code][:dim], centroids[code*dim:])
	}
	args.count = int64(len(padded))
	return b.constants(part{&args.in.weights, bytesOf(padded)})
}

// halfCodebook turns the search into a 1×1 convolution. With a centre μ and d = c − μ, the centroid c
// nearest to f has the greatest (f − μ)·d − ½‖d‖² = f·d − (μ·d + ½‖d‖²). Rounding d and not c keeps
// the error small beside the gaps between centroids. The bracket is worked out from the rounded d in
// double precision, so f is centred too without being rounded again.
func (b *Backend) halfCodebook(args *encodeArgs, centroids []float32, dim int) (*buffer, error) {
	count := len(centroids) / dim
	op := &nn.Conv{In: dim, Out: roundUp(count, slabChannels), Axes: [3]nn.Sweep{nn.Unit, nn.Unit, nn.Unit}}
	op.Weights = make([]float32, op.In*op.Out)
	centre := medians(centroids, dim)
	var largest float32
	for i, c := range centroids {
		d := c - centre[i%dim]
		op.Weights[i%dim*op.Out+i/dim] = d
		largest = max(largest, abs(d))
	}
	if err := checkSpread(centroids, centre); err != nil {
		return nil, err
	}

	gain := gainFor(largest)
	offsets := slices.Repeat([]float32{-math.MaxFloat32 / 2}, op.Out) // so that padding never wins
	for code := range count {
		var sum float64
		for in, mu := range centre {
			d := float64(float16.Fromfloat32(op.Weights[in*op.Out+code]*gain).Float32()) / float64(gain)
			sum += d * (float64(mu) + d/2)
		}
		offsets[code] = float32(-sum * float64(gain))
	}
	p := packFragments(op, slices.Repeat([]float32{gain}, op.Out))
	args.count, args.in.steps = int64(op.Out), int32(p.steps)
	return b.constants(part{&args.in.taps, bytesOf(p.taps)}, part{&args.in.weights, p.weights}, part{&args.offsets, bytesOf(offsets)})
}

// medians gives a centre that a few far centroids do not pull away from the many close ones.
func medians(centroids []float32, dim int) []float32 {
	centre, column := make([]float32, dim), make([]float32, len(centroids)/dim)
	for in := range centre {
		for code := range column {
			column[code] = centroids[code*dim+in]
		}
		slices.Sort(column)
		centre[in] = column[len(column)/2]
	}
	return centre
}

// checkSpread refuses centroids that differ by little more than half precision rounds the features:
// their codes would show the rounding and not the scan.
func checkSpread(centroids, centre []float32) error {
	const minSteps = 16
	var spread, rounding float64 // sums of squares
	for i, c := range centroids {
		d, step := float64(c-centre[i%len(centre)]), max(float64(abs(c))*0x1p-11, 0x1p-24)
		spread += d * d
		rounding += step * step
	}
	if spread > minSteps*minSteps*rounding {
		return nil
	}
	return fmt.Errorf("%w: the features vary too little for their size", ErrPrecision)
}

func (k *coder) Encode(dst []uint8, stride int, src nn.Plane) error {
	if src.Rect.Empty() {
		return nil
	}
	b, args := k.backend, &k.args
	codes, err := b.staging.reserve(src.Pixels())
	if err != nil {
		return err
	}
	features := b.planeOf(src)
	features.x, features.y = 0, 0
	args.in.src, args.in.planes[0], args.codes = features, features.data, codes.at
	kernel, threads := "encode", 32*tiling{rows: 4}.warps(features)
	if features.isFloat != 0 {
		kernel, threads = "encode_float", features.pixels()
	}
	if err := launch(b.device, kernel, threads, 1, args); err != nil {
		return err
	}
	width := src.Rect.Dx()
	return b.staging.receive(codes, func(data []byte) {
		for y := range src.Rect.Dy() {
			copy(dst[y*stride:][:width], data[y*width:])
		}
	})
}

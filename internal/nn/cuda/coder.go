package cuda

import "voxroom/internal/nn"

// Twins of what kernels/encode.h has.
const (
	maxLinks     = 2
	linkChannels = 32
)

type encodeArgs struct {
	src              plane
	weights, offsets uint64
	count, steps     int32
	links            [maxLinks]struct{ terms, gauge uint64 }
	linkCount        int64
}

type coder struct {
	*buffer
	grid grid
	rows int // of a warp; 0 for float planes
	args encodeArgs
}

func (b *Backend) Coder(centroids []float32, dim int) (nn.Coder, error) {
	return b.CoderAfter(nil, centroids, dim)
}

// Links implements [nn.Linker].
func (*Backend) Links(convs []*nn.Conv) bool {
	for _, op := range convs {
		if min(op.In, op.Out) <= maxFloatChannels || max(op.In, op.Out) > linkChannels {
			return false
		}
	}
	return len(convs) <= maxLinks
}

// CoderAfter implements [nn.Linker].
func (b *Backend) CoderAfter(convs []*nn.Conv, centroids []float32, dim int) (nn.Coder, error) {
	k := &coder{}
	var err error
	if dim <= maxFloatChannels {
		k.buffer, err = b.loadFloats(&k.args, centroids, dim)
	} else {
		k.buffer, err = b.loadHalves(k, convs, centroids, dim)
	}
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (b *Backend) loadFloats(args *encodeArgs, centroids []float32, dim int) (*buffer, error) {
	padded := make([][maxFloatChannels]float32, len(centroids)/dim)
	for code := range padded {
		copy(padded[code][:dim], centroids[code*dim:])
	}
	args.count = int32(len(padded))
	return b.constants(array{&args.weights, bytesOf(padded)})
}

func (b *Backend) loadHalves(k *coder, convs []*nn.Conv, centroids []float32, dim int) (*buffer, error) {
	book, err := newCodebook(centroids, dim)
	if err != nil {
		return nil, err
	}
	var weights []byte
	arrays := []array{{&k.args.offsets, bytesOf(book.offsets)}}
	for i, op := range convs {
		gains, scale := gainsOf(op)
		weights = append(weights, fragments(op.Weights, gains, plainDepths(op.In, 1), pass{tiling: tiling{channels: linkChannels}, slabs: 1})...)
		k.args.links[i].gauge, arrays = b.gauges.next(), append(arrays, array{&k.args.links[i].terms, epilogueTerms(scale, op.Bias, op.Slopes)})
	}

	p := pass{slabs: len(book.offsets) / widestSlab}
	p.tiling = b.encodeTiling(ceilDiv(dim, 32), p.slabs)
	steps := roundUp(ceilDiv(dim, 32), p.taps)
	weights = append(weights, fragments(book.directions, book.gains, plainDepths(dim, steps), p)...)
	k.args.count, k.args.steps, k.args.linkCount = int32(len(book.offsets)), int32(steps), int64(len(convs))
	if k.grid, k.rows = p.grid("encode", b.device), p.rows; p.byGroups {
		k.grid.sharedBytes = len(weights)
	}
	return b.constants(append(arrays, array{&k.args.weights, weights})...)
}

// encodeTiling returns the first tiling that holds all steps in registers, or else the last.
func (b *Backend) encodeTiling(steps, slabs int) (t tiling) {
	for _, t = range b.encodeTilings {
		if steps <= t.taps && slabs*t.sharedBytes(1) <= b.sharedBytes {
			break
		}
	}
	return t
}

func (k *coder) Encode(dst []uint8, stride int, src nn.Plane) error {
	if src.Rect.Empty() {
		return nil
	}
	b, args := k.backend, &k.args
	features := b.address(src)
	codes, err := b.staging.reserve(src.Pixels(), 1)
	if err != nil {
		return err
	}
	b.downloads = append(b.downloads, transfer{codes, src.Rect.Dy(), func(data []byte, y int) { copy(dst[y*stride:], data) }})
	if args.src = shapeOf(src); k.rows == 0 {
		k.grid = threaded("encode_float", src.Pixels(), 1)
	} else {
		k.grid.perJob = 32 * ceilDiv(src.Pixels(), 16*k.rows)
	}
	return start(b, &k.grid, args, codes.at, features)
}

package cuda

import (
	"fmt"
	"slices"

	"voxroom/internal/nn"
)

// input is the twin of Input in kernels/gemm.h.
type input struct {
	src              plane
	taps, weights    uint64
	steps            int32
	strideX, strideY int32
	rowGap           int32
	planes           [maxPlanes]uint64
}

type convArgs struct {
	out output
	in  input
}

type conv struct {
	*buffer
	args    convArgs
	isFloat bool
	rowGap  int
	tilings []tiling // largest first
}

// tiling is a tensor-core kernel and the rows that it gives to each warp.
type tiling struct {
	kernel string
	rows   int
}

// warps counts the tiles of 8 columns that cover a plane.
func (t tiling) warps(p plane) int { return ceilDiv(int(p.width), 8) * ceilDiv(int(p.height), t.rows) }

func (b *Backend) Conv(op *nn.Conv) (nn.Kernel, error) {
	k := &conv{isFloat: op.In <= maxFloatChannels, rowGap: 1}
	if op.Axes[nn.Y].Stride == 1 {
		k.rowGap = op.Axes[nn.Y].Dilation
	}
	for _, rows := range b.tileRows {
		k.tilings = append(k.tilings, tiling{fmt.Sprintf("conv_%dx%d", slabWidth(op.Out), rows), rows})
	}

	var p packed
	scale := slices.Repeat([]float32{1}, op.Out)
	if k.isFloat {
		p = packFloats(op)
	} else {
		gains := make([]float32, op.Out)
		for i, w := range op.Weights {
			gains[i%op.Out] = max(gains[i%op.Out], abs(w))
		}
		for out, largest := range gains {
			gains[out] = gainFor(largest)
			scale[out] = 1 / gains[out]
		}
		p = packFragments(op, gains)
	}

	in, out := &k.args.in, &k.args.out
	in.steps, in.strideX, in.strideY = int32(p.steps), int32(op.Axes[nn.X].Stride), int32(op.Axes[nn.Y].Stride)
	out.gauge = b.gauges.next()
	var err error
	k.buffer, err = b.constants(
		part{&in.taps, bytesOf(p.taps)}, part{&in.weights, p.weights}, part{&out.terms, epilogueTerms(scale, op.Bias, op.Slopes)})
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (k *conv) Run(dst nn.Plane, src []nn.Plane, residual nn.Plane) (err error) {
	b, in, out := k.backend, &k.args.in, &k.args.out
	out.dst, out.residual = b.planeOf(dst), b.planeOf(residual)
	if in.src, err = b.stack(src, &in.planes); err != nil {
		return err
	}
	in.src.x -= out.dst.x * in.strideX
	in.src.y -= out.dst.y * in.strideY
	in.rowGap = min(int32(k.rowGap), out.dst.height)

	if k.isFloat {
		return launch(b.device, "conv_float", dst.Rect.Dx()*ceilDiv(dst.Rect.Dy(), 4), ceilDiv(dst.Channels, 16), &k.args)
	}
	// Tall tiles load fewer weights for each product, but a small plane has too few of them to give
	// each of a multiprocessor's four tensor cores a warp.
	slabs := ceilDiv(dst.Channels, slabChannels)
	var chosen tiling
	for _, chosen = range k.tilings {
		if chosen.warps(out.dst)*slabs >= 6*b.device.Multiprocessors() {
			break
		}
	}
	return launch(b.device, chosen.kernel, 32*chosen.warps(out.dst), slabs, &k.args)
}

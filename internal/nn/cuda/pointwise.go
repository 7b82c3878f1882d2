package cuda

import "voxroom/internal/nn"

// output is the twin of Output in kernels/epilogue.h.
type output struct {
	dst, residual plane
	terms, gauge  uint64
}

// epilogueTerms lays out the coefficients of prelu(scale·x + shift).
func epilogueTerms(scale, shift, slopes []float32) []byte {
	terms := make([][4]float32, roundUp(len(scale), slabChannels))
	for c := range scale {
		terms[c] = [4]float32{scale[c], shift[c], 1}
		if slopes != nil {
			terms[c][2] = slopes[c]
		}
	}
	return bytesOf(terms)
}

type pointwiseArgs struct {
	out output
	src plane
}

type pointwise struct {
	*buffer
	args pointwiseArgs
}

func (b *Backend) Pointwise(op *nn.Pointwise) (nn.Kernel, error) {
	terms, err := b.constant(epilogueTerms(op.Scale, op.Shift, op.Slopes))
	if err != nil {
		return nil, err
	}
	return &pointwise{terms, pointwiseArgs{out: output{terms: terms.at, gauge: b.gauges.next()}}}, nil
}

func (k *pointwise) Run(dst nn.Plane, src []nn.Plane, residual nn.Plane) error {
	b, args := k.backend, &k.args
	args.out.dst, args.out.residual, args.src = b.planeOf(dst), b.planeOf(residual), b.planeOf(src[0])
	return launch(b.device, "pointwise", args.out.dst.words(), args.out.dst.blocks(), args)
}

package cuda

import "voxroom/internal/nn"

// output is the twin of Output in kernels/epilogue.h.
type output struct {
	dst, residual plane
	terms, gauge  uint64
}

// epilogueTerms lays out prelu(scale·x + shift) as kernels/epilogue.h has it.
func epilogueTerms(scale, shift, slopes []float32) []byte {
	terms := make([][4]float32, roundUp(len(scale), 32))
	for c := range scale {
		slope := float32(1)
		if slopes != nil {
			slope = slopes[c]
		}
		a := (1 + slope) / 2
		if a == 0 {
			a = 0x1p-26 // less than the rounding of the result
		}
		terms[c] = [4]float32{a * scale[c], a * shift[c], (1 - slope) / 2 / abs(a), a}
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
	args.out.dst, args.out.residual, args.src = shapeOf(dst), shapeOf(residual), shapeOf(src[0])
	g := args.out.dst.strips("pointwise", 2)
	return start(b, &g, args, b.address(dst), b.address(residual), b.address(src[0]))
}

package cpu

//go:generate go run ./generate -out kernels_amd64.s -stubs kernels_amd64.go -pkg cpu

// isa is the kernels of one instruction set. Strides and offsets count floats. An optional slice
// that is left out must be nil.
type isa struct {
	name  string
	lanes int
	// narrower takes the work that has fewer channels than this set has lanes.
	narrower *isa

	panels      []panel                      // widest first
	winogradIn  map[int]winogradInKernel     // by the side of a tile
	winogradOut map[[2]int]winogradOutKernel // by that and the outputs along it
	blendSum    blendKernel
	blendMax    blendKernel
	pointwise   func(dst, src, scale, shift, slopes, residual []float32, pixels, channels int)
	curve       func(dst, src, gate, table []float32) // the table is an [nn.Curve]
	search      *searchKernels                        // may be nil
	argmax      func(dst []uint8, scores []float32, width int)

	// winogradDelta writes AδAᵀ of a tile of outputs: the adjoint of winogradOut.
	winogradDelta map[int]winogradInKernel
	unrectify     func(delta, src, scale, shift, slopes, residual, sums []float32, pixels, channels int)
}

// panel computes a fixed number of columns of a matrix product, in blocks of rows.
type panel struct {
	width  int
	blocks []block // tallest first, down to one row
}

type block struct {
	rows int
	run  gemmKernel
}

type (
	gemmKernel  func(c, a, b, ahead, bias, slopes, residual []float32, offsets []int32, rows, cStride, aStride, bStride, residualStride int)
	blendKernel func(dst, src []float32, offsets []int32, weights []float32, taps, width int)

	// winogradInKernel writes BᵀdB of the side×side pixels at src[origin + i·down + j·across] to
	// dst[(side·j + i)·dstStride]. Pixels without bit 8i + j in inside are zeros, and are not read.
	// Both transforms fetch early the pixels that lie ahead floats further on.
	winogradInKernel func(dst, src []float32, origin, ahead, down, across, dstStride, channels int, inside uint64)
	// winogradOutKernel writes prelu(AᵀmA + bias + residual) to the pixels that are inside.
	winogradOutKernel func(dst, src, bias, slopes, residual []float32, ahead, down, across, srcStride, residualDown, channels int, inside uint64)
)

// fitting returns the widest set whose vectors fit in n floats.
func (s *isa) fitting(n int) *isa {
	for s.lanes > n {
		s = s.narrower
	}
	return s
}

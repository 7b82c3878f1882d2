package cuda

import (
	"math"

	"github.com/x448/float16"

	"voxroom/internal/nn"
)

// slabChannels is the most output channels that one warp computes.
const slabChannels = 64

// tap is one entry of the table that orders a convolution's sum; see Input in kernels/gemm.h.
type tap struct{ plane, dy, dx, part int32 }

// missingTap lies left of any plane, and so reads zeros.
var missingTap = tap{dx: -1 << 27}

// packed is a convolution's weights, in the order of their taps.
type packed struct {
	taps    []tap
	weights []byte
	steps   int
}

// listTaps lists every position of the kernel for each of the parts into which the input channels
// are cut. Runs of parts that lie together in memory stay together. rows gives, for each tap, the
// row of the weight matrix that belongs to its position and input channel 0.
func listTaps(op *nn.Conv, parts, run int) (taps []tap, rows []int) {
	sy, sx := op.Axes[nn.Y], op.Axes[nn.X]
	for z := range op.Axes[nn.Z].Taps {
		for first := 0; first < parts; first += run {
			for y := range sy.Taps {
				for x := range sx.Taps {
					for part := first; part < min(first+run, parts); part++ {
						taps = append(taps, tap{int32(z), int32(sy.Input(0, y)), int32(sx.Input(0, x)), int32(part)})
						rows = append(rows, ((z*sy.Taps+y)*sx.Taps+x)*op.In)
					}
				}
			}
		}
	}
	return taps, rows
}

// packFloats lays out weights for conv_float.
func packFloats(op *nn.Conv) packed {
	taps, rows := listTaps(op, op.In, op.In)
	weights := make([][16]float32, ceilDiv(op.Out, 16)*len(taps))
	for i, t := range taps {
		for out, w := range op.Weights[(rows[i]+int(t.part))*op.Out:][:op.Out] {
			weights[out/16*len(taps)+i][out%16] = w
		}
	}
	return packed{taps, bytesOf(weights), len(taps)}
}

// packFragments lays out weights, each times its output channel's gain, as the A operands of
// multiply in kernels/gemm.h.
func packFragments(op *nn.Conv, gains []float32) packed {
	taps, rows := listTaps(op, ceilDiv(op.In, 8), 4)
	steps := ceilDiv(len(taps), 4)
	type fragment [32][4][2]float16.Float16 // lane, register, half
	const slabFragments = slabChannels / 16
	fragments := make([]fragment, ceilDiv(op.Out, slabChannels)*steps*2*slabFragments)
	for out := range op.Out {
		slab, c := out/slabChannels, out%slabChannels
		tiles := slabWidth(op.Out-slab*slabChannels) / 16
		g, m, h := c/(2*tiles), c%(2*tiles)/2, c%2
		slabStart := fragments[slab*steps*2*slabFragments:]
		for i, t := range taps {
			for in := 8 * int(t.part); in < min(8*int(t.part)+8, op.In); in++ {
				product, register := in%8/4, h+in%4/2*2
				w := op.Weights[(rows[i]+in)*op.Out+out] * gains[out]
				slabStart[(i/4*2+product)*tiles+m][4*g+i%4][register][in%2] = float16.Fromfloat32(w)
			}
		}
	}
	for len(taps) < 4*(steps+1) {
		taps = append(taps, missingTap)
	}
	return packed{taps, bytesOf(fragments), steps}
}

// slabWidth returns the channels that a warp computes when so many remain.
func slabWidth(remaining int) int {
	width := slabChannels
	for width > 16 && remaining <= width/2 {
		width /= 2
	}
	return width
}

// gainFor returns the power of two that brings a magnitude just below 2¹⁴, well inside half
// precision's range at both ends.
func gainFor(largest float32) float32 {
	_, exponent := math.Frexp(float64(largest))
	return float32(math.Ldexp(1, min(14-exponent, 100)))
}

func abs(x float32) float32 { return max(x, -x) }

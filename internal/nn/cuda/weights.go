package cuda

import (
	"math"
	"slices"

	"github.com/x448/float16"

	"voxroom/internal/nn"
	"voxroom/internal/parallel"
)

const (
	widestSlab    = 64  // output channels of a warp, but for a last slab
	fragmentBytes = 512 // kFragment in kernels/gemm.h
)

// tap is one entry of the table that orders a convolution's sum; see Input in kernels/input.h.
type tap struct{ word, dy, dx, piece int32 }

// packed is a convolution's weights, in the order of their taps.
type packed struct {
	taps              []tap
	weights           []byte
	steps, firstSteps int
}

// listTaps lists the positions of the kernel, but only one of every so many along y, for each of the
// pieces into which a part's channels are cut. Runs of pieces that lie together in memory stay together.
// rows gives, for each tap, the row of the weight matrix that belongs to its position and input channel 0.
func listTaps(op *nn.Conv, part, parts, every, pieces, run int) (taps []tap, rows []int) {
	sy, sx := op.Axes[nn.Y], op.Axes[nn.X]
	for z := range op.Axes[nn.Z].Taps {
		for first := 0; first < pieces; first += run {
			for y := 0; y < sy.Taps; y += every {
				for x := range sx.Taps {
					for piece := first; piece < min(first+run, pieces); piece++ {
						taps = append(taps, tap{int32(convSources + z*parts + part), int32(sy.Input(0, y)), int32(sx.Input(0, x)), int32(piece)})
						rows = append(rows, ((z*sy.Taps+y)*sx.Taps+x)*op.In)
					}
				}
			}
		}
	}
	return taps, rows
}

// packFloats lays out weights for kernels/conv_float.h, for steps of so many taps along y.
func packFloats(op *nn.Conv, every int) packed {
	taps, rows := listTaps(op, 0, 1, every, op.In, op.In)
	padded := paddedChannels(op.Out)
	weights := make([]float32, len(taps)*every*padded)
	for i := range len(taps) * every {
		row := rows[i/every] + i%every*op.Axes[nn.X].Taps*op.In + int(taps[i/every].piece)
		copy(weights[i*padded:], op.Weights[row*op.Out:][:op.Out])
	}
	return packed{taps, bytesOf(weights), len(taps), len(taps)}
}

// depth is the rows of the weight matrix that one tap's word of input meets.
type depth struct{ first, count int }

// plainDepths lists those of a 1×1 convolution, for so many steps.
func plainDepths(in, steps int) []depth {
	depths := make([]depth, 4*steps)
	for i := range ceilDiv(in, 8) {
		depths[i] = depth{8 * i, min(8, in-8*i)}
	}
	return depths
}

// packFragments lays out a pass's weights, each times its output channel's gain, for kernels/conv.h.
func packFragments(op *nn.Conv, parts []int, gains []float32, p pass) (pack packed) {
	var depths []depth // [step][y tap][4]
	before := 0
	for part, channels := range parts {
		taps, rows := listTaps(op, part, len(parts), p.taps, ceilDiv(channels, 8), 4)
		for step := 0; step < len(taps); step += 4 {
			for i := range 4 * p.taps {
				var d depth
				if n := step + i%4; n < len(taps) {
					channel := 8 * int(taps[n].piece)
					d = depth{rows[n] + i/4*op.Axes[nn.X].Taps*op.In + before + channel, min(8, channels-channel)}
				}
				depths = append(depths, d)
			}
		}
		// The taps that fill up the last step have no weights.
		pack.taps = slices.Concat(pack.taps, taps, slices.Repeat(taps[len(taps)-1:], roundUp(len(taps), 4)-len(taps)))
		if pack.steps = len(pack.taps) / 4; part == 0 {
			pack.firstSteps = pack.steps
		}
		before += channels
	}
	pack.weights = fragments(op.Weights, gains, depths, p)
	return pack
}

// fragments turns some columns of a matrix into the B operands of kernels/gemm.h: for each slab, and
// each four depths, one fragment for every eight columns.
func fragments(matrix, gains []float32, depths []depth, p pass) []byte {
	type fragment [32][8]float16.Float16 // lane, row of its depth
	all := make([]fragment, p.slabs*len(depths)/4*p.channels/8)
	parallel.Each(p.slabs*len(depths)/4, func(n int) {
		first, four := p.first+n/(len(depths)/4)*p.channels, depths[4*n%len(depths):][:4]
		for c := range min(p.channels, len(gains)-first) {
			// In this order a lane's sums are a run of channels.
			run := min(p.channels-c/32*32, 32) / 4
			lanes := all[n*p.channels/8+c/32*4+c%run/2][4*(c%32/run*2+c%2):]
			for t, d := range four {
				for row := range d.count {
					lanes[t][row] = float16.Fromfloat32(matrix[(d.first+row)*len(gains)+first+c] * gains[first+c])
				}
			}
		}
	})
	return bytesOf(all)
}

// gainsOf returns the gain of each output channel, and the scale that undoes it.
func gainsOf(op *nn.Conv) (gains, scale []float32) {
	gains, scale = make([]float32, op.Out), make([]float32, op.Out)
	for row := range slices.Chunk(op.Weights, op.Out) {
		for out, w := range row {
			gains[out] = max(gains[out], abs(w))
		}
	}
	for out, largest := range gains {
		gains[out] = gainFor(largest)
		scale[out] = 1 / gains[out]
	}
	return gains, scale
}

// gainFor returns the power of two that brings a magnitude just below 2¹⁴, well inside half
// precision's range at both ends.
func gainFor(largest float32) float32 {
	_, exponent := math.Frexp(float64(largest))
	return float32(math.Ldexp(1, min(14-exponent, 100)))
}

func abs(x float32) float32 { return max(x, -x) }

package cpu

import (
	"unsafe"

	"voxroom/internal/nn"
)

const plainWidth = 8

// plain defines what the assembly computes. It has no Winograd kernels: their twin is the direct
// convolution.
var plain = isa{
	name: "plain Go", lanes: 1,
	panels:   []panel{{plainWidth, []block{{1, gemmPlain}}}},
	blendSum: blendSumPlain, blendMax: blendMaxPlain, pointwise: pointwisePlain, curve: curvePlain, argmax: argmaxPlain,
	unrectify: unrectifyPlain,
}

// gemmPlain sets c[m, n] = prelu(bias[n] + Σₖ a[m·aStride + offsets[k]]·b[k, n] + residual[m, n]).
// The offsets let a row of a be a patch of an image, or a column of another matrix.
func gemmPlain(c, a, b, _, bias, slopes, residual []float32, offsets []int32, rows, cStride, aStride, bStride, residualStride int) {
	for m := range rows {
		sums := [plainWidth]float32(bias)
		for k, offset := range offsets {
			value := a[m*aStride+int(offset)]
			for n, weight := range b[k*bStride:][:plainWidth] {
				sums[n] += value * weight
			}
		}
		for n, sum := range sums {
			c[m*cStride+n] = activate(sum, n, slopes, from(residual, m*residualStride))
		}
	}
}

func activate(x float32, channel int, slopes, residual []float32) float32 {
	if residual != nil {
		x += residual[channel]
	}
	if slopes != nil && x < 0 {
		x *= slopes[channel]
	}
	return x
}

// blendSumPlain makes one run of width floats from each group of taps: Σₜ weights[t]·src[offsets[t]:].
func blendSumPlain(dst, src []float32, offsets []int32, weights []float32, taps, width int) {
	clear(dst[:len(offsets)/taps*width])
	for t, offset := range offsets {
		run := dst[t/taps*width:][:width]
		for i, v := range src[offset:][:width] {
			run[i] += weights[t] * v
		}
	}
}

// blendMaxPlain is like blendSumPlain, but takes the maximum.
func blendMaxPlain(dst, src []float32, offsets []int32, _ []float32, taps, width int) {
	for t, offset := range offsets {
		run := dst[t/taps*width:][:width]
		for i, v := range src[offset:][:width] {
			if t%taps == 0 || v > run[i] {
				run[i] = v
			}
		}
	}
}

func pointwisePlain(dst, src, scale, shift, slopes, residual []float32, pixels, channels int) {
	for p := 0; p < pixels*channels; p += channels {
		for c := range channels {
			dst[p+c] = activate(scale[c]*src[p+c]+shift[c], c, slopes, from(residual, p))
		}
	}
}

func curvePlain(dst, src, gate, table []float32) {
	op := (*nn.Curve)(unsafe.Pointer(&table[0]))
	for i := range dst {
		if dst[i] = op.At(src[i]); gate != nil {
			dst[i] *= gate[i]
		}
	}
}

// unrectifyPlain is [Backend.Unrectify] for some pixels.
func unrectifyPlain(delta, src, scale, shift, slopes, residual, sums []float32, pixels, channels int) {
	for p := 0; p < pixels*channels; p += channels {
		for c := range channels {
			x := src[p+c]
			if u := activate(scale[c]*x+shift[c], c, nil, from(residual, p)); !(u > 0) {
				sums[2*channels+c] += delta[p+c] * u
				delta[p+c] *= slopes[c]
			}
			sums[c] += delta[p+c] * x
			sums[channels+c] += delta[p+c]
		}
	}
}

// argmaxPlain finds the first largest of each row of width scores.
func argmaxPlain(dst []uint8, scores []float32, width int) {
	for i := range dst {
		row, best := scores[i*width:][:width], 0
		for n, score := range row {
			if score > row[best] {
				best = n
			}
		}
		dst[i] = uint8(best)
	}
}

package nn

import "math"

// Unit leaves an axis as it is.
var Unit = Sweep{Taps: 1, Stride: 1, Dilation: 1}

// Span returns the distance that the taps cover, ends included.
func (s Sweep) Span() int { return (s.Taps-1)*s.Dilation + 1 }

// Size implements [Resampler].
func (s Sweep) Size(in int) int {
	room := in + s.Before + s.After - s.Span()
	if room < 0 || s.Whole && in%s.Stride != 0 {
		return 0
	}
	return room/s.Stride + 1
}

// Step implements [Resampler].
func (s Sweep) Step() (inputs, outputs int) { return s.Stride, 1 }

// Planes returns the planes, of all that a tensor has, that output z reads. Those beyond its ends are absent.
func (s Sweep) Planes(all []Plane, z int) []Plane {
	src := make([]Plane, s.Taps)
	for tap := range src {
		src[tap] = Plane{Rect: all[0].Rect, Channels: all[0].Channels}
		if at := s.Input(z, tap); at >= 0 && at < len(all) {
			src[tap] = all[at]
		}
	}
	return src
}

// Pool is an axis of max or average pooling.
type Pool struct {
	Sweep
	// Ceil keeps a last window that overhangs the padded input.
	Ceil bool
	// CountPadding averages over the padding too, as zeros.
	CountPadding bool
}

// Size implements [Resampler].
func (p Pool) Size(in int) int {
	size := p.Sweep.Size(in)
	if p.Ceil && size > 0 && p.Input(size-1, p.Taps-1) < in+p.After-1 && p.Input(size, 0) < in {
		size++
	}
	return size
}

// Resize is an axis enlarged or reduced by the ratio Outputs : Inputs.
type Resize struct {
	Inputs, Outputs int
	Align           Alignment
	// Nearest rounds a coordinate to the input that it takes. Nil interpolates linearly.
	Nearest func(float64) float64
	// ToSize stretches the input over Extra more outputs than the ratio gives, as to meet an odd size.
	ToSize bool
	Extra  int
}

// Alignment says which points of a resized axis stay in place.
type Alignment int

// The alignments: ONNX's half_pixel, asymmetric and align_corners.
const (
	AlignEdges Alignment = iota
	AlignFirst
	AlignCorners
)

// Size implements [Resampler].
func (r Resize) Size(in int) int { return in*r.Outputs/r.Inputs + r.Extra }

// Step implements [Resampler].
func (r Resize) Step() (inputs, outputs int) { return r.Inputs, r.Outputs }

// Reads implements [Resampler].
func (r Resize) Reads(dst []Tap, o, in int) []Tap {
	inputs, outputs := r.Step()
	if r.ToSize {
		inputs, outputs = in, r.Size(in)
	}
	var at float64
	switch r.Align {
	case AlignEdges:
		at = (float64(o)+0.5)*float64(inputs)/float64(outputs) - 0.5
	case AlignFirst:
		at = float64(o*inputs) / float64(outputs)
	case AlignCorners:
		at = float64(o*(in-1)) / float64(max(r.Size(in)-1, 1))
	}
	at = min(max(at, 0), float64(in-1))
	if r.Nearest != nil {
		return append(dst, Tap{int32(r.Nearest(at)), 1})
	}
	whole, part := math.Modf(at)
	dst = append(dst, Tap{int32(whole), float32(1 - part)})
	if part > 0 {
		dst = append(dst, Tap{int32(whole) + 1, float32(part)})
	}
	return dst
}

// Pad is an axis lengthened at its ends, or cropped where the amount is negative.
type Pad struct {
	Before, After int
	// Extend maps a coordinate to one in [0, size). Nil pads with zeros.
	Extend func(at, size int) int
}

// Reflect mirrors a coordinate about the first and last points of [0, size), as often as needed.
func Reflect(at, size int) int {
	if at >= 0 && at < size {
		return at
	}
	period := max(2*(size-1), 1)
	at = (at%period + period) % period
	return min(at, period-at)
}

// Clamp moves a coordinate to the nearest point of [0, size).
func Clamp(at, size int) int { return min(max(at, 0), size-1) }

// Size implements [Resampler].
func (p Pad) Size(in int) int { return in + p.Before + p.After }

// Step implements [Resampler].
func (Pad) Step() (inputs, outputs int) { return 1, 1 }

// Reads implements [Resampler].
func (p Pad) Reads(dst []Tap, o, in int) []Tap {
	at := o - p.Before
	if p.Extend != nil {
		at = p.Extend(at, in)
	}
	if at < 0 || at >= in {
		return dst
	}
	return append(dst, Tap{int32(at), 1})
}

// Reads implements [Resampler]. Each tap inside the input has weight 1.
func (s Sweep) Reads(dst []Tap, o, in int) []Tap {
	for tap := range s.Taps {
		if at := s.Input(o, tap); at >= 0 && at < in {
			dst = append(dst, Tap{int32(at), 1})
		}
	}
	return dst
}

// Reads implements [Resampler], with the weights of an average.
func (p Pool) Reads(dst []Tap, o, in int) []Tap {
	first := len(dst)
	dst = p.Sweep.Reads(dst, o, in)
	count := len(dst) - first
	if p.CountPadding {
		count = min(p.Taps, (in+p.After-1-p.Input(o, 0))/p.Dilation+1)
	}
	for i := first; i < len(dst); i++ {
		dst[i].Weight = 1 / float32(count)
	}
	return dst
}

// Fitted is an axis that the network works out from the size of its input, as when it pads or resizes
// one tensor to the size of another. The embedded Resampler is that for a typical size.
type Fitted struct {
	Resampler
	// At returns the axis for a size of the network's input, or nil if there is none.
	At func(input int) Resampler
}

// fit returns the axis that r is for a size of the network's input.
func fit(r Resampler, input int) Resampler {
	if fitted, ok := r.(Fitted); ok {
		return fitted.At(input)
	}
	return r
}

// spread is one axis of a [Shuffle].
type spread struct{ factor, crop, trim int }

func (s spread) Size(in int) int             { return in*s.factor - s.crop - s.trim }
func (s spread) Step() (inputs, outputs int) { return 1, s.factor }

func (s spread) Reads(dst []Tap, o, _ int) []Tap {
	return append(dst, Tap{int32((o + s.crop) / s.factor), 1})
}

package nn

// Transposed rewrites a transposed convolution as a convolution with stride 1 followed by a
// shuffle, with no multiplications by inserted zeros.
//
// In c, tap t of input i adds to output i·Stride + t·Dilation − Before, and After outputs are dropped
// at the far end (negative for ONNX's output_padding). Outputs with the same remainder modulo the
// stride see the same taps, so each remainder becomes a group of output channels.
func Transposed(c *Conv) (*Conv, *Shuffle) {
	conv, shuffle := &Conv{In: c.In}, &Shuffle{}
	phases := 1
	for axis, s := range c.Axes {
		taps := (s.Span()-1)/s.Stride + 1
		// The full result has (in−1)·Stride + Span outputs; we make (in + taps − 1 + extra)·Stride.
		trim := taps*s.Stride - s.Span() + s.After
		extra := max(0, s.Stride-1-trim) / s.Stride
		conv.Axes[axis] = Sweep{Taps: taps, Stride: 1, Dilation: 1, Before: taps - 1, After: taps - 1 + extra}
		shuffle.Factors[axis], shuffle.Crop[axis], shuffle.Trim[axis] = s.Stride, s.Before, trim+extra*s.Stride
		phases *= s.Stride
	}
	conv.Out = phases * c.Out
	conv.Weights = make([]float32, conv.Taps()*conv.In*conv.Out)
	for range phases {
		conv.Bias = append(conv.Bias, c.Bias...)
		conv.Slopes = append(conv.Slopes, c.Slopes...)
	}
	for tap := range c.Taps() {
		newTap, phase := 0, 0
		for axis, t := range c.Tap(tap) {
			s, taps := c.Axes[axis], conv.Axes[axis].Taps
			newTap = newTap*taps + taps - 1 - t*s.Dilation/s.Stride
			phase = phase*s.Stride + t*s.Dilation%s.Stride
		}
		for in := range c.In {
			copy(conv.Weights[(newTap*c.In+in)*conv.Out+phase*c.Out:][:c.Out], c.Weights[(tap*c.In+in)*c.Out:])
		}
	}
	return conv, shuffle
}

// Taps returns the number of taps in the kernel.
func (c *Conv) Taps() int { return c.Axes[Z].Taps * c.Axes[Y].Taps * c.Axes[X].Taps }

// Tap returns the place of the nth tap along each axis.
func (c *Conv) Tap(n int) [3]int {
	rows, columns := c.Axes[Y].Taps, c.Axes[X].Taps
	return [3]int{n / (rows * columns), n / columns % rows, n % columns}
}

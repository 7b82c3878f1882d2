package nn

// Op is one of the things that a backend can compute: [Conv], [Window], [Pointwise], [Curve], [Softmax],
// [Concat] or [Shuffle]. Every supported ONNX operator is rewritten into these.
type Op interface{ op() }

func (*Conv) op()      {}
func (*Window) op()    {}
func (*Pointwise) op() {}
func (*Curve) op()     {}
func (*Softmax) op()   {}
func (*Concat) op()    {}
func (*Shuffle) op()   {}

// Indices of the spatial axes, in ONNX's order.
const (
	Z = iota
	Y
	X
)

// Sweep moves a kernel along one axis: tap t of output o reads input o·Stride + t·Dilation − Before.
type Sweep struct {
	Taps, Stride, Dilation int
	Before, After          int // padding at each end
	// Whole takes only inputs that are a multiple of the stride, for which alone the padding holds.
	Whole bool
}

// Input returns the input coordinate that a tap of output o reads.
func (s Sweep) Input(o, tap int) int { return o*s.Stride + tap*s.Dilation - s.Before }

// Conv is a convolution over one input: prelu(Weights ∗ input + Bias + residual). The residual is
// an optional second input.
type Conv struct {
	In, Out int
	Axes    [3]Sweep
	Weights []float32 // [z tap][y tap][x tap][In][Out]
	Bias    []float32 // [Out]
	// Slopes holds each channel's slope below zero: 0 is ReLU. Nil means no activation.
	Slopes []float32
}

// Window treats each channel alone, and takes the weighted sum or the maximum of a few neighbours
// along each axis. Pooling, resizing, padding and cropping are all windows.
type Window struct {
	Max  bool
	Axes [3]Resampler
}

// Pointwise is prelu(Scale·input + Shift + residual) for each channel. The residual is an optional
// second input.
type Pointwise struct {
	Scale, Shift []float32
	Slopes       []float32 // as in Conv
}

// Concat joins the channels of its inputs.
type Concat struct{}

// Shuffle moves channels into space. With q = o + Crop along each axis, output voxel o is the
// group of channels [q_z mod F_z][q_y mod F_y][q_x mod F_x] of input voxel ⌊q / F⌋.
type Shuffle struct {
	Factors [3]int
	Crop    [3]int // outputs dropped at the start of each axis
	Trim    [3]int // outputs dropped at the end
}

// Resampler is one axis of a [Window].
type Resampler interface {
	// Size returns the number of outputs for an input of size in.
	Size(in int) int
	// Reads appends to dst the inputs of output o. They all lie in [0, in).
	Reads(dst []Tap, o, in int) []Tap
	// Step returns the inputs passed for each output, as a fraction.
	Step() (inputs, outputs int)
}

// Tap is one input coordinate and its share of an output.
type Tap struct {
	At     int32
	Weight float32
}

package nn

import "image"

// Backend is a device that computes planes of tensors. Which planes, and in what order, is the plan's
// business.
//
// Calls take effect in order, but may return before their work is done. Slices passed in may be
// reused as soon as a call returns. A Backend serves one goroutine at a time.
type Backend interface {
	// Name is "cpu" or "cuda".
	Name() string
	// Size returns the bytes that a plane needs.
	Size(pixels, channels int) int
	// Alloc returns memory with any content. It may hold planes of different shapes in turn.
	Alloc(bytes int) (Buffer, error)

	// Batch returns how many slices are best taken through one layer before the next, given the values
	// of their input and the bytes of their largest plane.
	Batch(values, bytes int) int
	// Together makes calls of which none touches a value that another writes, so that they may run at
	// once and in any order.
	Together(calls func() error) error

	// Upload fills a plane. Within Together, it may go on reading the rows until the plane is used, or Sync.
	Upload(dst Plane, rows Rows) error
	// Gather copies the channels of some pixels, numbered row by row from src.Rect.Min, into dst.
	// It returns when they are there.
	Gather(dst []float32, src Plane, pixels []int32) error

	// These prepare an op for many runs.
	Conv(op *Conv) (Kernel, error)
	Pointwise(op *Pointwise) (Kernel, error)
	Curve(op *Curve) (Kernel, error)
	Softmax(op *Softmax) (Kernel, error)
	// Window fills dst with the maximum, or the sum weighted by the product of the three taps'
	// weights, over src × taps.Y × taps.X. Where there are no taps it writes zeros.
	Window(dst Plane, src []Plane, taps *WindowTaps) error
	// Place copies channels from src to dst, and leaves the rest of dst as it is.
	Place(dst, src Plane, p Placement) error

	// Coder prepares the search among at most 256 centroids, each of dim values.
	Coder(centroids []float32, dim int) (Coder, error)
	// Sync waits for all work, and returns the first error in it.
	Sync() error
}

// Buffer is a backend's memory. It may be freed while work that uses it is under way.
type Buffer interface{ Free() }

// Plane is a rectangle of one z-slice of a tensor, in the tensor's own coordinates. Its layout and
// precision are the backend's. A plane with no Buffer is absent.
type Plane struct {
	Buffer   Buffer
	Rect     image.Rectangle
	Channels int
}

// Pixels returns the area of the plane.
func (p Plane) Pixels() int { return p.Rect.Dx() * p.Rect.Dy() }

// Kernel is a prepared op.
type Kernel interface {
	// Run fills dst.
	//
	// For a Conv, src has a plane for each z tap, all with the same Rect. Absent planes, and pixels
	// outside Rect, are zeros. For other ops, src is one plane whose Rect contains dst's.
	// The residual, or gate, may be absent; if not, its Rect contains dst's.
	Run(dst Plane, src []Plane, residual Plane) error
	Free()
}

// Joiner is the [Kernel] of a Conv that can read a concatenation in its parts, which saves copying them.
type Joiner interface {
	// Joins reports whether Run can take, for each z tap, a run of planes with these channels. Each part
	// has a Rect of its own. Once it has said so, Run takes nothing else.
	Joins(channels []int) bool
}

// WindowTaps is a [Window] worked out for one output plane.
type WindowTaps struct {
	Max bool
	Z   []float32 // the weight of each source plane
	// Y and X hold the taps of each row and column of the output, counted from its Rect.Min. They
	// lie within the sources' common Rect. They must not change before Sync: the same slices come back
	// for every plane of a tile.
	Y, X [][]Tap
}

// Placement describes a copy. Each pixel p of the source that lands inside the destination gives
// its channels [From, From+Channels) to channels [To, To+Channels) of pixel p·Step + Offset.
type Placement struct {
	From, To, Channels int
	Step, Offset       image.Point
}

// Linker is a [Backend] whose search for codes can begin some 1×1 convolutions earlier, which saves storing their results.
type Linker interface {
	Links(convs []*Conv) bool
	// CoderAfter returns a coder that takes the input of the first convolution.
	CoderAfter(convs []*Conv, centroids []float32, dim int) (Coder, error)
}

// Coder finds each pixel's nearest centroid by Euclidean distance. Ties take the lowest code.
type Coder interface {
	// Encode writes the code of the pixel in row y and column x of src, counted from src.Rect.Min,
	// to dst[y·stride + x]. The codes are there after [Backend.Sync]; until then dst is in use.
	Encode(dst []uint8, stride int, src Plane) error
	Free()
}

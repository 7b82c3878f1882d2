package grad

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/parallel"
)

// Tape runs a batch of small volumes through a network and back. It goes layer by layer, as batch
// norm needs. Sums over the batch have a fixed order, so the number of threads changes no result.
type Tape struct {
	net      *nn.Network
	dims     [][3]int // of each tensor
	samples  []*Sample
	workers  []worker
	team     *parallel.Team
	starts   []int       // of each layer's part of the gradient, and then its end
	norms    []normState // for each layer
	reached  []bool      // whether a tensor's delta holds anything yet
	gradient []float32
	err      error
}

// Sample is one volume of the batch. In its tensors the channel is fastest, then x, y and z.
type Sample struct {
	// Values holds each tensor, and Deltas the loss's derivative by each but the input.
	Values, Deltas [][]float32
	// Ring joins the last slice to the first, where convolutions would pad with zeros. It needs those
	// to keep the number of slices.
	Ring bool

	kept     map[int][]float32 // the factors of each dropout layer
	sums     []float64
	gradient []float32
	err      error
}

type worker struct {
	backend *cpu.Backend
	kernel  nn.Kernel // of the present layer
	scratch []float32
}

// NewTape prepares for batches of volumes of dims (z, y, x). Zero threads means all cores.
func NewTape(net *nn.Network, dims [3]int, batch, threads int) (*Tape, error) {
	t := &Tape{net: net, dims: make([][3]int, len(net.Layers)+1), starts: []int{0}, norms: make([]normState, len(net.Layers))}
	for axis, n := range dims {
		sizes, ok := net.Sizes(axis, n)
		if !ok {
			return nil, fmt.Errorf("grad: the network takes no input of size %d", n)
		}
		for tensor, size := range sizes {
			t.dims[tensor][axis] = size
		}
	}
	for i, layer := range net.Layers {
		if !differentiable(layer) {
			return nil, fmt.Errorf("grad: cannot differentiate %s", layer.Name)
		}
		end := t.starts[i]
		for _, part := range learnt(layer.Op) {
			end += len(*part)
		}
		t.starts = append(t.starts, end)
	}
	t.gradient = make([]float32, t.starts[len(net.Layers)])
	for range batch {
		s := &Sample{kept: map[int][]float32{}, gradient: make([]float32, len(t.gradient))}
		for tensor, d := range t.dims {
			size := d[0] * d[1] * d[2] * net.Channels(nn.Tensor(tensor))
			s.Values, s.Deltas = append(s.Values, cpu.NewBuffer(size)), append(s.Deltas, cpu.NewBuffer(size*min(tensor, 1)))
		}
		t.samples = append(t.samples, s)
	}
	threads = parallel.Threads(threads)
	for range min(threads, batch) {
		t.workers = append(t.workers, worker{backend: cpu.New(max(threads/batch, 1))})
	}
	t.team = parallel.NewTeam(len(t.workers))
	return t, nil
}

func differentiable(layer nn.Layer) bool {
	switch op := layer.Op.(type) {
	case *nn.Conv:
		strided := slices.ContainsFunc(op.Axes[:], func(s nn.Sweep) bool { return s.Stride != 1 })
		return op.Slopes == nil && len(layer.Inputs) == 1 && (!strided || layer.Inputs[0] == nn.Input)
	case *nn.Window, *nn.Pointwise, *Norm, *Dropout:
		return true
	}
	return false
}

// Dims returns the size (z, y, x) of a tensor.
func (t *Tape) Dims(tensor nn.Tensor) [3]int { return t.dims[tensor] }

// Step is one batch. Its functions are called for each sample, from several threads.
type Step struct {
	// Fill writes the sample's input, and may make it a ring.
	Fill func(i int, s *Sample)
	// Loss reads the values of the network's outputs, and writes their deltas.
	Loss func(i int, s *Sample)
	// Share is this batch's in the running averages of the batch norms. At 0 they are frozen: they use
	// those averages, and not the batch's own.
	Share float32
	Seed  uint64 // of dropout
}

// Gradient returns the derivative of the samples' summed losses at the network's present weights.
// It lasts until the next call.
func (t *Tape) Gradient(step Step) ([]float32, error) {
	t.each(func(_ *worker, i int, s *Sample) error {
		clear(s.gradient)
		step.Fill(i, s)
		return nil
	})
	for i, layer := range t.net.Layers {
		switch op := layer.Op.(type) {
		case *nn.Conv:
			t.conv(i, op)
		case *nn.Window:
			t.window(i, op)
		case *nn.Pointwise:
			t.pointwise(i, op)
		case *Norm:
			t.pointwise(i, t.normalised(i, op, step.Share))
		case *Dropout:
			t.dropout(i, op, step.Seed)
		}
	}
	t.each(func(_ *worker, i int, s *Sample) error { step.Loss(i, s); return nil })

	clear(t.gradient)
	t.reached = make([]bool, len(t.dims))
	for _, output := range t.net.Outputs() {
		t.reached[output] = true
	}
	for i, layer := range slices.Backward(t.net.Layers) {
		switch op := layer.Op.(type) {
		case *nn.Conv:
			t.convBack(i, op)
		case *nn.Window:
			t.windowBack(i, op)
		case *nn.Pointwise:
			t.pointwiseBack(i, op)
		case *Norm:
			t.normBack(i, op, step.Share == 0)
		case *Dropout:
			t.dropoutBack(i)
		}
	}
	for _, s := range t.samples {
		cpu.Add(t.gradient, s.gradient)
	}
	return t.gradient, t.err
}

// each visits the samples from several threads, and keeps the first error.
func (t *Tape) each(visit func(w *worker, i int, s *Sample) error) {
	for i := range t.workers {
		t.workers[i].kernel = nil
	}
	t.team.For(len(t.samples), func(w, i int) { t.samples[i].err = visit(&t.workers[w], i, t.samples[i]) })
	for _, s := range t.samples {
		if t.err == nil {
			t.err = s.err
		}
	}
}

// planes cuts the values, or the deltas, of a tensor into slices.
func (t *Tape) planes(tensors [][]float32, tensor nn.Tensor) []nn.Plane {
	d, channels := t.dims[tensor], t.net.Channels(tensor)
	var planes []nn.Plane
	for values := range slices.Chunk(tensors[tensor], d[nn.Y]*d[nn.X]*channels) {
		planes = append(planes, nn.Plane{Buffer: cpu.Buffer(values), Rect: image.Rect(0, 0, d[nn.X], d[nn.Y]), Channels: channels})
	}
	return planes
}

// filler writes slice z of a tensor.
type filler func(dst nn.Plane, z int) error

// compute fills a layer's output, with a filler for each sample.
func (t *Tape) compute(layer int, start func(w *worker, s *Sample) filler) {
	t.each(func(w *worker, _ int, s *Sample) (err error) {
		fill := start(w, s)
		for z, dst := range t.planes(s.Values, nn.Tensor(layer+1)) {
			err = errors.Join(err, fill(dst, z))
		}
		return err
	})
}

// contribute is like compute, but adds to the delta of a tensor.
func (t *Tape) contribute(tensor nn.Tensor, start func(w *worker, s *Sample) filler) {
	if tensor == nn.Input {
		return
	}
	t.each(func(w *worker, _ int, s *Sample) (err error) {
		fill := start(w, s)
		for z, dst := range t.planes(s.Deltas, tensor) {
			sum := cpu.Values(dst)
			if t.reached[tensor] {
				w.scratch = slices.Grow(w.scratch[:0], len(sum))[:len(sum)]
				dst.Buffer = cpu.Buffer(w.scratch)
			}
			if err = errors.Join(err, fill(dst, z)); t.reached[tensor] {
				cpu.Add(sum, w.scratch)
			}
		}
		return err
	})
	t.reached[tensor] = true
}

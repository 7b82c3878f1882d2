package nn

import "slices"

// planeID names one z-slice of a tensor.
type planeID struct {
	tensor Tensor
	z      int
}

// step computes some planes of a tensor, or delivers the outputs of some slices.
type step struct {
	tensor  Tensor
	slices  []int
	deliver bool
	frees   []planeID // no later step reads these
}

// perPlane returns a zero for each plane of each tensor.
func perPlane[T any](p *Plan) [][]T {
	table := make([][]T, len(p.sizes[Z]))
	for t, depth := range p.sizes[Z] {
		table[t] = make([]T, depth)
	}
	return table
}

// schedule orders the work for some slices of the outputs; the slices ascend. Each plane is computed once, so nothing along z
// is repeated. A tensor with parts reads those in place of its first input.
//
// With a batch of 1, each plane is computed as late as possible, so a tensor holds only the few planes
// between its writer and its slowest reader. Otherwise runs of up to batch slices go through the network
// layer by layer. Each run's input is uploaded before the layers of the one before, and the first runs are
// shorter, so that the backend need not wait long for its input.
func (p *Plan) schedule(outputs []Tensor, wanted []int, parts [][]Tensor, batch int) []step {
	s := scheduler{Plan: p, parts: parts, batched: batch > 1, lastReader: perPlane[int32](p), alongZ: make([]Resampler, len(p.sizes[Z]))}
	for i := range p.net.Layers {
		s.alongZ[i+1] = p.net.Layers[i].Along(0, Z)
	}
	for span := max(batch/4, 1); len(wanted) > 0; span = min(2*span, batch) {
		count, _ := slices.BinarySearch(wanted, wanted[0]+span)
		s.deliver(outputs, wanted[:count])
		wanted = wanted[count:]
	}
	for t, readers := range s.lastReader {
		for z, reader := range readers {
			if reader > 0 {
				s.steps[reader].frees = append(s.steps[reader].frees, planeID{Tensor(t), z})
			}
		}
	}
	if s.batched {
		s.advanceUploads()
	}
	return slices.DeleteFunc(s.steps, func(s step) bool { return s.slices == nil })
}

type scheduler struct {
	*Plan
	parts   [][]Tensor
	alongZ  []Resampler // how each tensor reads its first input
	batched bool

	steps []step // a batch has one for each tensor, in their order, and then its delivery
	// lastReader holds a step for each plane. It is 0 until the plane is scheduled, as the first
	// step reads nothing, and then -1 until it is read.
	lastReader [][]int32
	reads      []planeID // a stack
	taps       []Tap
}

func (s *scheduler) deliver(outputs []Tensor, wanted []int) {
	for t := range s.alongZ {
		if s.batched {
			s.steps = append(s.steps, step{tensor: Tensor(t)})
		}
	}
	for _, t := range outputs {
		for _, z := range wanted {
			s.reads = append(s.reads, planeID{t, z})
		}
	}
	s.computeReads(0)
	s.steps = append(s.steps, step{slices: wanted, deliver: true})
	s.popReads(0, len(s.steps)-1)
}

// advanceUploads moves each batch's input step to the start of the batch before.
func (s *scheduler) advanceUploads() {
	var later step
	for at := len(s.steps) - len(s.alongZ) - 1; at >= 0; at -= len(s.alongZ) + 1 {
		s.steps[at], later = later, s.steps[at]
	}
	s.steps = slices.Insert(s.steps, 0, later)
}

func (s *scheduler) compute(id planeID) {
	first := len(s.reads)
	s.pushReads(id)
	s.computeReads(first)
	at := len(s.steps) - len(s.alongZ) + int(id.tensor)
	if !s.batched {
		at, s.steps = len(s.steps), append(s.steps, step{tensor: id.tensor})
	}
	s.steps[at].slices = append(s.steps[at].slices, id.z)
	s.lastReader[id.tensor][id.z] = -1
	s.popReads(first, at)
}

func (s *scheduler) computeReads(first int) {
	for _, read := range s.reads[first:] {
		if s.lastReader[read.tensor][read.z] == 0 {
			s.compute(read)
		}
	}
}

// pushReads lists the planes that one is made from.
func (s *scheduler) pushReads(id planeID) {
	if id.tensor == Input {
		return
	}
	inputs := s.net.Layer(id.tensor).Inputs
	swept := inputs[:1]
	if s.parts != nil && s.parts[id.tensor] != nil {
		swept = s.parts[id.tensor]
	}
	s.taps = s.alongZ[id.tensor].Reads(s.taps[:0], id.z, s.sizes[Z][inputs[0]])
	for _, tap := range s.taps {
		for _, t := range swept {
			s.reads = append(s.reads, planeID{t, int(tap.At)})
		}
	}
	for _, t := range inputs[1:] {
		s.reads = append(s.reads, planeID{t, id.z})
	}
}

func (s *scheduler) popReads(first, reader int) {
	for _, read := range s.reads[first:] {
		last := &s.lastReader[read.tensor][read.z]
		*last = max(*last, int32(reader))
	}
	s.reads = s.reads[:first]
}

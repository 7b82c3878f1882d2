package nn

import "slices"

// planeID names one z-slice of a tensor.
type planeID struct {
	tensor Tensor
	z      int
}

// step computes one plane, or delivers the outputs of slice z.
type step struct {
	planeID
	deliver bool
	reads   []planeID
	frees   []planeID // no later step reads these
}

// schedule orders the work for some slices. Each plane is computed once, as late as possible, so a
// tensor holds only the few planes between its writer and its slowest reader, and nothing along z
// is computed twice. A tensor with parts reads those in place of its first input.
func (p *Plan) schedule(wanted []int, parts [][]Tensor) []step {
	var steps []step
	computed := map[planeID]bool{}
	var compute func(id planeID)
	compute = func(id planeID) {
		if computed[id] {
			return
		}
		computed[id] = true
		reads := p.reads(id, parts)
		for _, read := range reads {
			compute(read)
		}
		steps = append(steps, step{planeID: id, reads: reads})
	}
	for _, z := range wanted {
		delivery := step{planeID: planeID{z: z}, deliver: true}
		for _, t := range p.net.Outputs() {
			compute(planeID{t, z})
			delivery.reads = append(delivery.reads, planeID{t, z})
		}
		steps = append(steps, delivery)
	}

	live := computed
	for i := range slices.Backward(steps) {
		for _, read := range steps[i].reads {
			if live[read] {
				live[read] = false
				steps[i].frees = append(steps[i].frees, read)
			}
		}
	}
	return steps
}

func (p *Plan) reads(id planeID, parts [][]Tensor) []planeID {
	if id.tensor == Input {
		return nil
	}
	var reads []planeID
	layer := p.net.Layer(id.tensor)
	for slot, t := range layer.Inputs {
		inputs := []Tensor{t}
		if slot == 0 && parts != nil && parts[id.tensor] != nil {
			inputs = parts[id.tensor]
		}
		for _, tap := range layer.Along(slot, Z).Reads(nil, id.z, p.sizes[Z][t]) {
			for _, input := range inputs {
				reads = append(reads, planeID{input, int(tap.At)})
			}
		}
	}
	return reads
}

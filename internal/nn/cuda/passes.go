package cuda

import "voxroom/internal/nn"

// pass is one launch of a convolution: its slabs that have the same tiling.
type pass struct {
	tiling
	first, slabs int // the first output channel, and how many slabs follow
}

// passes cuts a convolution's output channels into slabs. Its input comes in parts of so many channels.
func (b *Backend) passes(op *nn.Conv, parts []int) (passes []pass) {
	for first := 0; first < op.Out; {
		t := b.slabTiling(op, parts, op.Out-first)
		if len(passes) == 0 || passes[len(passes)-1].tiling != t {
			passes = append(passes, pass{tiling: t, first: first})
		}
		passes[len(passes)-1].slabs++
		first += t.channels
	}
	return passes
}

// slabTiling chooses for the next slab, when so many channels remain.
func (b *Backend) slabTiling(op *nn.Conv, parts []int, remaining int) tiling {
	y := op.Axes[nn.Y]
	for _, t := range b.convTilings {
		switch {
		case t.taps > 1 && (y.Taps%t.taps != 0 || y.Stride > 1):
		case t.sharedBytes(stepsOf(op, parts, t.taps)) > b.sharedBytes:
		case t.channels > widestSlab && (remaining <= widestSlab || remaining > t.channels): // it saves a pass for a few last channels
		case t.channels > 16 && remaining <= t.channels/2:
		case t.byGroups && t.channels == 16 && remaining > 16: // the wider slabs of mma are faster
		default:
			return t
		}
	}
	panic("cuda: no kernel takes 16 channels, one tap at a time")
}

// stepsOf counts the steps of a slab, where each takes so many taps along y.
func stepsOf(op *nn.Conv, parts []int, taps int) (steps int) {
	for _, channels := range parts {
		steps += ceilDiv(op.Taps()/taps*ceilDiv(channels, 8), 4)
	}
	return steps
}

// slabsOfABlock returns how many slabs a block takes in turn, so that they share its input: the most
// that shared memory holds, and that divide the pass.
func (p pass) slabsOfABlock(steps, sharedBytes int) int {
	n := p.slabs
	for p.slabs%n != 0 || n*p.sharedBytes(steps) > sharedBytes {
		n--
	}
	return n
}

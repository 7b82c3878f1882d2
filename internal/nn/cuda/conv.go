package cuda

import (
	"fmt"
	"slices"

	"voxroom/internal/nn"
)

// input is the twin of Input in kernels/input.h.
type input struct {
	parts             [maxParts]plane
	taps, weights     uint64
	steps, firstSteps int32
	strideX, strideY  int32
	gap               int32
	across, down      int32
	slabs             int32
}

type convArgs struct {
	out   output
	in    input
	first int64
}

const (
	maxParts = 2
	// convSources is the word of a convolution's job that holds its first source.
	convSources = 2
	floatRows   = 8 // kRows in kernels/conv_float.h
)

// floatTaps are the values of KY in kernels/conv_float.h.
var floatTaps = []int{7, 5, 3, 1}

type conv struct {
	*buffer
	op       *nn.Conv
	parts    int
	launches []convLaunch
	job      []uint64
}

type convLaunch struct {
	grid grid
	rows int // of a warp; 0 for float planes
	args convArgs
}

func (b *Backend) Conv(op *nn.Conv) (nn.Kernel, error) {
	k, err := b.conv(op, []int{op.In})
	if err != nil {
		return nil, err
	}
	return k, nil
}

// Joins implements [nn.Joiner].
func (k *conv) Joins(channels []int) bool {
	if len(channels) > maxParts || slices.Min(channels) <= maxFloatChannels {
		return false
	}
	joined, err := k.backend.conv(k.op, channels)
	if err == nil {
		k.Free()
		*k = *joined
	}
	return err == nil
}

func (b *Backend) conv(op *nn.Conv, parts []int) (k *conv, err error) {
	k = &conv{op: op, parts: len(parts)}
	var packs []packed
	scale := slices.Repeat([]float32{1}, op.Out)
	if y := op.Axes[nn.Y]; op.In <= maxFloatChannels {
		taps := floatTaps[slices.IndexFunc(floatTaps, func(n int) bool { return n == 1 || y.Taps%n == 0 && y.Stride == 1 && y.Dilation == 1 })]
		k.launches, packs = []convLaunch{{grid: grid{kernel: fmt.Sprint("conv_float_", taps)}}}, []packed{packFloats(op, taps)}
	} else {
		var gains []float32
		gains, scale = gainsOf(op)
		for _, p := range b.passes(op, parts) {
			pack := packFragments(op, parts, gains, p)
			k.launches, packs = append(k.launches, b.launchOf(p, pack.steps, y.Dilation)), append(packs, pack)
		}
	}

	var arrays []array
	gauge, terms := b.gauges.next(), epilogueTerms(scale, op.Bias, op.Slopes)
	for i, p := range packs {
		in, out := &k.launches[i].args.in, &k.launches[i].args.out
		in.steps, in.firstSteps = int32(p.steps), int32(p.firstSteps)
		in.strideX, in.strideY, out.gauge = int32(op.Axes[nn.X].Stride), int32(op.Axes[nn.Y].Stride), gauge
		arrays = append(arrays, array{&in.taps, bytesOf(p.taps)}, array{&in.weights, p.weights}, array{&out.terms, terms})
	}
	k.buffer, err = b.constants(arrays...)
	return k, err
}

func (b *Backend) launchOf(p pass, steps, dilation int) convLaunch {
	slabs := p.slabsOfABlock(steps, b.sharedBytes)
	l := convLaunch{p.grid("conv", b.device), p.rows, convArgs{first: int64(p.first), in: input{gap: 1, slabs: int32(slabs)}}}
	l.grid.blocksY, l.grid.sharedBytes = p.slabs/slabs, slabs*p.sharedBytes(steps)
	if p.taps > 1 {
		l.args.in.gap = int32(dilation)
	}
	return l
}

func (k *conv) Run(dst nn.Plane, src []nn.Plane, residual nn.Plane) error {
	b := k.backend
	k.job = append(k.job[:0], b.address(dst), b.address(residual))
	for _, p := range src {
		k.job = append(k.job, b.address(p))
	}
	for i := range k.launches {
		l := &k.launches[i]
		l.fit(dst, src[:k.parts], residual)
		if err := start(b, &l.grid, &l.args, k.job...); err != nil {
			return err
		}
	}
	return nil
}

// fit lays the launch over planes.
func (l *convLaunch) fit(dst nn.Plane, parts []nn.Plane, residual nn.Plane) {
	in, out := &l.args.in, &l.args.out
	out.dst, out.residual = shapeOf(dst), shapeOf(residual)
	for i, p := range parts {
		in.parts[i] = shapeOf(p)
		in.parts[i].x -= out.dst.x * in.strideX
		in.parts[i].y -= out.dst.y * in.strideY
	}
	if l.rows == 0 {
		l.grid = out.dst.strips(l.grid.kernel, floatRows)
		return
	}
	across, down := ceilDiv(dst.Rect.Dx(), 16), ceilDiv(dst.Rect.Dy(), int(in.gap)*l.rows)*int(in.gap)
	in.across, in.down, l.grid.perJob = int32(across), int32(down), 32*across*down
}

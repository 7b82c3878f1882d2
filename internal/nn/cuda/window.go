package cuda

import (
	"slices"

	"voxroom/internal/nn"
)

type windowArgs struct {
	dst, src        plane
	starts, entries uint64
	gauge           uint64
	isMax, depth    int32
	planes          [maxPlanes]uint64
	weights         [maxPlanes]float32
}

func (b *Backend) Window(dst nn.Plane, src []nn.Plane, taps *nn.WindowTaps) (err error) {
	args := windowArgs{dst: b.planeOf(dst), gauge: b.gauges.shared(), depth: int32(len(src))}
	if args.src, err = b.stack(src, &args.planes); err != nil {
		return err
	}
	copy(args.weights[:], taps.Z)
	if taps.Max {
		args.isMax = 1
	}

	lists := slices.Concat(taps.X[:dst.Rect.Dx()], taps.Y[:dst.Rect.Dy()])
	starts := make([]int32, roundUp(len(lists)+1, 2)) // the entries that follow need 8-byte alignment
	for i, list := range lists {
		starts[i+1] = starts[i] + int32(len(list))
	}
	if args.starts, err = b.staging.sendTable(slices.Concat(bytesOf(starts), bytesOf(slices.Concat(lists...)))); err != nil {
		return err
	}
	args.entries = args.starts + 4*uint64(len(starts))
	return launch(b.device, "window", args.dst.words(), args.dst.blocks(), &args)
}

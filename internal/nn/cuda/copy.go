package cuda

import (
	"voxroom/internal/nn"
)

type placeArgs struct {
	dst, src     plane
	gauge        uint64
	to, channels int32
	groups       int32
	stepX, stepY int32
	_            int32
}

type gatherArgs struct {
	src   plane
	count int64
}

func (b *Backend) Place(dst, src nn.Plane, p nn.Placement) error {
	return b.place(shapeOf(dst), shapeOf(src), p, b.address(dst), b.address(src))
}

func (b *Backend) place(dst, src plane, p nn.Placement, to, from uint64) error {
	const rows = 4 // kPlaceRows
	end := p.To + p.Channels
	if end == int(dst.channels) {
		end = paddedChannels(end)
	}
	groups := ceilDiv(end, 8) - p.To/8
	g := threaded("place", int(src.width)*ceilDiv(int(src.height), rows)*groups, 1)
	return start(b, &g, &placeArgs{
		dst: dst, src: src, gauge: b.gauges.shared(),
		to: int32(p.To), channels: int32(p.Channels), groups: int32(groups),
		stepX: int32(p.Step.X), stepY: int32(p.Step.Y),
	}, to, from, uint64(p.From), uint64(p.Offset.X), uint64(p.Offset.Y))
}

func (b *Backend) Gather(dst []float32, src nn.Plane, pixels []int32) error {
	if len(pixels) == 0 {
		return nil
	}
	dst, from := dst[:len(pixels)*src.Channels], b.address(src)
	both, err := b.staging.reserve(4*(len(pixels)+len(dst)), 4)
	if err != nil {
		return err
	}
	list, values := both.cut(4 * len(pixels))
	copy(list.host, bytesOf(pixels))
	if err := b.device.Send(list.at, list.host); err != nil {
		return err
	}
	b.downloads = append(b.downloads, transfer{values, len(pixels), func(data []byte, i int) { copy(bytesOf(dst[i*src.Channels:]), data) }})
	g := threaded("gather", len(dst), 1)
	if err := start(b, &g, &gatherArgs{shapeOf(src), int64(len(dst))}, values.at, from, list.at); err != nil {
		return err
	}
	return b.staging.wait()
}

package cuda

import (
	"image"

	"voxroom/internal/nn"
)

type placeArgs struct {
	dst, src           plane
	gauge              uint64
	from, to, channels int32
	groups             int32
	stepX, stepY       int32
	offsetX, offsetY   int32
}

type gatherArgs struct {
	src            plane
	pixels, values uint64
	count          int64
}

func (b *Backend) Upload(dst nn.Plane, values []float32) error {
	if dst.Rect.Empty() {
		return nil
	}
	// A copy straight into dst could overtake kernels that still read what is there.
	at, err := b.staging.send(bytesOf(values[:dst.Pixels()*dst.Channels]))
	if err != nil {
		return err
	}
	src := shapeOf(dst.Rect, dst.Channels)
	src.data, src.isFloat = at, 1
	return b.place(b.planeOf(dst), src, nn.Placement{Channels: dst.Channels, Step: image.Pt(1, 1)})
}

func (b *Backend) Place(dst, src nn.Plane, p nn.Placement) error {
	return b.place(b.planeOf(dst), b.planeOf(src), p)
}

func (b *Backend) place(dst, src plane, p nn.Placement) error {
	groups := ceilDiv(p.To+p.Channels, 8) - p.To/8
	return launch(b.device, "place", src.pixels()*groups, 1, &placeArgs{
		dst: dst, src: src, gauge: b.gauges.shared(),
		from: int32(p.From), to: int32(p.To), channels: int32(p.Channels), groups: int32(groups),
		stepX: int32(p.Step.X), stepY: int32(p.Step.Y), offsetX: int32(p.Offset.X), offsetY: int32(p.Offset.Y),
	})
}

func (b *Backend) Gather(dst []float32, src nn.Plane, pixels []int32) error {
	if len(pixels) == 0 {
		return nil
	}
	dst = dst[:len(pixels)*src.Channels]
	both, err := b.staging.reserve(4 * (len(pixels) + len(dst)))
	if err != nil {
		return err
	}
	list, values := both.cut(4 * len(pixels))
	copy(list.host, bytesOf(pixels))
	if err := b.device.Send(list.at, list.host); err != nil {
		return err
	}
	if err := launch(b.device, "gather", len(dst), 1, &gatherArgs{b.planeOf(src), list.at, values.at, int64(len(dst))}); err != nil {
		return err
	}
	if err := b.staging.receive(values, func(data []byte) { copy(bytesOf(dst), data) }); err != nil {
		return err
	}
	return b.staging.wait()
}

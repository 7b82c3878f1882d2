package cuda

import "voxroom/internal/nn"

type curveArgs struct {
	dst, src, gate plane
	table, gauge   uint64
}

type curve struct {
	*buffer
	gauge uint64
}

func (b *Backend) Curve(op *nn.Curve) (nn.Kernel, error) {
	table, err := b.constant(bytesOf([]nn.Curve{*op}))
	if err != nil {
		return nil, err
	}
	return curve{table, b.gauges.next()}, nil
}

func (k curve) Run(dst nn.Plane, src []nn.Plane, gate nn.Plane) error {
	b := k.backend
	args := curveArgs{b.planeOf(dst), b.planeOf(src[0]), b.planeOf(gate), k.at, k.gauge}
	return launch(b.device, "curve", args.dst.words(), args.dst.blocks(), &args)
}

type softmaxArgs struct {
	dst, src plane
	gauge    uint64
	isLog    int64
}

type softmax struct {
	backend *Backend
	args    softmaxArgs
}

func (b *Backend) Softmax(op *nn.Softmax) (nn.Kernel, error) {
	k := &softmax{b, softmaxArgs{gauge: b.gauges.next()}}
	if op.Log {
		k.args.isLog = 1
	}
	return k, nil
}

func (*softmax) Free() {}

func (k *softmax) Run(dst nn.Plane, src []nn.Plane, _ nn.Plane) error {
	k.args.dst, k.args.src = k.backend.planeOf(dst), k.backend.planeOf(src[0])
	return launch(k.backend.device, "softmax", dst.Pixels(), 1, &k.args)
}

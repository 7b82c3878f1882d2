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
	args := curveArgs{shapeOf(dst), shapeOf(src[0]), shapeOf(gate), k.at, k.gauge}
	g := args.dst.strips("curve", 4)
	return start(b, &g, &args, b.address(dst), b.address(gate), b.address(src[0]))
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
	k.args.dst, k.args.src = shapeOf(dst), shapeOf(src[0])
	g := threaded("softmax", dst.Pixels(), 1)
	return start(k.backend, &g, &k.args, k.backend.address(dst), k.backend.address(src[0]))
}

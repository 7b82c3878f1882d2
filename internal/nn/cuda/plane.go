package cuda

import (
	"fmt"
	"image"

	"voxroom/internal/nn"
)

// maxFloatChannels is the most channels of a plane that is kept in single precision.
const maxFloatChannels = 4

// plane is the twin of Plane in kernels/plane.h, which gives the layout.
type plane struct {
	data                uint64
	x, y, width, height int32
	channels            int32
	isFloat, shift      int16
}

func shapeOf(rect image.Rectangle, channels int) plane {
	p := plane{
		x: int32(rect.Min.X), y: int32(rect.Min.Y), width: int32(rect.Dx()), height: int32(rect.Dy()),
		channels: int32(channels),
	}
	switch {
	case channels <= maxFloatChannels:
		p.isFloat = 1
	case channels > 16:
		p.shift = 2
	case channels > 8:
		p.shift = 1
	}
	return p
}

// planeOf describes a plane to the kernels. It panics if the buffer is too small, which on a card
// would overwrite another plane in silence.
func (b *Backend) planeOf(p nn.Plane) plane {
	described := shapeOf(p.Rect, p.Channels)
	if p.Buffer != nil {
		memory := p.Buffer.(*buffer)
		if memory.bytes < b.Size(p.Pixels(), p.Channels) {
			panic(fmt.Sprintf("cuda: %d bytes cannot hold %v × %d channels", memory.bytes, p.Rect, p.Channels))
		}
		described.data = memory.at
	}
	return described
}

// stack gives the addresses of planes that have one shape, and that shape.
func (b *Backend) stack(planes []nn.Plane, addresses *[maxPlanes]uint64) (shape plane, err error) {
	if len(planes) > maxPlanes {
		return shape, fmt.Errorf("cuda: an op reads %d slices at once; the limit is %d", len(planes), maxPlanes)
	}
	for z, p := range planes {
		addresses[z] = 0
		if p.Buffer != nil {
			shape = b.planeOf(p)
			addresses[z] = shape.data
		}
	}
	return shape, nil
}

func (*Backend) Size(pixels, channels int) int {
	p := shapeOf(image.Rectangle{}, channels)
	if p.isFloat != 0 {
		return 4 * pixels * channels
	}
	return 16 * pixels << p.shift * p.blocks()
}

func (p plane) pixels() int { return int(p.width) * int(p.height) }
func (p plane) blocks() int { return ceilDiv(int(p.channels), 32) }

// words counts those of one block: the threads that Group in kernels/plane.h needs.
func (p plane) words() int { return p.pixels() << p.shift }

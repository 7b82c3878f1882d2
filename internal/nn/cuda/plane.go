package cuda

import (
	"fmt"

	"voxroom/internal/nn"
)

// maxFloatChannels is the most channels of a plane that is kept in single precision.
const maxFloatChannels = 4

// plane is the twin of Plane in kernels/plane.h, which gives the layout.
type plane struct {
	_                   uint64
	x, y, width, height int32
	channels            int32
	isFloat, shift      int16
}

// shapeOf describes a plane to the kernels, but for its address.
func shapeOf(p nn.Plane) plane {
	shape := plane{
		x: int32(p.Rect.Min.X), y: int32(p.Rect.Min.Y), width: int32(p.Rect.Dx()), height: int32(p.Rect.Dy()),
		channels: int32(p.Channels), shift: int16(shiftOf(p.Channels)),
	}
	if p.Channels <= maxFloatChannels {
		shape.isFloat = 1
	}
	return shape
}

func shiftOf(channels int) int { return min((channels-1)/8, 2) }

// address returns where a plane is, for work that follows its upload, or 0 if it is absent. It panics
// if the buffer is too small, which on a card would
// overwrite another plane in silence.
func (b *Backend) address(p nn.Plane) uint64 {
	if p.Buffer == nil {
		return 0
	}
	memory := p.Buffer.(*buffer)
	if memory.bytes < b.Size(p.Pixels(), p.Channels) {
		panic(fmt.Sprintf("cuda: %d bytes cannot hold %v × %d channels", memory.bytes, p.Rect, p.Channels))
	}
	memory.settle()
	return memory.at
}

func (*Backend) Size(pixels, channels int) int {
	if channels <= maxFloatChannels {
		return 4 * pixels * channels
	}
	return 16 * pixels << shiftOf(channels) * ceilDiv(channels, 32)
}

// paddedChannels is the twin of padded_channels in kernels/plane.h.
func paddedChannels(channels int) int {
	if channels <= 8 {
		return 8
	}
	return roundUp(channels, 16)
}

// strips is the grid of a kernel that covers the plane with Strip in kernels/jobs.h.
func (p plane) strips(kernel string, rows int) grid {
	return threaded(kernel, int(p.width)*ceilDiv(int(p.height), rows)<<p.shift, ceilDiv(int(p.channels), 32))
}

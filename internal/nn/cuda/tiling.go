package cuda

import "fmt"

// tiling is a tensor-core kernel, and a warp's share of its work; see kernels/gemm.h.
type tiling struct {
	byGroups             bool
	channels, rows, taps int // N, R and KY
	threads, blocks      int // of a block, and on a multiprocessor
}

// These are the kernels of kernels/conv.h and kernels/encode.h, in order of preference.
var (
	convTilings = []tiling{
		{true, 80, 3, 4, 256, 1},
		{true, 64, 3, 4, 256, 1}, {true, 64, 4, 3, 256, 1}, {true, 64, 4, 1, 256, 1},
		{true, 32, 3, 3, 384, 1}, {true, 32, 4, 1, 384, 1},
		{true, 16, 8, 3, 256, 1}, {true, 16, 4, 1, 512, 1},
		{false, 64, 3, 3, 128, 2}, {false, 64, 2, 1, 128, 3},
		{false, 32, 4, 3, 128, 2}, {false, 32, 4, 1, 128, 3},
		{false, 16, 4, 3, 128, 3}, {false, 16, 4, 1, 128, 4},
	}
	encodeTilings = []tiling{
		{true, 64, 2, 1, 512, 1}, {true, 64, 1, 4, 512, 1}, {true, 64, 1, 7, 512, 1}, {true, 64, 1, 8, 384, 1},
		{false, 64, 2, 1, 128, 3},
	}
)

// sharedBytes returns what a slab's weights take of shared memory, for so many steps.
func (t tiling) sharedBytes(steps int) int {
	if !t.byGroups {
		return 0
	}
	return steps * t.taps * t.channels / 8 * fragmentBytes
}

func (t tiling) grid(kind string, device Device) grid {
	if t.byGroups {
		kind = "group_" + kind
	}
	return grid{
		kernel: fmt.Sprintf("%s_%dx%d_%d", kind, t.channels, t.rows, t.taps), threads: t.threads, blocksY: 1,
		resident: t.blocks * device.Multiprocessors(),
	}
}

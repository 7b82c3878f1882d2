package strokes

import (
	"testing"

	"voxroom/internal/volume"
)

func TestRichestSlicesHaveTheMostKindsOfVoxel(t *testing.T) {
	grid := volume.SpacedGrid([3]int{9, 8, 7}, volume.Vec{1, 2, 3})
	codes := make([]uint8, grid.Voxels())
	for n := range codes {
		if n%9 == 2 || n/9%8 == 5 || n/72 == 6 {
			codes[n] = uint8(n)
		}
	}
	if got := RichestSlices(grid, codes); got != (volume.Vec{2, 10, 18}) {
		t.Errorf("they meet at %v", got)
	}
}

package wand_test

import (
	"math/rand/v2"
	"testing"

	"voxroom/internal/analysis"
	"voxroom/internal/explore/wand"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

func ball(grid volume.Grid, centre volume.Vec, radius float64) *structure.Mask {
	return structure.Where(grid.Dims, func(i, j, k int) bool {
		return grid.ToPatient(volume.Vec{float64(i), float64(j), float64(k)}).Sub(centre).Norm() <= radius
	})
}

// find clicks in a noisy scan that is bright within a mask, and whose codes say nothing.
func find(grid volume.Grid, bright *structure.Mask, click [3]int) *wand.Regions {
	scan, random := volume.New(grid, volume.Uint8), rand.New(rand.NewPCG(1, 2))
	bright.Fill(scan.Data, 60)
	for n := range scan.Data {
		scan.Data[n] += uint8(random.IntN(30))
	}
	return wand.Find(scan, &analysis.Analysis{Grid: grid, Codebook: [][]float32{{0}}}, make([]uint8, grid.Voxels()), click)
}

func bestDice(t *testing.T, regions *wand.Regions, truth *structure.Mask) (best float64) {
	t.Helper()
	for n := range regions.Count() {
		mask := regions.Mask(n)
		best = max(best, 2*float64(mask.Intersect(truth).Count())/float64(mask.Count()+truth.Count()))
	}
	return best
}

func TestAnOrganIsPartedFromItsLikeAtANarrowBridge(t *testing.T) {
	grid := volume.SpacedGrid([3]int{130, 50, 24}, volume.Vec{1, 1, 2}) // wider than one lattice
	organ, neighbour := ball(grid, volume.Vec{70, 25, 24}, 16), ball(grid, volume.Vec{103, 25, 24}, 18)
	if both := organ.Union(neighbour); len(both.Objects()) != 1 {
		t.Fatal("the balls do not touch")
	}
	regions := find(grid, organ.Union(neighbour), [3]int{64, 22, 12})
	if alone, together := bestDice(t, regions, organ), bestDice(t, regions, organ.Union(neighbour)); alone < 0.95 || together < 0.95 {
		t.Errorf("Dice %.2f for the organ, and %.2f with its neighbour", alone, together)
	}
}

func TestASmallLesionIsARegion(t *testing.T) {
	grid := volume.SpacedGrid([3]int{40, 40, 40}, volume.Vec{1.5, 1.5, 1.5})
	lesion := ball(grid, volume.Vec{30, 30, 30}, 2.5)
	if dice := bestDice(t, find(grid, lesion, [3]int{20, 20, 20}), lesion); dice < 0.8 {
		t.Errorf("Dice %.2f", dice)
	}
}

func TestAnyCornerOfAnyShapeCanBeClicked(t *testing.T) {
	for _, dims := range [][3]int{{1, 1, 1}, {200, 3, 1}, {1, 70, 97}} {
		regions := find(volume.IndexGrid(dims), structure.Empty(dims), [3]int{dims[0] - 1, 0, dims[2] - 1})
		if regions.Count() == 0 || regions.Mask(regions.Likeliest).Dims() != dims {
			t.Errorf("%v: %d regions", dims, regions.Count())
		}
	}
}

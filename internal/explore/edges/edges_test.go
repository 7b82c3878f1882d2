package edges_test

import (
	"math/rand/v2"
	"testing"

	"voxroom/internal/explore/edges"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

var dims = [3]int{100, 90, 110}

func ball(dims [3]int, at func(axis, n int) int) *structure.Mask {
	return structure.Where(dims, func(i, j, k int) bool {
		return volume.Vec{float64(at(0, i) - 40), float64(at(1, j) - 47), float64(at(2, k) - 58)}.Norm() < 31
	})
}

func TestBoundaryFindsTheEdgeOrElseIsSmooth(t *testing.T) {
	truth := ball(dims, func(_, n int) int { return n })
	for contrast, most := range map[uint8]float64{100: 0.05, 0: 0.8} {
		scan, random := volume.New(volume.IndexGrid(dims), volume.Uint8), rand.New(rand.NewPCG(1, 2))
		truth.Fill(scan.Data, contrast)
		for n := range scan.Data {
			scan.Data[n] += uint8(random.IntN(20))
		}
		l := edges.Lattice{Scan: scan, Box: structure.Box{High: dims}, Dims: [3]int{33, 31, 40}}
		cells := ball(l.Dims, l.Voxel)
		wrong := func(m *structure.Mask) float64 { return float64(m.Subtract(truth).Count() + truth.Subtract(m).Count()) }
		stairs := structure.Where(dims, func(i, j, k int) bool { return cells.At(l.Cell(0, i), l.Cell(1, j), l.Cell(2, k)) })
		if got := wrong(l.Follow(cells)); got > most*wrong(stairs) {
			t.Errorf("contrast %d: %.0f voxels are wrong, against %.0f in the cells' staircase", contrast, got, wrong(stairs))
		}
	}
}

func TestOneBrightCellIsKept(t *testing.T) {
	scan := volume.New(volume.IndexGrid(dims), volume.Uint8)
	speck := structure.FromBox(dims, structure.Box{Low: [3]int{20, 30, 108}, High: [3]int{22, 32, 110}})
	speck.Fill(scan.Data, 50)
	l := edges.Lattice{Scan: scan, Box: structure.Box{Low: [3]int{10, 0, 0}, High: dims}, Dims: [3]int{45, 45, 55}}
	if got := l.Follow(structure.Where(l.Dims, func(x, y, z int) bool { return x == 5 && y == 15 && z == 54 })); !got.Equal(speck) {
		t.Errorf("%d voxels in %v", got.Count(), got.Bounds())
	}
}

package explore_test

import (
	"testing"

	"voxroom/internal/analysis"
	"voxroom/internal/explore"
	"voxroom/internal/preset"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

func TestARangeLeavesOutTheAirAndTheTable(t *testing.T) {
	grid := volume.SpacedGrid([3]int{60, 60, 8}, volume.Vec{2, 2, 2})
	box := func(x0, y0, x1, y1 int) *structure.Mask {
		return structure.FromBox(grid.Dims, structure.Box{Low: [3]int{x0, y0, 0}, High: [3]int{x1, y1, 8}})
	}
	body, lung, rib, table := box(15, 10, 45, 40), box(22, 17, 38, 30), box(15, 20, 17, 24), box(2, 48, 58, 50).Union(box(2, 30, 4, 50))
	tables := &analysis.Analysis{Grid: grid, Counts: []int{1, 1, 1, 1}, Means: []float64{-1000, 40, -800, 700}, Tree: &analysis.Node{Codes: []int{1, 2, 3}}}
	scan, codes := volume.New(grid, volume.Int16), make([]byte, grid.Voxels())
	for code, mask := range []*structure.Mask{body, lung, rib.Union(table)} {
		mask.Fill(codes, byte(1+code))
	}
	for n, code := range codes {
		volume.Samples[int16](scan.Data)[n] = int16(tables.Means[code])
	}
	atlas, err := explore.NewAtlas(tables, codes)
	if err != nil {
		t.Fatal(err)
	}
	if dense := atlas.InRange(scan, &preset.Structure{Low: new(200.0)}); !dense.Equal(rib) {
		t.Errorf("what is dense lies in %v, the rib in %v", dense.Bounds(), rib.Bounds())
	}
	if gas := atlas.InRange(scan, &preset.Structure{High: new(-500.0)}); !gas.Equal(lung) {
		t.Errorf("the gas lies in %v, the lung in %v", gas.Bounds(), lung.Bounds())
	}
}

package strokes

import (
	"strings"
	"testing"

	"voxroom/internal/volume"
)

func markedEverywhere(grid volume.Grid) *volume.Volume {
	v := volume.New(grid, volume.Uint8)
	for n := range v.Data {
		v.Data[n] = uint8(n + 1)
	}
	return v
}

// Equal sides and a tilt, so that neither sizes nor right angles give the answer away.
var obliqueCube = volume.Grid{
	Dims: [3]int{4, 4, 4}, Origin: volume.Vec{-7, 3, 90}, Steps: [3]volume.Vec{{0.8, 0.6, 0}, {-0.6, 0.8, 0}, {0, 1, 3}},
	Known: volume.Known{Oriented: true, Scaled: true},
}

func TestMarksInAll48AxisOrdersLandWhereTheyWereDrawn(t *testing.T) {
	scan := obliqueCube
	position := func(g volume.Grid, n int) volume.Vec {
		return g.ToPatient(volume.Vec{float64(n % 4), float64(n / 4 % 4), float64(n / 16)})
	}
	for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		for flips := range 8 {
			grid := scan
			for axis, from := range order {
				if grid.Steps[axis] = scan.Steps[from]; flips>>axis&1 == 1 {
					grid.Origin, grid.Steps[axis] = grid.Origin.Add(scan.Steps[from].Scale(3)), scan.Steps[from].Scale(-1)
				}
			}
			marks, err := ReadMarks(markedEverywhere(grid), scan)
			must(t, err)
			for n := range grid.Voxels() {
				if position(scan, marks[n+1][0]).Sub(position(grid, n)).Norm() > 1e-9 {
					t.Fatalf("order %v, flips %03b: voxel %d moved", order, flips, n)
				}
			}
		}
	}
}

func TestMarksThatCannotBePlacedAreRefused(t *testing.T) {
	bare := volume.IndexGrid(obliqueCube.Dims)
	madeUp := bare
	madeUp.Oriented = true
	changed := func(g volume.Grid, change func(*volume.Grid)) volume.Grid {
		change(&g)
		return g
	}
	for _, c := range []struct {
		marks, scan volume.Grid
		want        string
	}{
		{changed(obliqueCube, func(g *volume.Grid) { g.Dims[2]-- }), obliqueCube, "another grid"},
		{changed(obliqueCube, func(g *volume.Grid) { g.Origin[0] += 0.5 }), obliqueCube, "another grid"},
		{changed(obliqueCube, func(g *volume.Grid) { g.Steps[0] = g.Steps[0].Scale(-1) }), obliqueCube, "another grid"},
		{changed(obliqueCube, func(g *volume.Grid) { g.Steps[2] = g.Steps[2].Scale(1.1) }), obliqueCube, "another grid"},
		{changed(bare, func(g *volume.Grid) { g.Dims[0]++ }), bare, "another grid"},
		{bare, obliqueCube, "could be mirrored"},
		{changed(madeUp, func(g *volume.Grid) { g.Steps[0][0] = -1 }), bare, "flipped"},
		{madeUp, bare, ""},
	} {
		_, err := ReadMarks(markedEverywhere(c.marks), c.scan)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("marks on %v, scan on %v: want %q, got %v", c.marks, c.scan, c.want, err)
		}
	}
}

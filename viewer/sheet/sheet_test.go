package sheet_test

import (
	"image"
	"testing"

	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/export"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/viewer/sheet"
)

// A bright block lies to the patient's left of a ball, behind it and above it, whichever way the file's axes run.
func TestCutsAreInRadiologicalConvention(t *testing.T) {
	plain := synth.AxialGrid([3]int{60, 60, 60}, volume.Vec{1, 1, 1})
	mirrored := plain
	mirrored.Origin, mirrored.Steps = plain.Origin.Scale(-1), [3]volume.Vec{{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}}
	for _, grid := range []volume.Grid{plain, mirrored} {
		v := volume.New(grid, volume.Uint8)
		mask := structure.Where(grid.Dims, func(i, j, k int) bool {
			p := grid.ToPatient(volume.Vec{float64(i), float64(j), float64(k)})
			if min(p[0], p[1], p[2]) > -6 {
				v.Data[(k*60+j)*60+i] = 200
			}
			return p.Norm() < 5
		})
		ball := export.Structure{Structure: api.Structure{Name: "ball", Colour: [3]uint8{255, 0, 0}}, Voxels: mask}
		picture, err := sheet.Drawer(volume.Window{Center: 100, Width: 200}, false)(&export.Set{Volume: v}, ball)
		if err != nil {
			t.Fatal(err)
		}
		for n, towards := range []image.Point{{1, 1}, {1, -1}, {1, -1}} {
			middle := image.Pt(picture.Bounds().Dx()*(2*n+1)/6, 256)
			for _, corner := range []image.Point{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}} {
				at := middle.Add(corner.Mul(100))
				if level, _, _, _ := picture.At(at.X, at.Y).RGBA(); (level > 0x8000) != (corner == towards) {
					t.Errorf("steps %v, cut %d: the corner %v has level %#x", grid.Steps, n, corner, level)
				}
			}
			outlined := false
			for x := middle.X; x < middle.X+40; x++ {
				red, green, _, _ := picture.At(x, middle.Y).RGBA()
				outlined = outlined || red > 2*green
			}
			if !outlined {
				t.Errorf("cut %d has no outline", n)
			}
		}
	}
}

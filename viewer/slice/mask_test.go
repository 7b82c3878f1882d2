package slice_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"voxroom/internal/explore"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
	"voxroom/viewer/viewertest"
)

var (
	red   = explore.Layer{Colour: explore.Colour{1, 0, 0}}
	green = explore.Layer{Colour: explore.Colour{0, 1, 0}}
)

func TestMasksAreDrawnVoxelForVoxelWhateverTheTiltAndGaps(t *testing.T) {
	random, axes := rand.New(rand.NewPCG(3, 4)), slice.PatientAxes().Turned(volume.Vec{1, 2, 3}.Unit(), 0.7)
	v := volume.New(volume.Grid{Dims: [3]int{37, 22, 5}, Steps: [3]volume.Vec{axes[0].Scale(0.7), axes[1].Scale(0.7), axes[2]}}, volume.Uint8)
	for k, z := range []float64{0, 4, 5.08, 12.08, 13} {
		v.Geometry.Origins[k] = volume.Vec{-100, 50, 900 + z}
	}
	scan, mask := loaded(v), structure.FromRows(v.Dims, structure.Box{Low: [3]int{3, 0, 1}, High: [3]int{37, 15, 4}}, func(j, k int, line []bool) {
		for i := range line {
			line[i] = (i*i+7*j*j+k+i*j)%5 < 2
		}
	})
	for k := range v.Dims[2] {
		// Mirrored and transposed views walk the runs backwards, and across the rows.
		for view := range 4 {
			plane := acquired(v, k)
			if view&1 != 0 {
				plane.Right = plane.Right.Scale(-1)
			}
			if view&2 != 0 {
				plane.Right, plane.Down, plane.Width, plane.Height = plane.Down, plane.Right, plane.Height, plane.Width
			}
			picture := paint(slice.Request{Scan: scan, Plane: plane, Ramp: byteRamp, Overlay: slice.Overlay{
				Masks: []explore.MaskLayer{{Mask: mask, Layer: red, Mark: true}}, MaskScan: scan, Line: 1,
			}})
			for range 400 {
				i, j := random.IntN(v.Dims[0]), random.IntN(v.Dims[1])
				x, y := plane.Project(v.Geometry.Position(float64(i), float64(j), k))
				if drawn := picture.RGBAAt(int(x), int(y)).R > 0; drawn != mask.At(i, j, k) {
					t.Fatalf("view %d: voxel (%d, %d, %d) is drawn: %v", view, i, j, k, drawn)
				}
			}
		}
	}
}

func TestMasksOfAnotherScanLieInTheirPlaceAndFollowEdits(t *testing.T) {
	var painter slice.Painter
	request := slice.Request{
		Scan: loaded(viewertest.Phantom(viewertest.Axial())), Ramp: slice.Ramp{Black: 5000, White: 6000},
		Plane: slice.Plane{Right: volume.Vec{1, 0, 0}, Down: volume.Vec{0, 1, 0}, Pixel: 0.5, Width: 300, Height: 300},
	}
	for _, g := range viewertest.Orientations() {
		layers := []explore.MaskLayer{{Mask: viewertest.Ball(g, viewertest.Markers[0], 14), Layer: red}, {Mask: viewertest.Ball(g, viewertest.Markers[2], 12), Layer: green}}
		request.Overlay = slice.Overlay{Masks: layers, MaskScan: slice.NewScan(viewertest.Phantom(g)), Fill: true, Line: 2}
		picture, _ := painter.Paint(request)
		if blobs := viewertest.Blobs(picture, picture.Rect, 1, viewertest.Coloured); len(blobs) != 1 || request.Plane.At(blobs[0].X, blobs[0].Y).Sub(viewertest.Markers[0]).Norm() > 0.5 {
			t.Fatalf("steps %v: the left marker is drawn as %v", g.Steps, blobs)
		}
		layers[1].Mask = viewertest.Ball(g, viewertest.Markers[1], 10)
		if picture, changed := painter.Paint(request); !changed || !bytes.Equal(picture.Pix, paint(request).Pix) {
			t.Fatalf("steps %v: an edit does not give the picture of a fresh start", g.Steps)
		}
	}
}

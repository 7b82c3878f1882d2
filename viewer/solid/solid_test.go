package solid_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
	"voxroom/viewer/solid"
	"voxroom/viewer/viewertest"
)

var roomy = solid.Limits{Voxels: 1 << 30, Side: 2048}

func atlas(t *testing.T, g volume.Grid) *explore.Atlas {
	t.Helper()
	a, err := explore.NewAtlas(viewertest.Analysis(g))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func voxel(dims [3]int, n int) volume.Vec {
	return volume.Vec{float64(n % dims[0]), float64(n / dims[0] % dims[1]), float64(n / dims[0] / dims[1])}
}

func TestReducedArraysFitAndKeepTheirPlace(t *testing.T) {
	a, scan := atlas(t, viewertest.Axial()), slice.NewScan(viewertest.Phantom(viewertest.Axial()))
	scan.MarkLoaded(0, scan.Dims[2])
	for _, limits := range []solid.Limits{{Voxels: 30000, Side: 2048}, {Voxels: 1 << 30, Side: 40}} {
		labels, grey := solid.NewLabels(a, limits), solid.NewGrey(scan, limits)
		for _, g := range []volume.Grid{labels.Grid, grey.Grid} {
			if g.Voxels() > limits.Voxels || max(g.Dims[0], g.Dims[1], g.Dims[2]) > limits.Side || !labels.Reduced || !grey.Reduced {
				t.Errorf("%v was to fit %v, and say so", g.Dims, limits)
			}
		}
		for n, code := range labels.Codes {
			if want, _ := a.CodeAt(labels.Grid.ToPatient(voxel(labels.Grid.Dims, n))); code != want {
				t.Fatalf("reduced voxel %d has code %d, want %d", n, code, want)
			}
		}
		for n, level := range grey.Values {
			near := grey.Grid.ToPatient(voxel(grey.Grid.Dims, n)).Sub(viewertest.Markers[0]).Norm() < 10
			if value := grey.Low + float64(level)/math.MaxUint16*(grey.High-grey.Low); near && math.Abs(value-viewertest.Marker) > 0.1 {
				t.Fatalf("the left marker has the value %v", value)
			}
		}
	}
}

func TestNoSkipJumpsOverAStructure(t *testing.T) {
	a := atlas(t, viewertest.Grid([3]volume.Vec{{1.5, 0, 0}, {0, 1.5, 0}, {0, 0, 1.5}}))
	labels, channels := solid.NewLabels(a, roomy), solid.ChannelsOf(explore.NewSelection(a).Table())
	cells := solid.NewCells(labels.Grid)
	clearances, random, longest := cells.Clearances(labels.Fillings(channels)), rand.New(rand.NewPCG(7, 8)), 0.0
	for range 200000 {
		n := random.IntN(len(a.Codes))
		from := voxel(a.Grid.Dims, n)
		cell := (int(from[2])/cells.Side*cells.Dims[1]+int(from[1])/cells.Side)*cells.Dims[0] + int(from[0])/cells.Side
		skip := float64(clearances[cell])
		to := from.Add(volume.Vec{2*random.Float64() - 1, 2*random.Float64() - 1, 2*random.Float64() - 1}.Scale(skip))
		if code, _ := a.CodeAt(a.Grid.ToPatient(to)); channels[code] != channels[a.Codes[n]] {
			t.Fatalf("a skip of %v from %v crosses a surface", skip, from)
		}
		longest = max(longest, skip)
	}
	if longest < 16 {
		t.Errorf("the longest skip through an empty body is %v voxels", longest)
	}
}

func TestPickLooksThroughVeilsAndStopsAtTheCut(t *testing.T) {
	a := atlas(t, viewertest.Axial())
	selection := explore.NewSelection(a)
	selection.Toggle(explore.Root)
	scan := slice.NewScan(viewertest.Phantom(viewertest.Axial()))
	scan.MarkLoaded(0, scan.Dims[2])
	scene := solid.Scene{Grey: solid.NewGrey(scan, roomy), Ramp: slice.Ramp{Black: -160, White: 240}, Labels: solid.NewLabels(a, roomy), Table: selection.Table(), Plane: slice.Plane{Pixel: 1, Width: 200, Height: 200}}
	scene.Plane.Right, scene.Plane.Down = slice.PatientAxes().Screen(slice.Coronal)
	pick := func(x, y float64) int {
		at, ok := scene.Pick(x, y)
		if code, _ := a.CodeAt(at); ok {
			return int(code)
		}
		return -1
	}
	for pixel, want := range map[[2]float64]int{{142, 100}: viewertest.LeftCode, {58, 100}: viewertest.TissueCode, {100, 100}: viewertest.FrontCode, {5, 5}: -1} {
		if got := pick(pixel[0], pixel[1]); got != want {
			t.Errorf("pixel %v picks code %d, want %d", pixel, got, want)
		}
	}
	scene.CutNormal = volume.Vec{0, 1, 0}
	if got := pick(100, 100); got != viewertest.TissueCode {
		t.Errorf("with the front cut away, the middle picks code %d", got)
	}

	scene.CutNormal, scene.Table = volume.Vec{}, nil
	for mip, want := range map[bool]int{false: viewertest.TissueCode, true: viewertest.LeftCode} {
		if scene.MIP = mip; pick(142, 100) != want {
			t.Errorf("in the image, MIP %v, the left marker's pixel picks code %d", mip, pick(142, 100))
		}
	}
	scene.MIP, scene.Masks = false, solid.NewMasks(scan, []explore.MaskLayer{{Mask: viewertest.Ball(a.Grid, viewertest.Markers[2], 9), Layer: explore.Layer{Opacity: 0.5}}}, nil, roomy)
	if on, beside := pick(100, 64), pick(100, 100); on != viewertest.HeadCode || beside != -1 {
		t.Errorf("on a mask and beside it, codes %d and %d are picked", on, beside)
	}
}

func TestSilhouettesAreSeenFromTheFront(t *testing.T) {
	pictures := solid.NewSilhouettes(atlas(t, viewertest.Orientations()[29]))
	for code, want := range map[int][2]float64{viewertest.LeftCode: {0.78, 0.5}, viewertest.HeadCode: {0.5, 0.26}} {
		picture := pictures.Of([]int{code})
		blobs, side := viewertest.Blobs(picture, picture.Rect, 10, viewertest.Bright), float64(picture.Rect.Dx())
		if len(blobs) != 1 || math.Hypot(blobs[0].X/side-want[0], blobs[0].Y/side-want[1]) > 0.03 {
			t.Errorf("code %d is drawn at %v", code, blobs)
		}
	}
}

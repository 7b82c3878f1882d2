package render_test

import (
	"image"
	"image/color"
	"math"
	"runtime"
	"slices"
	"testing"

	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer/render"
	"voxroom/viewer/slice"
	"voxroom/viewer/solid"
	"voxroom/viewer/viewertest"
)

const side = 160

// studio draws scenes in a context of its own. Subtests would run on other threads.
type studio struct {
	t         *testing.T
	raycaster *render.Raycaster
	screen    render.Screen
}

func newStudio(t *testing.T) studio {
	runtime.LockOSThread()
	if err := render.StartHeadless(); err != nil {
		t.Fatal(err)
	}
	return studio{t, render.NewRaycaster(), render.NewOffscreen(image.Pt(side, side))}
}

// scene shows the phantom from the front, a millimetre to the pixel, with the given codes in the
// given layers.
func (s studio) scene(g volume.Grid, layers map[int]explore.Layer) solid.Scene {
	scan := slice.NewScan(viewertest.Phantom(g))
	scan.MarkLoaded(0, g.Dims[2])
	atlas, err := explore.NewAtlas(viewertest.Analysis(g))
	if err != nil {
		s.t.Fatal(err)
	}
	scene := solid.Scene{
		Plane: slice.Plane{Pixel: 1, Width: side, Height: side}, Grey: solid.NewGrey(scan, render.Limits()), Ramp: slice.Ramp{Black: 200, White: 1000},
	}
	scene.Plane.Right, scene.Plane.Down = slice.PatientAxes().Screen(slice.Coronal)
	if layers != nil {
		scene.Labels, scene.Table = solid.NewLabels(atlas, render.Limits()), table(layers)
	}
	return scene
}

func table(layers map[int]explore.Layer) *explore.Table {
	t := &explore.Table{}
	for code, layer := range layers {
		t.Layers = append(t.Layers, layer)
		t.LayerOf[code], t.Shades[code] = uint16(len(t.Layers)), layer.Colour
	}
	return t
}

// draw returns the picture once it is finished.
func (s studio) draw(scene solid.Scene, pace render.Pace) *image.RGBA {
	for {
		picture, again, err := s.raycaster.Draw(scene, pace)
		if err != nil {
			s.t.Fatal(err)
		}
		if !again {
			s.screen.Show(picture, image.Rect(0, 0, side, side))
			return s.screen.Capture()
		}
	}
}

var (
	red   = explore.Layer{Colour: explore.Colour{1, 0, 0}, Opacity: 1}
	green = explore.Layer{Colour: explore.Colour{0, 1, 0}, Opacity: 1}
	veil  = explore.Layer{Colour: explore.Colour{0, 0, 1}, Opacity: 0.4}
)

func reddish(c color.RGBA) bool  { return int(c.R) > int(c.G)+20 }
func greenish(c color.RGBA) bool { return int(c.G) > int(c.R)+20 }
func lit(c color.RGBA) bool      { return max(c.R, c.G, c.B) > 20 }

func hasBlobAt(picture *image.RGBA, match func(color.RGBA) bool, x, y float64) bool {
	for _, blob := range viewertest.Blobs(picture, picture.Rect, 50, match) {
		if math.Hypot(blob.X-x, blob.Y-y) < 1.5 {
			return true
		}
	}
	return false
}

func TestTheLeftIsOnTheRightInEveryOrientation(t *testing.T) {
	s := newStudio(t)
	for _, g := range viewertest.Orientations() {
		structures := s.draw(s.scene(g, map[int]explore.Layer{viewertest.LeftCode: red, viewertest.HeadCode: green}), render.Whole)
		if !hasBlobAt(structures, reddish, 80+42, 80) || !hasBlobAt(structures, greenish, 80, 80-36) {
			t.Errorf("steps %v: structures at %v", g.Steps, viewertest.Blobs(structures, structures.Rect, 1, lit))
		}
		if grey := s.draw(s.scene(g, nil), render.Whole); !hasBlobAt(grey, lit, 80+42, 80) || !hasBlobAt(grey, lit, 80, 80-36) {
			t.Errorf("steps %v: grey markers at %v", g.Steps, viewertest.Blobs(grey, grey.Rect, 1, lit))
		}
	}
}

func TestAMIPShowsTheHighestValueOfEachRay(t *testing.T) {
	s := newStudio(t)
	scene := s.scene(viewertest.Orientations()[19], nil)
	scene.MIP, scene.Ramp = true, slice.Ramp{Black: 1305, White: 30}
	picture := s.draw(scene, render.Whole)
	if marker, tissue := picture.RGBAAt(80+42, 80).G, picture.RGBAAt(80-42, 80).G; marker != 21 || tissue != 255 {
		t.Errorf("inverted, the left marker has level %d and the tissue on the right %d", marker, tissue)
	}
}

func TestSurfacesAreInDepthOrderAndTheCutShowsTheImage(t *testing.T) {
	s := newStudio(t)
	scene := s.scene(viewertest.Axial(), map[int]explore.Layer{viewertest.LeftCode: red, viewertest.FrontCode: green, viewertest.TissueCode: veil})
	if c := s.draw(scene, render.Whole).RGBAAt(80, 80); !greenish(c) || int(c.B) < int(c.R)+20 {
		t.Errorf("the front marker under a blue veil is %v", c)
	}

	// Seen along the line through both markers, the nearer hides the other.
	sight := viewertest.Markers[1].Sub(viewertest.Markers[0]).Unit()
	scene.Plane.Centre = viewertest.Markers[0]
	for sign, nearer := range map[float64]func(color.RGBA) bool{1: reddish, -1: greenish} {
		scene.Plane.Right = scene.Plane.Down.Cross(sight.Scale(sign))
		if c := s.draw(scene, render.Whole).RGBAAt(80, 80); !nearer(c) {
			t.Errorf("looking along %v gives %v", sight.Scale(sign), c)
		}
	}

	scene.Plane.Centre, scene.Plane.Right = volume.Vec{}, volume.Vec{1, 0, 0}
	scene.Table, scene.CutNormal, scene.Ramp = table(map[int]explore.Layer{viewertest.FrontCode: green}), volume.Vec{0, 1, 0}, slice.Ramp{Black: -70, White: 185}
	if c := s.draw(scene, render.Whole).RGBAAt(80, 80); c != (color.RGBA{100, 100, 100, 255}) {
		t.Errorf("tissue on the cut is %v, want level 100", c)
	}
}

func TestABallOfFewVoxelsIsRound(t *testing.T) {
	s := newStudio(t)
	const voxel = 3.0
	scene := s.scene(viewertest.Grid([3]volume.Vec{{voxel, 0, 0}, {0, voxel, 0}, {0, 0, voxel}}), map[int]explore.Layer{viewertest.LeftCode: red})
	scene.Plane.Centre, scene.Plane.Pixel = viewertest.Markers[0], 0.2
	picture := s.draw(scene, render.Whole)
	least, most := math.Inf(1), 0.0
	for degrees := range 360 {
		sin, cos := math.Sincos(float64(degrees) * math.Pi / 180)
		radius := 0.0
		for lit(picture.RGBAAt(int(80+radius*cos), int(80+radius*sin))) {
			radius++
		}
		least, most = min(least, radius*0.2), max(most, radius*0.2)
	}
	// The corners of bare voxels would stand out by half a voxel or more.
	if most-least > voxel/3 || math.Abs(least-14) > voxel/3 {
		t.Errorf("a ball of radius 14 mm is drawn with radii from %.1f to %.1f mm", least, most)
	}
}

func TestRefinementEndsInTheWholePicture(t *testing.T) {
	s := newStudio(t)
	scene := s.scene(viewertest.Axial(), map[int]explore.Layer{viewertest.LeftCode: red, viewertest.TissueCode: veil})
	scene.Plane.Width, scene.Plane.Height, scene.Plane.Pixel = 4*side, 4*side, 0.25
	refined := s.draw(scene, render.Resting)
	s.raycaster.Forget()
	if whole := s.draw(scene, render.Whole); string(whole.Pix) != string(refined.Pix) || !lit(whole.RGBAAt(80, 80)) {
		t.Error("the pictures differ, or are empty")
	}
}

func TestSkippingCubesChangesNoPicture(t *testing.T) {
	s := newStudio(t)
	scene := s.scene(viewertest.Grid([3]volume.Vec{{-1.3, 0, 0}, {0, 1.5, 0.3}, {0, 0, 1.7}}), nil)
	plain := *scene.Grey
	plain.Extremes.Values = slices.Repeat([][2]uint16{{0, math.MaxUint16}}, len(plain.Extremes.Values))
	for n, ramp := range []slice.Ramp{{Black: 200, White: 1000}, {Black: -160, White: 240}, {Black: 1305, White: 30}} {
		for _, mip := range []bool{false, true} {
			scene.Ramp, scene.MIP = ramp, mip
			scene.Plane.Right, scene.Plane.Down = slice.PatientAxes().Turned(volume.Vec{1, 2, 3}.Unit(), float64(n)).Screen(slice.Coronal)
			unskipped := scene
			unskipped.Grey = &plain
			got, want, wrong := s.draw(scene, render.Whole), s.draw(unskipped, render.Whole), 0
			for at, level := range want.Pix {
				if math.Abs(float64(level)-float64(got.Pix[at])) > 2 {
					wrong++
				}
			}
			if wrong > 0 || !slices.ContainsFunc(want.Pix, func(level byte) bool { return level > 0 && level < 255 }) {
				t.Errorf("%+v, MIP %v: %d levels differ, or the picture is empty", ramp, mip, wrong)
			}
		}
	}
}

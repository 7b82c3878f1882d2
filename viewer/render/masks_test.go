package render_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer/render"
	"voxroom/viewer/slice"
	"voxroom/viewer/solid"
	"voxroom/viewer/viewertest"
)

func ball(g volume.Grid, centre volume.Vec, radius float64, layer explore.Layer) explore.MaskLayer {
	return explore.MaskLayer{Mask: viewertest.Ball(g, centre, radius), Layer: layer}
}

func TestMasksLieInTheirPlaceWithAndWithoutAPreview(t *testing.T) {
	s := newStudio(t)
	for n := 0; n < 48; n += 5 {
		g := viewertest.Orientations()[n]
		scene := s.scene(g, map[int]map[int]explore.Layer{1: {viewertest.HeadCode: green}}[n%2])
		scene.Masks = solid.NewMasks(slice.NewScan(viewertest.Phantom(g)), []explore.MaskLayer{ball(g, viewertest.Markers[0], 14, red)}, scene.Labels, render.Limits())
		if picture := s.draw(scene, render.Whole); !hasBlobAt(picture, reddish, 80+42, 80) || hasBlobAt(picture, greenish, 80, 80-36) != (n%2 == 1) {
			t.Errorf("steps %v: structures at %v", g.Steps, viewertest.Blobs(picture, picture.Rect, 1, lit))
		}
	}
}

func TestAMaskTintsAMIPOnlyWhereItHoldsTheHighestValue(t *testing.T) {
	s, g := newStudio(t), viewertest.Orientations()[19]
	scene := s.scene(g, nil)
	scene.MIP, scene.Ramp = true, slice.Ramp{Black: 1305, White: 30}
	plain := s.draw(scene, render.Whole).RGBAAt(80, 80)
	// The second ball lies behind the front marker, which is brighter.
	layers := []explore.MaskLayer{ball(g, viewertest.Markers[0], 14, red), ball(g, volume.Vec{}, 8, red)}
	scene.Masks = solid.NewMasks(slice.NewScan(viewertest.Phantom(g)), layers, nil, render.Limits())
	picture := s.draw(scene, render.Whole)
	if left, middle, right := picture.RGBAAt(80+42, 80), picture.RGBAAt(80, 80), picture.RGBAAt(80-42, 80); !reddish(left) || middle != plain || right.G != 255 {
		t.Errorf("the left marker is %v, the front one %v and the tissue on the right %v", left, middle, right)
	}
}

func TestNestedMasksShowThroughEachOtherAndOnTheCut(t *testing.T) {
	s, g := newStudio(t), viewertest.Axial()
	scene, scan := s.scene(g, nil), slice.NewScan(viewertest.Phantom(g))
	greenVeil := explore.Layer{Colour: green.Colour, Opacity: 0.3}
	// The outer ones come last, and so lie on top.
	scene.Masks = solid.NewMasks(scan, []explore.MaskLayer{
		ball(g, volume.Vec{}, 8, red), ball(g, volume.Vec{}, 16, greenVeil), ball(g, volume.Vec{}, 24, veil),
	}, nil, render.Limits())
	picture := s.draw(scene, render.Whole)
	if core, middle, rim := picture.RGBAAt(80, 80), picture.RGBAAt(92, 80), picture.RGBAAt(100, 80); core.R < middle.R+40 || middle.G < rim.G+20 || rim.B < 40 {
		t.Errorf("from the middle outwards the colours are %v, %v and %v", core, middle, rim)
	}
	scene.CutNormal, scene.Ramp = volume.Vec{0, 1, 0}, slice.Ramp{Black: -70, White: 185}
	picture = s.draw(scene, render.Whole)
	if core, far := picture.RGBAAt(80, 80), picture.RGBAAt(25, 80); !reddish(core) || far.R != 100 || far.B != 100 {
		t.Errorf("the cut has %v in the core, and %v in tissue far from every mask", core, far)
	}
}

func TestEditsOfMasksEndInThePictureOfAFreshStart(t *testing.T) {
	s, g, random := newStudio(t), viewertest.Grid([3]volume.Vec{{1.5, 0, 0}, {0, 1.5, 0}, {0, 0, 1.5}}), rand.New(rand.NewPCG(1, 2))
	scene, scan := s.scene(g, map[int]explore.Layer{viewertest.HeadCode: green}), slice.NewScan(viewertest.Phantom(g))
	layers := []explore.MaskLayer{ball(g, viewertest.Markers[0], 14, red), ball(g, viewertest.Markers[1], 20, veil)}
	for edit := range 10 {
		layer := &layers[random.IntN(2)]
		dab := viewertest.Ball(g, volume.Vec{random.Float64() - 0.5, random.Float64() - 0.5, random.Float64() - 0.5}.Scale(90), 10)
		switch edit % 5 {
		case 2:
			layer.Mask = layer.Mask.Subtract(viewertest.Ball(g, viewertest.Markers[edit%2], 18))
		case 4:
			layer.Opacity = 1.4 - layer.Opacity
		default:
			layer.Mask = layer.Mask.Union(dab)
		}
		scene.Masks = solid.NewMasks(scan, layers, scene.Labels, render.Limits())
		updated := s.draw(scene, render.Whole)
		s.raycaster.Forget()
		if !bytes.Equal(updated.Pix, s.draw(scene, render.Whole).Pix) {
			t.Fatalf("after edit %d the picture is not that of a fresh start", edit)
		}
	}
}

func TestWhileStructuresArePreparedNoOtherScanOrSideShowsAndNothingIsLeftOver(t *testing.T) {
	s, g := newStudio(t), viewertest.Axial()
	render.Hurry(t)
	first, second := s.scene(g, map[int]explore.Layer{viewertest.LeftCode: red}), s.scene(g, map[int]explore.Layer{viewertest.HeadCode: green})
	masked, scan := first, slice.NewScan(viewertest.Phantom(g))
	masked.Masks = solid.NewMasks(scan, []explore.MaskLayer{ball(g, viewertest.Markers[1], 20, veil)}, first.Labels, render.Limits())
	behind := masked
	behind.Plane.Right = behind.Plane.Right.Scale(-1)
	for _, last := range []solid.Scene{first, masked, behind, second} {
		s.raycaster.Forget()
		want := s.draw(last, render.Whole)
		for _, calls := range []int{1, 9, 20} {
			s.draw(first, render.Whole)
			for range calls {
				if picture, _, err := s.raycaster.Draw(masked, render.Moving); picture == nil || err != nil {
					t.Fatalf("the scan's last picture is gone: %v", err)
				}
			}
			if picture, _, _ := s.raycaster.Draw(last, render.Resting); (last == second || last == behind) && s.raycaster.Preparing() && picture != nil {
				t.Error("a picture of another scan or side stands while the structures are prepared")
			}
			if !bytes.Equal(s.draw(last, render.Resting).Pix, want.Pix) {
				t.Errorf("interrupted after %d frames, the picture is not that of a fresh start", calls)
			}
		}
	}
}

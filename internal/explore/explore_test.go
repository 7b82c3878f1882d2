package explore_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

const (
	tissue = viewertest.TissueCode
	left   = viewertest.LeftCode
	front  = viewertest.FrontCode
	head   = viewertest.HeadCode
)

func phantom(t *testing.T) *explore.Selection {
	t.Helper()
	atlas, err := explore.NewAtlas(viewertest.Analysis(viewertest.Axial()))
	if err != nil {
		t.Fatal(err)
	}
	return explore.NewSelection(atlas)
}

// unfolded has every node of the phantom listed.
func unfolded(t *testing.T) *explore.Selection {
	t.Helper()
	s := phantom(t)
	for id := range s.Atlas.Nodes {
		if !s.IsSplit(explore.NodeID(id)) {
			s.ToggleSplit(explore.NodeID(id))
		}
	}
	return s
}

func shown(s *explore.Selection) (codes []int) {
	for code, layer := range s.Table().LayerOf {
		if layer > 0 {
			codes = append(codes, code)
		}
	}
	return codes
}

func wantShown(t *testing.T, s *explore.Selection, want ...int) {
	t.Helper()
	if got := shown(s); !slices.Equal(got, want) {
		t.Fatalf("codes %v are shown, want %v", got, want)
	}
}

func TestOpeningShowsTheBrightStructureWholeAndSplittingColoursItsParts(t *testing.T) {
	s := phantom(t)
	if wantShown(t, s, left, front, head); len(s.Table().Layers) != 1 || s.Table().Layers[0].Opacity != 1 {
		t.Errorf("it opens with %v", s.Table().Layers)
	}
	s = unfolded(t)
	wantShown(t, s, left, front, head)
	colours := map[explore.Colour]bool{}
	for _, layer := range s.Table().Layers {
		colours[layer.Colour] = true
	}
	if len(colours) != 3 {
		t.Errorf("three structures have %d colours", len(colours))
	}
}

func TestWideningAndNarrowingFollowThePickedVoxel(t *testing.T) {
	s := unfolded(t)
	if s.Pick(viewertest.AirCode) {
		t.Error("the outside can be picked")
	}
	s.Pick(front) // the smallest marker, which size alone would never choose
	wantShown(t, s, left, front, head)
	s.Isolate(s.Current())
	steps := [][]int{{front}, {front, head}, {left, front, head}, {tissue, left, front, head}}
	for _, want := range steps {
		wantShown(t, s, want...)
		s.Widen()
	}
	for _, want := range slices.Backward(steps) {
		wantShown(t, s, want...)
		s.Narrow()
	}
}

func TestTheWidestStructureIsSeeThroughButVisible(t *testing.T) {
	s := unfolded(t)
	s.Toggle(explore.Root)
	table := s.Table()
	if body := table.Layers[table.LayerOf[tissue]-1].Opacity; body <= 0.1 || body >= 0.5 {
		t.Errorf("the body has opacity %v", body)
	}
	if marker := table.Layers[table.LayerOf[front]-1].Opacity; marker != 1 {
		t.Errorf("a marker has opacity %v", marker)
	}

	s.Pick(tissue)
	look := s.Look(s.Current())
	look.Colour, look.Opacity = explore.Colour{1, 0, 0}, 0.9
	s.SetLook(s.Current(), look)
	if got := s.Table().Layers[table.LayerOf[tissue]-1]; got != (explore.Layer{Colour: look.Colour, Opacity: 0.9}) {
		t.Errorf("the user's look became %v", got)
	}
}

func TestAnyEditsUndoAndRedoAndNeverShowTheOutside(t *testing.T) {
	s, random := phantom(t), rand.New(rand.NewPCG(1, 2))
	row := func() explore.NodeID { return s.Rows()[random.IntN(len(s.Rows()))] }
	edits := []func(){
		func() { s.Toggle(row()) }, func() { s.Isolate(row()) }, func() { s.ToggleSplit(row()) },
		s.Widen, s.Narrow, s.Reset, s.AddCurve, func() { s.UseCurves(!s.UsesCurves()) },
	}
	var history viewer.History
	s.Record = history.Record
	for range 500 {
		s.Pick(byte(random.IntN(5)))
		before := s.Table()
		edits[random.IntN(len(edits))]()
		after := s.Table()
		if after.LayerOf[viewertest.AirCode] != 0 {
			t.Fatal("the outside is shown")
		}
		if after == before {
			continue
		}
		if history.Undo(); !reflect.DeepEqual(s.Table(), before) {
			t.Fatal("undo did not bring the picture back")
		}
		if history.Redo(); !reflect.DeepEqual(s.Table(), after) {
			t.Fatal("redo did not bring the edit back")
		}
	}
}

func TestACurveSelectsByItsDotProductInSpectralOrder(t *testing.T) {
	s := phantom(t)
	// The order is 0, 2, 1, so the middle of the curve weighs feature 2, which only the front marker has.
	peak := explore.Curve{Points: []explore.Point{{X: 0, Y: 0}, {X: 0.5, Y: 1}, {X: 1, Y: 0}}, Threshold: 0.5}
	if got := s.Atlas.Select(peak); !slices.Equal(got, []int{front}) {
		t.Errorf("selected %v", got)
	}
	peak.Threshold = 0.1
	if got := s.Atlas.Select(peak); !slices.Equal(got, []int{tissue, front}) {
		t.Errorf("with a low threshold, selected %v", got)
	}
}

func TestCurvesStartFromVoxelsAndOneDragIsOneUndo(t *testing.T) {
	s := phantom(t)
	var history viewer.History
	s.Record = history.Record
	s.UseCurves(true)
	for _, code := range []byte{head, left} {
		s.Pick(code)
		s.AddCurve()
	}
	wantShown(t, s, left, head)

	history.Hold(true)
	for _, threshold := range []float64{0.95, 0.99, 1} {
		curve := s.Curves()[0]
		curve.Threshold = threshold
		s.SetCurve(0, curve)
	}
	history.Hold(false)
	wantShown(t, s, left)
	history.Undo()
	wantShown(t, s, left, head)
	history.Undo()
	wantShown(t, s, head)
}

func TestCodesOfAnotherGridAreRefused(t *testing.T) {
	tables, codes := viewertest.Analysis(viewertest.Axial())
	if _, err := explore.NewAtlas(tables, codes[1:]); err == nil {
		t.Error("no error")
	}
}

func TestAVolumeOfNothingButAirHasNoStructures(t *testing.T) {
	tables, codes := viewertest.Analysis(viewertest.Axial())
	clear(codes)
	tables.Counts = []int{len(codes), 0, 0, 0, 0}
	atlas, err := explore.NewAtlas(tables, codes)
	if err != nil {
		t.Fatal(err)
	}
	s := explore.NewSelection(atlas)
	wantShown(t, s)
	s.UseCurves(true)
	s.AddCurve()
	wantShown(t, s)
}

func TestAPieceIsWhatSharedFacesJoinToTheClick(t *testing.T) {
	grid, random := volume.IndexGrid([3]int{13, 9, 7}), rand.New(rand.NewPCG(11, 12))
	for range 50 {
		tables, codes := viewertest.Analysis(grid)
		tables.Counts = []int{1, 1, 1, 1, 1}
		for n := range codes {
			codes[n] = byte(random.IntN(5))
		}
		seed := volume.Vec{6, 4, 3}
		codes[(3*9+4)*13+6] = front
		atlas, err := explore.NewAtlas(tables, codes)
		if err != nil {
			t.Fatal(err)
		}
		s := explore.NewSelection(atlas)
		s.ToggleSplit(explore.Root)
		s.Toggle(explore.Root)
		s.Pick(front)
		for range 3 {
			s.Narrow()
		}
		s.KeepPiece(seed)
		s.Widen() // to the front and head markers

		want := map[volume.Vec]bool{}
		var grow func(p volume.Vec)
		grow = func(p volume.Vec) {
			if code, ok := atlas.CodeAt(p); ok && code >= front && !want[p] {
				want[p] = true
				for _, step := range grid.Steps {
					grow(p.Add(step))
					grow(p.Sub(step))
				}
			}
		}
		grow(seed)
		for n, code := range s.Drawn().Codes {
			if p := (volume.Vec{float64(n % 13), float64(n / 13 % 9), float64(n / 13 / 9)}); (s.Table().LayerOf[code] > 0) != want[p] {
				t.Fatalf("voxel %v is wrongly shown or hidden", p)
			}
		}
		if s.Piece() != len(want) {
			t.Fatalf("the piece has %d voxels, want %d", s.Piece(), len(want))
		}
		if s.KeepAll(); s.Drawn() != atlas {
			t.Fatal("the other parts do not come back")
		}
	}
}

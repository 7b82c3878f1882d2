package viewer_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/explore"
	"voxroom/internal/preset"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/solid"
	"voxroom/viewer/viewertest"
)

// analyseWithNames gives series a a model that shows what is dense, and has a research class.
func (d *desk) analyseWithNames() {
	tables, codes := viewertest.Analysis(viewertest.Axial())
	tables.View, tables.Research, tables.Classes = preset.View{Mode: preset.Structures}, true, []string{"air", "tissue", "left", "front", "head"}
	tables.Structures = []preset.Structure{
		{Name: "Dense", Colour: "#ff8000", Low: new(200.0), Shown: true},
		{Name: "Gas", Colour: "#0000ff", High: new(-500.0)},
		{Name: "Lesion", Colour: "#ff0000", Classes: []string{"left"}, Shown: true},
	}
	d.daemon.Finish("a", tables, codes)
	d.await("the analysis", func() bool { return d.Reading.Structures() != nil })
	d.settle()
}

func (d *desk) wantNamed(want string) {
	d.t.Helper()
	d.settle()
	got := ""
	for _, row := range d.Reading.NamedRows() {
		got += fmt.Sprintf("%s %v; ", row.Name, row.Shown)
	}
	if got != want {
		d.t.Errorf("the named structures are %q, want %q", got, want)
	}
}

func TestNamedStructuresOpenShownAndResearchWaitsToBeAskedFor(t *testing.T) {
	d := reading(t, phantom())
	d.analyseWithNames()
	r := d.Reading
	flagged := func() bool {
		return slices.Contains(d.captions(viewer.Axial).Flags, "Research output: not for diagnosis")
	}
	d.wantNamed("Dense true; Gas false; ")
	if scene := r.Scene(r.Plane(viewer.Solid, paneSide, paneSide)); scene.Masks == nil || scene.Table != nil || flagged() || d.structuresInPane(viewer.Axial) > 0 {
		t.Errorf("it opens with %+v", scene)
	}
	millilitres := func(row int) float64 { return float64(r.NamedRows()[row].Mask.Count()) * 12 / 1000 }
	if balls := 4 * math.Pi / 3 * (14*14*14 + 10*10*10 + 12*12*12) / 1000; math.Abs(millilitres(0)/balls-1) > 0.03 {
		t.Errorf("the markers have %v mL, want %v", millilitres(0), balls)
	}

	r.Structures().Toggle(explore.Root)
	d.wantNamed("Dense false; Gas false; ")
	r.History.Undo()
	r.ToggleNamed(1)
	if d.wantNamed("Dense true; Gas true; "); millilitres(1) > 0 {
		t.Errorf("%v mL of the air around the body count as gas in it", millilitres(1))
	}
	if got := d.structuresInPane(viewer.Axial); got != 2 {
		t.Errorf("once the user has ticked, %d markers are drawn on the slice", got)
	}

	r.ToggleResearch()
	d.wantNamed("Dense true; Gas true; Lesion true; ")
	if lesion := r.NamedRows()[2].Mask; !flagged() || !r.Scan.InMask(lesion, viewertest.Markers[0]) || r.Scan.InMask(lesion, viewertest.Markers[1]) {
		t.Errorf("flagged: %v; the lesion is in %v", flagged(), lesion.Bounds())
	}
	r.History.Undo()
	if d.wantNamed("Dense true; Gas true; "); flagged() {
		t.Error("hidden research output is still flagged")
	}
}

// openWith has a scan analysed by a model that shows one structure, and returns the 3D view as it is from then on.
func openWith(t *testing.T, scan *volume.Volume, view preset.View, s preset.Structure, more ...preset.Structure) (*desk, func() solid.Scene) {
	d := reading(t, scan)
	tables, codes := viewertest.Analysis(viewertest.Axial())
	s.Name, s.Colour, s.Shown = "Shown", "#ff8000", true
	tables.View, tables.Structures = view, append([]preset.Structure{s}, more...)
	d.daemon.Finish("a", tables, codes)
	d.await("the structure", func() bool { rows := d.Reading.NamedRows(); return len(rows) > 0 && rows[0].Mask != nil })
	d.settle()
	return d, func() solid.Scene { return d.Reading.Scene(d.Reading.Plane(viewer.Solid, paneSide, paneSide)) }
}

func TestABrainOpensWholeAndWithoutOneTheImageOpensCut(t *testing.T) {
	head := synth.Brain(synth.AxialGrid([3]int{70, 80, 70}, volume.Vec{3, 3, 3}), volume.Vec{80, 100, 75}, 500, true)
	for scan, found := range map[*volume.Volume]bool{head: true, phantom(): false} {
		d, scene := openWith(t, scan, preset.View{Mode: preset.Grey, Cut: "axial"}, preset.Structure{Organ: preset.Brain})
		if row := d.Reading.NamedRows()[0]; (scene().Masks != nil) != found || d.Reading.ShowsCut() == found || (row.Measures == "not found") == found {
			t.Errorf("with a brain: %v; it measures %q, and is cut: %v", found, row.Measures, d.Reading.ShowsCut())
		}
	}
}

func TestAnOrganNeverHidesWhatIsShownInIt(t *testing.T) {
	d, _ := openWith(t, phantom(), preset.View{Mode: preset.Grey}, preset.Structure{Organ: preset.Brain}, preset.Structure{Name: "Bright", Low: new(200.0)})
	opaque := d.Reading.NamedRows()[0].Opacity
	d.Reading.ToggleNamed(1)
	d.wantNamed("Shown false; Bright true; ")
	d.Reading.ToggleNamed(0)
	d.wantNamed("Shown true; Bright true; ")
	if veiled := d.Reading.NamedRows()[0].Opacity; opaque != 1 || veiled > 0.3 {
		t.Errorf("its opacity is %v alone, and %v around another", opaque, veiled)
	}
}

func TestAModelsOwnStructureTintsItsMIPAndATickedOneIsASurface(t *testing.T) {
	d, scene := openWith(t, phantom(), preset.View{Mode: preset.MIP, Inverted: true}, preset.Structure{Low: new(200.0)})
	if s := scene(); !s.MIP || s.Masks == nil || s.Ramp.Black <= s.Ramp.White {
		t.Errorf("it opens with %+v", s)
	}
	if d.Reading.ToggleNamed(0); !scene().MIP || scene().Masks != nil {
		t.Errorf("unticked, it shows %+v", scene())
	}
	if d.Reading.ToggleNamed(0); scene().MIP || scene().Masks == nil {
		t.Errorf("ticked, it shows %+v", scene())
	}
}

func TestAMaskShowsWithItsOwnMeanOnEachSeriesOfItsFrame(t *testing.T) {
	d := newDesk(t, &viewertest.Daemon{}, "a")
	halved := viewertest.Phantom(viewertest.Orientations()[21])
	halved.SetRescale(volume.Rescale{Slope: 0.5})
	for id, frame := range map[string]string{"a": "1.1", "b": "1.1", "c": "1.2"} {
		row := series(id, "Doe^Jane", api.Ready)
		row.Study, row.Identity.FrameUID = "one", frame
		d.daemon.Put(row, map[bool]*volume.Volume{true: phantom(), false: halved}[id == "a"])
	}
	d.settle()
	r := d.Reading
	r.Kept.Add(0, viewer.Found{Name: "Ball", Mask: viewertest.Ball(viewertest.Axial(), viewertest.Markers[0], 9)})
	r.ToggleCompare("b")
	r.ToggleCompare("c")
	for n, want := range []string{"Mean 1200 HU", "Mean 600 HU", ""} {
		each := r.Compared()[n]
		var means []viewer.Mean
		d.await("the mean", func() bool {
			if each.Scan == nil || each.Scan.Missing() > 0 {
				return false
			}
			means = each.Captions(viewer.Axial, each.Plane(viewer.Axial, paneSide, paneSide)).Means
			return len(means) > 0 || want == ""
		})
		drawn := len(each.Picture(each.Plane(viewer.Axial, paneSide, paneSide), 1).Overlay.Masks) > 0
		if drawn != (want != "") || len(means) > 0 && means[0].Text != want {
			t.Errorf("series %s: drawn %v, with %v", each.Series.ID, drawn, means)
		}
	}
}

package viewer_test

import (
	"strings"
	"testing"

	"voxroom/internal/api"
	"voxroom/internal/explore"
	"voxroom/internal/preset"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

func TestAChosenModelReplacesTheAnalysisAndOpensItsOwnWay(t *testing.T) {
	d := reading(t, phantom())
	d.analyse("a")
	d.await("the structures", func() bool { return d.Reading.Structures() != nil })
	r := d.Reading
	r.Touch()
	r.Scroll(viewer.Axial, 3)
	first, place := r.Structures(), r.Crosshair

	d.analyse("a")
	d.await("the news of an analysis that nobody here asked for", r.Reanalysed)
	if d.settle(); r.Structures() != first {
		t.Fatal("an analysis that the user did not ask for replaces theirs")
	}
	r.TakeNewAnalysis()
	d.settle()
	d.await("the second analysis", func() bool { return r.Structures() != first })

	r.SetModel("pet")
	d.await("the queue", r.Analysing)
	tables, codes := viewertest.Analysis(viewertest.Axial())
	tables.Model, tables.View = "pet", preset.View{Mode: preset.MIP, From: "left", Inverted: true}
	d.daemon.Finish("a", tables, codes)
	d.await("the chosen model", func() bool { return r.Structures().Atlas.Model == "pet" })
	scene := r.Scene(r.Plane(viewer.Solid, paneSide, paneSide))
	if c := d.captions(viewer.Solid); !scene.MIP || scene.Ramp.Black < scene.Ramp.White || c.Left != "A" || r.Crosshair != place || d.structuresInPane(viewer.Axial) > 0 {
		t.Errorf("it opens as %+v with %+v", r.Viewpoint, c)
	}
}

func TestAnotherVolumeIsAnalysedOnDemandAndEachKeepsItsOwn(t *testing.T) {
	d := reading(t, phantom(), phantom())
	d.analyse("a")
	r := d.Reading
	d.await("the structures", func() bool { return r.Structures() != nil })
	first := r.Structures()
	show := func(index int) {
		r.ShowVolume(index)
		d.await("the volume", func() bool { return r.Index == index })
	}
	if show(1); r.Structures() != nil || r.Analysed() {
		t.Fatal("the second volume has the first one's structures")
	}
	r.AnalyseVolume()
	d.await("its structures", func() bool { return r.Structures() != nil })
	second := r.Structures()
	if show(0); second == first || r.Structures() != first {
		t.Error("the first volume does not get its own structures back")
	}
}

func TestAnImportOpensItsMainSeriesButNeverUnderTheUsersHand(t *testing.T) {
	d := reading(t, phantom())
	d.daemon.Put(series("scout", "Roe^Richard", api.Ready), filled([3]int{8, 8, 2}, 1))
	d.daemon.Put(series("main", "Roe^Richard", api.Ready), phantom())
	d.daemon.Put(api.Series{ID: "cut", State: api.Failed, Reason: "Roe.dcm is cut short"})
	notice := func() string {
		d.await("the import", func() bool { return d.Importing() == "" })
		notice, detail, ok := d.Notice()
		if ok {
			d.Dismiss()
		}
		return notice.Title + ": " + detail
	}

	d.Import([]string{"scout", "main"})
	d.Reading.Touch()
	if got := notice(); d.OpenID() != "a" || !strings.Contains(got, "in the worklist") {
		t.Errorf("series %s is open, with the notice %q", d.OpenID(), got)
	}
	d.Import([]string{"cut"})
	if got := notice(); d.OpenID() != "a" || !strings.Contains(got, "cut short") {
		t.Errorf("series %s is open, with the notice %q", d.OpenID(), got)
	}
	d.HideIdentity = true
	d.Import([]string{"scout", "main", "cut"})
	if got := notice(); d.OpenID() != "main" || !strings.Contains(got, "Some of the files") || strings.Contains(got, "Roe") {
		t.Errorf("series %s is open, with the notice %q", d.OpenID(), got)
	}
}

func TestTheModelsCutGivesWayToStructuresAndTheUsersDoesNot(t *testing.T) {
	d := reading(t, phantom())
	tables, codes := viewertest.Analysis(viewertest.Axial())
	tables.View = preset.View{Mode: preset.Grey, Cut: "coronal"}
	d.daemon.Finish("a", tables, codes)
	r := d.Reading
	d.await("the cut", r.ShowsCut)
	if r.Structures().Toggle(explore.Root); r.ShowsCut() {
		t.Error("the model's cut hides the structures")
	}
	if r.CutOpen(viewer.Coronal); !r.ShowsCut() {
		t.Error("the user's cut does not show")
	}
}

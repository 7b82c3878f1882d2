package viewer_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

func janeIn(id, study, frame string) api.Series {
	return api.Series{ID: id, Study: study, State: api.Ready, Identity: volume.Identity{
		PatientName: "Doe^Jane", PatientID: "1", BirthDate: "19700101", StudyDate: study + "0101", Accession: "A" + study, FrameUID: frame,
	}}
}

// beside opens the phantom with its structures, and another series beside it.
func beside(t *testing.T, row api.Series, v *volume.Volume) (d *desk, companion *viewer.Reading) {
	daemon := &viewertest.Daemon{}
	daemon.Put(janeIn("ct", "2024", "frame"), phantom())
	daemon.Put(row, v)
	d = newDesk(t, daemon, "ct")
	d.analyse("ct")
	d.await("the structures", func() bool { return d.showsImage() && d.Reading.Structures() != nil })
	d.Reading.ToggleCompare(row.ID)
	companion = d.Reading.Tiles()[1].Reading
	d.await("the companion", func() bool { return companion.Scan != nil })
	return d, companion
}

func TestPriorsMatchOnIDIssuerAndBirthDateAndNeverOnBlanks(t *testing.T) {
	type change = func(*volume.Identity)
	same := func(*volume.Identity) {}
	for name, c := range map[string]struct {
		both, prior change
		match       bool
	}{
		"all the same":           {same, same, true},
		"married since":          {func(id *volume.Identity) { id.Issuer = "H" }, func(id *volume.Identity) { id.PatientName = "Roe^Jane" }, true},
		"no issuer, other name":  {same, func(id *volume.Identity) { id.PatientName = "Roe^Jane" }, false},
		"no issuer and no name":  {func(id *volume.Identity) { id.PatientName = "" }, same, false},
		"another issuer":         {same, func(id *volume.Identity) { id.Issuer = "H" }, false},
		"another ID":             {same, func(id *volume.Identity) { id.PatientID = "2" }, false},
		"another birth date":     {same, func(id *volume.Identity) { id.BirthDate = "19700102" }, false},
		"both lack an ID":        {func(id *volume.Identity) { id.PatientID = "" }, same, false},
		"both lack a birth date": {func(id *volume.Identity) { id.BirthDate = "" }, same, false},
	} {
		daemon, current, prior := &viewertest.Daemon{}, janeIn("now", "2024", ""), janeIn("then", "2020", "")
		c.both(&current.Identity)
		c.both(&prior.Identity)
		c.prior(&prior.Identity)
		daemon.Put(current, filled([3]int{2, 2, 2}, 0))
		daemon.Put(prior, filled([3]int{2, 2, 2}, 0))
		d := newDesk(t, daemon, "now")
		d.settle()
		if d.Reading.ToggleCompare("then"); d.Reading.Compares("then") != c.match || len(d.Reading.Comparable()) == 1 != c.match {
			t.Errorf("%s: compared is %v", name, d.Reading.Compares("then"))
		}
	}
}

func TestSeriesOfOneFrameAreLinkedByPositionAndShareStructures(t *testing.T) {
	// Other slices, in the opposite order, with other values.
	pet := viewertest.Phantom(viewertest.Grid([3]volume.Vec{{-1.5, 0, 0}, {0, 1.5, 0}, {0, 0, -1.5}}))
	pet.Unit, pet.Rescale = "SUV", slices.Repeat([]volume.Rescale{{Slope: 0.01}}, pet.Dims[2])
	d, companion := beside(t, janeIn("pet", "2024", "frame"), pet)
	d.Reading.Scroll(viewer.Axial, 12)
	d.Reading.Zoom(viewer.Axial, 2, volume.Vec{5, 5, 0})
	led, plane := d.Reading.Plane(viewer.Axial, paneSide, paneSide), companion.Plane(viewer.Axial, paneSide, paneSide)
	if plane.Centre[2] != 36 || plane.At(3, 4).Sub(led.At(3, 4)).Norm() > 1e-9 {
		t.Errorf("the planes are %v and %v", led, plane)
	}
	if companion.Scroll(viewer.Axial, 2); d.Reading.Crosshair[2] != 33 {
		t.Errorf("two slices down the other series, the first is at %v", d.Reading.Crosshair)
	}
	if companion.Picture(plane, 1).Overlay.Atlas != d.Reading.Structures().Atlas {
		t.Error("the structures are not shown on it")
	}
	d.await("the means", func() bool { return len(companion.Captions(viewer.Axial, plane).Means) == 1 })
	var mean float64
	text := companion.Captions(viewer.Axial, plane).Means[0].Text
	if _, err := fmt.Sscanf(text, "Mean %f SUV", &mean); err != nil || math.Abs(mean-12) > 0.6 {
		t.Errorf("a marker of 12 SUV has the %s", text)
	}

	compared := d.Reading
	d.daemon.Put(series("other", "Roe^Richard", api.Ready), phantom())
	d.Open("other")
	if d.settle(); d.Reading == compared || len(d.Reading.Compared()) != 1 {
		t.Error("the comparison outlives its patient")
	}
}

func TestSeriesOfOneModelOpenWithOneWindow(t *testing.T) {
	tables, codes := viewertest.Analysis(viewertest.Axial())
	tables.Windows = []volume.Window{{Name: "Stroke", Center: 35, Width: 35}}
	daemon := &viewertest.Daemon{}
	for id, model := range map[string]string{"ct": "", "alike": tables.Model, "unlike": "another"} {
		row := janeIn(id, "2024", "frame")
		row.Model = model
		daemon.Put(row, phantom())
	}
	daemon.Finish("ct", tables, codes)
	d := newDesk(t, daemon, "ct")
	d.settle()
	for n, id := range []string{"alike", "unlike"} {
		d.Reading.ToggleCompare(id)
		companion := d.Reading.Compared()[1+n]
		if d.await("the companion", func() bool { return companion.Scan != nil }); (companion.Window == tables.Windows[0]) != (id == "alike") {
			t.Errorf("%s opens with %v", id, companion.Window)
		}
	}
}

func TestAComparedCTWithNoUnitGetsHUAndItsPresets(t *testing.T) {
	row, v := janeIn("nifti", "2024", "frame"), phantom()
	row.Type, v.Unit, v.Modality = "ct-body", "", ""
	if _, companion := beside(t, row, v); companion.Unit() != "HU" || len(companion.Presets()) != 5 {
		t.Errorf("unit %q, presets %v", companion.Unit(), companion.Presets())
	}
}

func TestAPriorIsDatedAlignedByHandAndGetsNoStructures(t *testing.T) {
	prior := phantom()
	for k := range prior.Geometry.Origins {
		prior.Geometry.Origins[k][2] += 500
	}
	d, companion := beside(t, janeIn("old", "2020", "another frame"), prior)
	flags := func() string {
		return strings.Join(companion.Captions(viewer.Axial, companion.Plane(viewer.Axial, paneSide, paneSide)).Flags, "; ")
	}
	if !strings.Contains(flags(), "Prior study  ·  1 Jan 2020; Not registered") || companion.Picture(companion.Plane(viewer.Axial, 9, 9), 1).Overlay.Atlas != nil {
		t.Errorf("it has structures, or the flags %q", flags())
	}
	companion.Align(volume.Vec{0, 0, 30})
	if d.Reading.Scroll(viewer.Axial, 1); companion.Crosshair[2] != 533 || strings.Contains(flags(), "No slice") {
		t.Errorf("it is at %v, with the flags %q", companion.Crosshair, flags())
	}
	if d.Reading.Scroll(viewer.Axial, 20); !strings.Contains(flags(), "No slice at this position") {
		t.Errorf("beyond its end it has the flags %q", flags())
	}
}

func TestAStudyOpensByAccessionOrUIDAndNeverLeavesAnotherPatientShowing(t *testing.T) {
	daemon, withUID, twin := &viewertest.Daemon{}, janeIn("b", "2021", ""), janeIn("d", "2022", "")
	withUID.Identity.StudyUID, twin.Identity.PatientID = "1.2.3", "2"
	for _, row := range []api.Series{janeIn("a", "2020", ""), withUID, janeIn("c", "2022", ""), twin} {
		daemon.Put(row, filled([3]int{2, 2, 2}, 0))
	}
	d := newDesk(t, daemon, "")
	d.settle()
	for _, c := range [][3]string{{"A2020", "a", ""}, {"A2022", "", "several studies"}, {"1.2.3", "b", ""}, {"A2030", "", "no study"}} {
		answer := d.AskLater(viewer.Request{Study: c[0]})
		d.Update()
		if err := <-answer; d.OpenID() != c[1] || (err == nil) != (c[2] == "") || !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%s opens %q, with the error %v", c[0], d.OpenID(), err)
		}
	}
	daemon.Put(janeIn("late", "2030", ""), filled([3]int{2, 2, 2}, 0))
	d.await("the study that was asked for last", func() bool { return d.OpenID() == "late" })
}

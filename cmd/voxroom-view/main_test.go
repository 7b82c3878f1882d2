package main

import (
	"context"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

var jane = volume.Identity{
	PatientName: "Doe^Jane %s%n##", PatientID: "1", BirthDate: "19700101", StudyDate: "20240101", Accession: "A1",
	StudyUID: "2.25.1", SeriesUID: "2.25.11", FrameUID: "2.25.111", Description: "山田",
}

func dicom(v *volume.Volume, id volume.Identity) func(string) error {
	return func(dir string) error {
		_, err := synth.WriteDICOM(dir, v, id)
		return err
	}
}

// backwards is a grid whose every axis runs against the patient's.
func backwards() volume.Grid {
	return viewertest.Grid([3]volume.Vec{{-2, 0, 0}, {0, -2, 0}, {0, 0, -3}})
}

func listed(api.Series) bool { return true }

func TestScreenshotWaitsForTheStructuresAndKeepsLeftAndRight(t *testing.T) {
	for name, write := range map[string]func(string) error{
		"DICOM": dicom(viewertest.Phantom(backwards()), jane),
		"NIfTI": func(dir string) error {
			return nifti.Write(filepath.Join(dir, "scan.nii.gz"), viewertest.Phantom(viewertest.Orientations()[37]))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.receive(write)
			s.find(listed)
			picture := s.screenshot("--size", size)
			keep(t, picture)
			if !showsThePhantom(picture) || !hasStructuresInEveryPane(picture) {
				t.Errorf("sides right: %v; structures in every pane: %v", showsThePhantom(picture), hasStructuresInEveryPane(picture))
			}
			if got := sides(picture, pane(viewer.Solid), viewertest.Coloured); got != "right top" {
				t.Errorf("the 3D view has structures at %q", got)
			}
		})
	}
}

func TestWithIdentityHiddenTwoPatientsScreenshotsAreTheSame(t *testing.T) {
	richard := volume.Identity{PatientName: "Roe^Richard", PatientID: "22", BirthDate: "19500505", Sex: "M", StudyDate: "20190909", Description: "Roe"}
	var open, hidden []image.Image
	for _, id := range []volume.Identity{jane, richard} {
		s := newSite(t)
		s.receive(dicom(viewertest.Phantom(viewertest.Orientations()[0]), id))
		row := s.find(listed)
		open, hidden = append(open, s.screenshot(row.ID, "--size", size)), append(hidden, s.screenshot(row.ID, "--size", size, "--hide-identity"))
	}
	for p := range viewer.Solid + 1 {
		if alike(open[0], open[1], pane(p)) {
			t.Errorf("pane %d does not say whose it is", p)
		}
	}
	if !alike(hidden[0], hidden[1], hidden[0].Bounds()) {
		keep(t, hidden[0])
		keep(t, hidden[1])
		t.Error("with identity hidden, the pictures differ")
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	s := newSite(t)
	if empty := s.screenshot(); empty.Bounds().Size() != image.Pt(1920, 1080) || inked(empty, image.Rect(400, 300, 1500, 800)) < 200 {
		t.Error("an empty worklist gives no picture that says so")
	}
	s.receive(func(dir string) error {
		path := filepath.Join(dir, "cut.nii")
		must(t, nifti.Write(path, viewertest.Phantom(backwards())))
		return os.Truncate(path, 5000)
	})
	damaged, out := s.find(func(row api.Series) bool { return row.State == api.Failed }), filepath.Join(s.dir, "never.png")
	for _, c := range []struct {
		args   []string
		status int
		cause  string
	}{
		{[]string{damaged.ID, "--screenshot", out}, 1, damaged.Reason},
		{[]string{"nobody", "--screenshot", out}, 1, `no series "nobody"`},
		{[]string{"--study", "A9", "--screenshot", out}, 1, "no study"},
		{[]string{"--socket", filepath.Join(s.dir, "absent"), "--screenshot", out}, 1, "no daemon"},
		{[]string{"--screenshot", filepath.Join(out, "below.png")}, 1, "cannot write"},
		{nil, 1, "no display"},
		{[]string{"--size", "10x10"}, 2, "--size"},
		{[]string{"--study", ""}, 2, "empty"},
		{[]string{"one", "--study", "A1"}, 2, "either"},
		{[]string{"absent.nii"}, 1, "absent.nii: no such file"},
	} {
		if status, messages := view(t, append([]string{"--socket", s.socket}, c.args...)...); status != c.status || !strings.Contains(messages, c.cause) {
			t.Errorf("%v: exit status %d: %s", c.args, status, messages)
		}
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("a failure left a picture")
	}
}

func TestAWholeReading(t *testing.T) {
	s := newSite(t)
	socket, release := s.holdAnalyses()
	d := newDesktop(t, socket)
	axial, solid := pane(viewer.Axial), pane(viewer.Solid)
	centre := middle(axial)
	d.do("mousemove %d %d", centre.X, centre.Y)

	// The scan opens by itself, in grey-scale and then with structures.
	s.receive(dicom(viewertest.Phantom(backwards()), jane))
	grey := d.await("the grey-scale picture", func(p image.Image) bool { return showsThePhantom(p) && inked(p, solid.Inset(80)) > 500 })
	if tinted(grey, images) > 0 {
		t.Fatal("there are structures before the analysis")
	}
	release()
	d.await("the structures", hasStructuresInEveryPane)
	opened := d.rest() // and then the viewer idles
	backToOpened := func(what string) {
		t.Helper()
		d.do("mousemove %d %d", centre.X, centre.Y)
		d.await(what, func(p image.Image) bool { return alike(p, opened, axial.Inset(4)) && alike(p, opened, solid.Inset(4)) })
	}

	// Windowing, inverting, scrolling and turning, and back.
	tissue := func(p image.Image) uint8 { return at(p, centre.X-60, centre.Y+40).G }
	d.do("key 1")
	d.await("the soft-tissue preset", func(p image.Image) bool { return tissue(p) == 121 })
	d.do("key i")
	d.await("the inverted image", func(p image.Image) bool { return tissue(p) == 255-121 })
	d.do("key i")
	d.doUnseen("mousedown 1 mousemove_relative 0 60 mouseup 1")
	d.await("a higher level, from a drag that fell within one frame", func(p image.Image) bool { return tissue(p) < 70 })
	d.do("click --repeat 6 --delay 40 5")
	d.await("a slice past the markers", func(p image.Image) bool { return sides(p, axial, viewertest.Bright) == "" })
	d.do("mousemove %d %d; mousedown 1; mousemove_relative -- -393 0; mouseup 1", solid.Max.X-10, middle(solid).Y)
	d.await("the view from behind", func(p image.Image) bool { return sides(p, solid, viewertest.Coloured) == "left top" })
	d.do("key space")
	backToOpened("the reset")

	// Ctrl+click shows the tissue alone, in all four views; undo and the tree's boxes switch it.
	body := func(p image.Image) bool {
		return viewertest.Coloured(at(p, centre.X-60, centre.Y+40)) && tinted(p, solid) > tinted(opened, solid)
	}
	d.do("mousemove %d %d; keydown ctrl; click 1; keyup ctrl", centre.X-60, centre.Y+40)
	d.await("the tissue", body)
	d.do("key ctrl+z; key space")
	backToOpened("the undo")
	d.do("key g")
	d.await("hidden structures", func(p image.Image) bool { return tinted(p, images) == 0 })
	d.do("key g")
	everything := image.Pt(structures.Max.X-30, structures.Min.Y+138)
	d.do("mousemove %d %d; click 1", everything.X, everything.Y)
	d.await("everything", func(p image.Image) bool { return viewertest.Coloured(at(p, centre.X-60, centre.Y+40)) })
	d.do("click 1")
	d.await("nothing", func(p image.Image) bool { return tinted(p, images) == 0 })
	d.do("key ctrl+z; key ctrl+z")
	backToOpened("two undos")

	// A curve selects by features, and the picture follows its threshold while that is dragged.
	d.do("mousemove %d %d; click 1", structures.Min.X+125, structures.Min.Y+66)
	threshold := structures.Max.Y - 90
	d.do("mousemove %d %d; mousedown 1; mousemove %d %[2]d", structures.Min.X+30, threshold, structures.Min.X)
	d.await("nearly everything", func(p image.Image) bool { return tinted(p, axial) > 20000 })
	d.do("mousemove %d %d", structures.Max.X-1, threshold)
	d.await("no voxel", func(p image.Image) bool { return tinted(p, images) == 0 })
	d.do("mouseup 1; key ctrl+z; key ctrl+z; key ctrl+z")
	backToOpened("the tree")

	aside := 4 // each try is at a new place, so that its clicks do not count with the last one's
	for _, enlarged := range []bool{true, false} {
		eventually(t, "a double click, which a busy machine can take for two single ones", func() bool {
			aside = -aside
			d.do("mousemove %d %d; click --repeat 2 --delay 1 1", centre.X+aside, centre.Y)
			return showsThePhantom(d.picture()) != enlarged
		})
		if got := sides(d.picture(), images, viewertest.Bright); enlarged && got != "right top" {
			t.Errorf("the enlarged view has markers at %q", got)
		}
	}
	d.do("key space")
	backToOpened("four views")

	// A restart of the daemon, and another patient's scan, leave the reading as it is.
	s.stop()
	s.serve()
	lines := inked(d.picture(), worklist)
	s.receive(dicom(synth.Phantom(synth.AxialGrid([3]int{48, 48, 12}, volume.Vec{4, 4, 4})), volume.Identity{PatientName: "Roe^Richard", Accession: "A2"}))
	s.find(func(row api.Series) bool { return row.Identity.Accession == "A2" && row.State == api.Ready })
	d.await("the second patient in the worklist", func(p image.Image) bool { return inked(p, worklist) > lines+300 })
	backToOpened("the same reading")

	// Another program opens a study in this window.
	ask := func(study string) error {
		ctx, cancel := context.WithTimeout(t.Context(), patience) // it may open a window of its own
		defer cancel()
		cmd := exec.CommandContext(ctx, filepath.Join(bin, "voxroom-view"), "--socket", filepath.Base(socket), "--study", study)
		cmd.Env, cmd.Dir = d.env, filepath.Dir(socket)
		return cmd.Run()
	}
	must(t, ask("A2"))
	d.await("the second patient", func(p image.Image) bool { return !showsThePhantom(p) && inked(p, axial.Inset(80)) > 2000 })
	d.do("key Next")
	backToOpened("the next series")
	if ask("A3") == nil {
		t.Error("an unknown study is reported as opened")
	}
	d.await("no patient", func(p image.Image) bool { return inked(p, axial.Inset(60)) == 0 })
}

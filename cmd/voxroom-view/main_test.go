package main

import (
	"errors"
	"image"
	"os"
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

func TestAFileOnTheCommandLineIsImportedAndOpened(t *testing.T) {
	s := newSite(t)
	s.receive(dicom(synth.Phantom(synth.AxialGrid([3]int{48, 48, 12}, volume.Vec{4, 4, 4})), jane))
	s.find(listed)
	scan, notes := filepath.Join(s.dir, "a scan.nii.gz"), filepath.Join(s.dir, "notes.txt")
	must(t, errors.Join(nifti.Write(scan, viewertest.Phantom(viewertest.Orientations()[11])), os.WriteFile(notes, []byte("no scan"), 0o600)))
	if !showsThePhantom(s.screenshot(scan, "--size", size)) {
		t.Error("the imported scan is not what opens")
	}
	if status, messages := view(t, notes, "--socket", s.socket, "--screenshot", filepath.Join(s.dir, "never.png")); status != 1 || !strings.Contains(messages, "not a DICOM") {
		t.Errorf("a file that is no scan gives exit status %d: %s", status, messages)
	}
}

package main

import (
	"context"
	"image"
	"image/color"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

var (
	axial, solid = pane(viewer.Axial), pane(viewer.Solid)
	centre       = middle(axial)
	modes        = structures.Min.Add(image.Pt(48, 68)) // the first of their buttons, if the model names no structures
)

// reading is a radiologist's session with the phantom, in the real window.
type reading struct {
	*desktop
	site   *site
	row    api.Series
	opened image.Image
}

func TestAWholeReading(t *testing.T) {
	s := newSite(t)
	socket, release := s.holdAnalyses()
	d := &reading{desktop: newDesktop(t, socket), site: s}
	d.open(release)
	d.windowAndScroll()
	d.enlarge()
	d.useTheTree()
	d.useACurve()
	d.switchPatients()
	d.measure()
	d.drawStrokes()
	d.export()
	d.restart()
	d.changeTheType()
	d.dropAFile()
}

// open has the scan open by itself, in grey-scale and then with structures.
func (d *reading) open(release func()) {
	d.do("mousemove %d %d", centre.X, centre.Y)
	d.site.receive(dicom(viewertest.Phantom(backwards()), jane))
	grey := d.await("the grey-scale picture", func(p image.Image) bool { return showsThePhantom(p) && inked(p, solid.Inset(80)) > 500 })
	if tinted(grey, images) > 0 {
		d.t.Fatal("there are structures before the analysis")
	}
	release()
	d.await("the structures", hasStructuresInEveryPane)
	d.opened, d.row = d.rest(), d.site.find(listed) // and then the viewer idles
}

func (d *reading) backToOpened(what string) {
	d.t.Helper()
	d.do("mousemove %d %d", centre.X, centre.Y)
	d.await(what, func(p image.Image) bool {
		return alike(p, d.opened, axial.Inset(4)) && alike(p, d.opened, solid.Inset(4))
	})
}

func (d *reading) windowAndScroll() {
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
	d.backToOpened("the reset")
}

func (d *reading) enlarge() {
	aside := 4 // each try is at a new place, so that its clicks do not count with the last one's
	for _, enlarged := range []bool{true, false} {
		eventually(d.t, "a double click, which a busy machine can take for two single ones", func() bool {
			aside = -aside
			d.do("mousemove %d %d; click --repeat 2 --delay 1 1", centre.X+aside, centre.Y)
			return showsThePhantom(d.picture()) != enlarged
		})
		if got := sides(d.picture(), images, viewertest.Bright); enlarged && got != "right top" {
			d.t.Errorf("the enlarged view has markers at %q", got)
		}
	}
	d.do("key space")
	d.backToOpened("four views")
}

// useTheTree shows the tissue alone with Ctrl+click, and switches it with undo and the tree's boxes.
func (d *reading) useTheTree() {
	body := func(p image.Image) bool {
		return viewertest.Coloured(at(p, centre.X-60, centre.Y+40)) && tinted(p, solid) > tinted(d.opened, solid)
	}
	d.do("mousemove %d %d; keydown ctrl; click 1; keyup ctrl", centre.X-60, centre.Y+40)
	d.await("the tissue", body)
	d.do("key ctrl+z; key space")
	d.backToOpened("the undo")
	d.do("key g")
	d.await("hidden structures", func(p image.Image) bool { return tinted(p, images) == 0 })
	d.do("key g")
	everything := image.Pt(structures.Max.X-30, modes.Y+147)
	d.do("mousemove %d %d; click 1", everything.X, everything.Y)
	d.await("everything", func(p image.Image) bool { return viewertest.Coloured(at(p, centre.X-60, centre.Y+40)) })
	d.do("click 1")
	d.await("nothing", func(p image.Image) bool { return tinted(p, images) == 0 })
	d.do("key ctrl+z; key ctrl+z")
	d.backToOpened("two undos")
}

// useACurve selects by features. The picture follows the threshold while that is dragged.
func (d *reading) useACurve() {
	d.do("mousemove %d %d; click 1", modes.X+78, modes.Y)
	threshold := structures.Max.Y - 90
	d.do("mousemove %d %d; mousedown 1; mousemove %d %[2]d", structures.Min.X+30, threshold, structures.Min.X)
	d.await("nearly everything", func(p image.Image) bool { return tinted(p, axial) > 20000 })
	d.do("mousemove %d %d", structures.Max.X-1, threshold)
	d.await("no voxel", func(p image.Image) bool { return tinted(p, images) == 0 })
	d.do("mouseup 1; key ctrl+z; key ctrl+z; key ctrl+z")
	d.backToOpened("the tree")
}

func (d *reading) switchPatients() {
	// A restart of the daemon, and another patient's scan, leave the reading as it is.
	d.site.stop()
	d.site.serve()
	lines := inked(d.picture(), worklist)
	d.site.receive(dicom(synth.Phantom(synth.AxialGrid([3]int{48, 48, 12}, volume.Vec{4, 4, 4})), volume.Identity{PatientName: "Roe^Richard", Accession: "A2"}))
	d.site.find(func(row api.Series) bool { return row.Identity.Accession == "A2" && row.State == api.Ready })
	d.await("the second patient in the worklist", func(p image.Image) bool { return inked(p, worklist) > lines+300 })
	d.backToOpened("the same reading")

	// Another program opens a study in this window.
	ask := func(study string) error {
		ctx, cancel := context.WithTimeout(d.t.Context(), patience) // it may open a window of its own
		defer cancel()
		cmd := exec.CommandContext(ctx, filepath.Join(bin, "voxroom-view"), "--socket", filepath.Base(d.socket), "--study", study)
		cmd.Env, cmd.Dir = d.env, filepath.Dir(d.socket)
		return cmd.Run()
	}
	must(d.t, ask("A2"))
	d.await("the second patient", func(p image.Image) bool { return !showsThePhantom(p) && inked(p, axial.Inset(80)) > 2000 })
	d.do("key Next")
	d.backToOpened("the next series")
	if ask("A3") == nil {
		d.t.Error("an unknown study is reported as opened")
	}
	d.await("no patient", func(p image.Image) bool { return inked(p, axial.Inset(60)) == 0 })
	must(d.t, ask("A1"))
	d.backToOpened("the first patient")
}

// pixel returns where a patient position of the middle slice lies in the axial pane.
func pixel(x, y float64) image.Point {
	place := fitted(backwards(), axial, volume.Vec{1, 0, 0}, volume.Vec{0, 1, 0}, 1.04)
	size := place(1, 0)[0] - place(0, 0)[0]
	return centre.Add(image.Pt(int(math.Round(x/size)), int(math.Round(y/size))))
}

// drag draws a line through patient positions of the axial pane, given as x, y, x, y and so on.
func (d *reading) drag(path ...float64) {
	for n := 0; n < len(path); n += 2 {
		p := pixel(path[n], path[n+1])
		if d.do("mousemove %d %d", p.X, p.Y); n == 0 {
			d.do("mousedown 1")
		}
	}
	d.do("mouseup 1")
}

// awaitMeasurements waits until the daemon has measurements that end at these positions, to a pixel.
func (d *reading) awaitMeasurements(ends ...volume.Vec) {
	d.t.Helper()
	eventually(d.t, "the measurements to be saved", func() bool {
		list, err := d.site.client.Measurements(d.t.Context(), d.row.ID)
		must(d.t, err)
		right := len(list) == len(ends)
		for n := 0; right && n < len(list); n++ {
			right = list[n].Points[len(list[n].Points)-1].Sub(ends[n]).Norm() < 0.8
		}
		return right
	})
}

// measurementPixels counts those in the colours of measurements, below the markers.
func measurementPixels(p image.Image) int {
	return count(image.Rectangle{Min: pixel(-50, 17), Max: pixel(50, 45)}, func(x, y int) bool {
		return at(p, x, y) == color.RGBA{255, 219, 63, 255} || at(p, x, y) == color.RGBA{114, 255, 140, 255}
	})
}

func (d *reading) measure() {
	d.do("key l")
	d.drag(-30, 20, 10, 35)
	d.awaitMeasurements(volume.Vec{10, 35, 0})
	d.do("key Escape")
	d.drag(10, 35, 20, 30)
	d.awaitMeasurements(volume.Vec{20, 30, 0})
	d.do("key Delete")
	d.awaitMeasurements()
	d.do("key ctrl+z; key Down")
	d.await("a slice without the length", func(p image.Image) bool { return measurementPixels(p) == 0 })
	d.do("key Up")
	d.await("the length", func(p image.Image) bool { return measurementPixels(p) > 30 })
	d.awaitMeasurements(volume.Vec{20, 30, 0})
}

// drawStrokes finds the left marker, which is a ball, from strokes on one slice.
func (d *reading) drawStrokes() {
	d.do("key s")
	d.drag(34, 0, 50, 0)
	d.do("keydown alt")
	d.drag(0, -30, 20, -10, 20, 15, 40, 22)
	d.do("keyup alt")
	d.await("the left marker alone in 3D", func(p image.Image) bool {
		return sides(p, solid, viewertest.Coloured) == "right" && tinted(p, pane(viewer.Coronal)) > 2000
	})
	d.do("key Escape")
}

func (d *reading) export() {
	folder := d.t.TempDir()
	d.do("mousemove %d %d; click 1", modes.X+60, modes.Y+35)
	d.do("mousemove %d %d; click 1", structures.Min.X+150, structures.Max.Y-20)
	d.do("mousemove %d %d; click 1; type %s; key Return", middle(images).X, images.Min.Y+205, folder)
	var files []string
	eventually(d.t, "the labels", func() bool {
		files, _ = filepath.Glob(filepath.Join(folder, "[^.]*", "*.nii.gz")) // the pattern is well formed
		return len(files) > 0
	})
	labels, err := nifti.ReadFile(files[0])
	must(d.t, err)
	var voxels, inside float64
	for n := range labels.Voxels() {
		if i, j, k := n%labels.Dims[0], n/labels.Dims[0]%labels.Dims[1], n/labels.Dims[0]/labels.Dims[1]; labels.Value(i, j, k, 0) > 0 {
			if voxels++; labels.Geometry.Position(float64(i), float64(j), k).Sub(viewertest.Markers[0]).Norm() <= 14 {
				inside++
			}
		}
	}
	if dice := 2 * inside / (voxels + float64(viewertest.Ball(backwards(), viewertest.Markers[0], 14).Count())); dice < 0.9 {
		d.t.Errorf("the exported structure has a Dice of %.2f with the left marker", dice)
	}
	d.do("key Escape")
}

// restart measures while the daemon is away, and closes the window, which waits for it.
func (d *reading) restart() {
	d.site.stop()
	d.do("mousemove %d %d; key a", centre.X, centre.Y)
	d.drag(-45, 20, -40, 30)
	d.drag(-25, 40)
	d.do("key Escape; mousemove %d %d", centre.X, centre.Y)
	before := d.rest()
	d.shell().close()
	d.await("a warning", func(p image.Image) bool { return at(p, 5, 5).B > 0 && !alike(p, before, axial.Inset(4)) })
	d.site.serve()
	d.await("the window to close", func(p image.Image) bool { return at(p, 5, 5).B == 0 })
	d.stop()
	d.awaitMeasurements(volume.Vec{20, 30, 0}, volume.Vec{-25, 40, 0})

	d.start(d.row.ID)
	d.await("the structure and the measurements", func(p image.Image) bool {
		return alike(p, before, solid.Inset(4)) && alike(p, before, pane(viewer.Coronal).Inset(4)) && measurementPixels(p) > 60
	})
}

func (d *reading) changeTheType() {
	d.do("mousemove %d %d; click 1", structures.Min.X+80, structures.Min.Y+24)
	catalogue, err := d.site.client.Catalogue(d.t.Context())
	must(d.t, err)
	const firstType, perType = 100, 28 // pixels down the menu
	d.do("mousemove %d %d; click 1", structures.Min.X+80, structures.Min.Y+firstType+perType*slices.Index(catalogue.Types, "ct-head"))
	d.site.find(func(row api.Series) bool {
		return row.TypeChosen && row.Type == "ct-head" && row.Model == "ct-head" && row.State == api.Ready
	})
	tissue := pixel(-30, -10)
	d.await("the brain window, and the kept structure", func(p image.Image) bool {
		return at(p, tissue.X, tissue.Y).G == 97 && sides(p, solid, viewertest.Coloured) == "right"
	})
}

func (d *reading) dropAFile() {
	path := filepath.Join(d.t.TempDir(), "größe 1.nii")
	must(d.t, nifti.Write(path, synth.Phantom(synth.AxialGrid([3]int{40, 40, 12}, volume.Vec{4, 4, 4}))))
	d.shell().drop(path)
	d.site.find(func(row api.Series) bool { return row.Identity.Description == filepath.Base(path) })
	d.await("the dropped scan, with nothing of the last", func(p image.Image) bool {
		return !showsThePhantom(p) && inked(p, axial.Inset(80)) > 2000 && measurementPixels(p) == 0
	})
}

package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/explore/mesh"
	"voxroom/internal/export"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/slice"
)

// run goes through a reading of a CT, and of a head MR of as many voxels in the same study.
func (t *trial) run() {
	ct, head := t.receive()
	t.useWorklist()
	t.open(ct)
	t.look()
	t.measure()
	t.useTree()
	t.useCurve()
	t.clickAndWheel()
	t.correct()
	t.drawStrokes()
	t.exchange()
	t.switchSeries(ct, head)
}

// receive imports both scans through the window, and waits for their analyses.
func (t *trial) receive() (ct, head string) {
	id := volume.Identity{PatientID: "1", SeriesUID: "2.25.1"}
	must(synth.WriteDICOM(t.daemon.path("ct"), synth.Phantom(synth.AxialGrid(t.dims, t.spacing)), id))
	id.SeriesUID, id.Modality = "2.25.2", "MR"
	headGrid := synth.AxialGrid(t.dims, volume.Vec{240 / float64(t.dims[0]), 240 / float64(t.dims[1]), 180 / float64(t.dims[2])})
	must(synth.WriteDICOM(t.daemon.path("head"), synth.Brain(headGrid, volume.Vec{66, 82, 60}, 500, false), id))
	forgetPeak()

	t.steps("Drop a CT on the window, to its first slice", 1, t.showsImage, func(int) { t.ui.Dropped([]string{t.daemon.path("ct")}) })
	t.settle()
	ct = t.session.OpenID()
	t.session.Open(nothing)
	head = must(t.daemon.Import(context.Background(), []string{t.daemon.path("head")}, func(float64) {}))[0].ID
	must(t.daemon.SetModel(context.Background(), head, "mr-brain-t1"))
	t.until(func() bool {
		row := t.session.Worklist.Row(head)
		return row.State == api.Ready && row.Model == "mr-brain-t1"
	})
	forgetPeak()
	return ct, head
}

func (t *trial) showsImage() bool { return t.session.Reading != nil && t.session.Reading.Scan != nil }

func (t *trial) useWorklist() {
	io := imgui.CurrentIO()
	t.point(150, 600, false)
	t.steps("Scroll the worklist", 9, always, func(int) { io.AddMouseWheelEvent(0, -1) })
	t.point(100, 62, false)
	click()
	const search = "patient 1"
	all := len(t.session.Worklist.Lines())
	t.steps("Search the worklist, a letter", len(search), always, func(n int) { io.AddInputCharactersUTF8(search[n : n+1]) })
	t.expect(len(t.session.Worklist.Lines()) < all)
	io.AddKeyEvent(imgui.KeyEscape, true)
	io.AddKeyEvent(imgui.KeyEscape, false)
	t.point(1000, 1070, false)
	click()
}

func (t *trial) open(ct string) {
	t.steps("Open it, to its first slice", 1, t.showsImage, func(int) { t.session.Open(ct) })
	t.once("and on to all slices, structures and 3D", func() {})
}

func (t *trial) look() {
	r, io := t.session.Reading, imgui.CurrentIO()
	scroll := func(name string, p viewer.Pane) {
		before := r.Crosshair
		t.hover(p, spine)
		t.steps(name, 9, always, func(int) { io.AddMouseWheelEvent(0, -1) })
		t.expect(r.Crosshair != before)
	}
	drag := func(name string, p viewer.Pane, button imgui.MouseButton) {
		before := r.Viewpoint
		t.dragged(name, p, button, lung, spine)
		t.expect(r.Viewpoint != before)
		release()
		t.until(always)
	}
	scroll("Scroll axial slices", viewer.Axial)
	scroll("Scroll sagittal slices", viewer.Sagittal)
	drag("Window", viewer.Axial, imgui.MouseButtonLeft)
	drag("Pan", viewer.Coronal, imgui.MouseButtonMiddle)
	drag("Zoom", viewer.Coronal, imgui.MouseButtonRight)
	r.ResetView()
	io.AddKeyEvent(imgui.ModShift, true)
	drag("Drag the crosshair", viewer.Axial, imgui.MouseButtonLeft)
	io.AddKeyEvent(imgui.ModShift, false)
	r.ResetView()
	io.AddKeyEvent(imgui.ModCtrl, true)
	drag("Tilt the planes", viewer.Coronal, imgui.MouseButtonLeft)
	io.AddKeyEvent(imgui.ModCtrl, false)
	r.ResetView()
	r.Slab.Mode = slice.Maximum
	scroll("Scroll a MIP slab of 10 mm", viewer.Coronal)
	r.Slab.Thickness = 100
	scroll("Scroll a MIP slab of 100 mm", viewer.Coronal)
	r.ResetView()
	drag("Turn the 3D view", viewer.Solid, imgui.MouseButtonLeft)
	r.ResetView()
	t.once("Cut the 3D view open", func() { r.CutOpen(viewer.Coronal) })
	r.ImageOnly = true
	drag("Turn the shaded image", viewer.Solid, imgui.MouseButtonLeft)
	r.ResetView()
	t.hover(viewer.Solid, spine)
	before := r.Crosshair
	t.once("Click on a surface in 3D", click)
	t.expect(r.Crosshair != before)
	t.hover(viewer.Axial, spine)
	t.once("Enlarge a view", func() { click(); click() })
	t.expect(r.Maximised)
	r.Maximised = false
	r.ResetView()
}

func (t *trial) measure() {
	r := t.session.Reading
	t.ui.Pressed("r")
	t.dragged("Draw an ellipse", viewer.Coronal, imgui.MouseButtonLeft, volume.Vec{0.15, 0.5, 0.1}, volume.Vec{0.85, 0.5, 0.9})
	release()
	t.until(always)
	t.ui.Pressed("l")
	t.dragged("Draw a length", viewer.Axial, imgui.MouseButtonLeft, lung, spine)
	release()
	t.until(always)
	t.expect(len(r.Measurements()) == 2)
	t.ui.Pressed("escape")
	for _, m := range r.Measurements() {
		r.Remove(m)
	}
}

var muscle = volume.Vec{0.7, 0.5, 0.65}

func (t *trial) useTree() {
	r, io := t.session.Reading, imgui.CurrentIO()
	tree := r.Structures()
	body := r.NamedRows()[len(r.NamedRows())-1].Index
	t.once("Tick the body's surface", func() { r.ToggleNamed(body) })
	r.History.Undo()
	r.MoveTo(within(r, lung))
	t.hover(viewer.Axial, muscle)
	io.AddKeyEvent(imgui.ModCtrl, true)
	t.once("Show a tree node", click)
	io.AddKeyEvent(imgui.ModCtrl, false)
	t.expect(r.Previewed() == 1)
	t.steps("Narrow and widen it", 4, t.shown, func(n int) { t.ui.Pressed([]string{"n", "w"}[n%2]) })
	t.once("Split it", func() { tree.ToggleSplit(tree.Current()) })
	t.once("Undo that", func() { t.ui.Pressed("ctrl+z") })
	t.once("Keep only the connected part", func() { t.ui.Pressed("p") })
	t.expect(tree.Piece() > 0)
	t.once("Widen that", func() { t.ui.Pressed("w") })
	t.exported("Export its surface", func(dir string) { r.ExportPreviews(dir, mesh.Smooth) })
	t.once("Keep the node", func() { t.ui.Pressed("k") })
	t.expect(len(r.Kept.All()) == 1)
	t.photograph("tree")
	r.Kept.SetHidden(r.Kept.Selected(), true)
	tree.KeepAll()
}

func (t *trial) useCurve() {
	r := t.session.Reading
	r.Kept.SetMode(viewer.Nodes)
	t.once("Add a curve", func() { r.Structures().UseCurves(true); r.Structures().AddCurve() })
	before := slices.Clone(r.Structures().Curves()[0].Points)
	t.point(1750, 420, true)
	t.steps("Drag a point of the curve", 9, always, func(n int) { imgui.CurrentIO().AddMousePosEvent(1750, 430+12*float32(n)) })
	release()
	t.expect(!slices.Equal(r.Structures().Curves()[0].Points, before))
	t.photograph("curve")
}

func (t *trial) clickAndWheel() {
	l, io := t.session.Reading.Kept, imgui.CurrentIO()
	t.ui.Pressed("c")
	t.hover(viewer.Axial, lung)
	t.once("Click in the lung", click)
	t.expect(l.Region().Mask != nil)
	io.AddKeyEvent(imgui.ModCtrl, true)
	t.steps("Narrow and widen the region", 2, t.shown, func(n int) { io.AddMouseWheelEvent(0, float32(2*n-1)) })
	io.AddKeyEvent(imgui.ModCtrl, false)
	t.photograph("click")
	t.once("Keep the region", func() { t.ui.Pressed("k") })
	t.expect(len(l.All()) == 2)
}

// correct works on the kept node, which is most of the body.
func (t *trial) correct() {
	l := t.session.Reading.Kept
	k := l.All()[0]
	l.Select(k)
	l.SetHidden(k, false)
	changes := func(act func()) {
		before := k.Mask
		act()
		t.expect(!k.Mask.Equal(before))
	}
	changes(func() {
		t.ui.Pressed("b")
		t.dragged("Paint with the brush", viewer.Axial, imgui.MouseButtonLeft, lung, spine)
		t.once("Lift the brush", release)
	})
	changes(func() {
		t.ui.Pressed("e")
		t.session.Nib = viewer.Nib{Radius: 30, Ball: true}
		t.dragged("Erase with a large ball", viewer.Coronal, imgui.MouseButtonLeft, muscle, volume.Vec{0.7, 0.5, 0.3})
		release()
		t.settle()
	})
	changes(func() {
		t.session.Tool = &viewer.Scissors{}
		t.drawn("Cut with the scissors in 3D", viewer.Solid, volume.Vec{0.6, 0.5, 0.1}, volume.Vec{0.9, 0.5, 0.1}, volume.Vec{0.9, 0.5, 0.5})
	})
	changes(func() {
		t.session.Tool = &viewer.Crop{}
		t.drawn("Confine it to a box", viewer.Coronal, volume.Vec{0.2, 0.5, 0.05}, volume.Vec{0.8, 0.5, 0.9})
	})
	changes(func() {
		t.steps("Undo and redo that", 3, t.shown, func(n int) { t.ui.Pressed([]string{"ctrl+z", "ctrl+y"}[n%2]) })
	})
	check(t.session.Flush(time.Minute))
	t.steps("Outline it, until that is stored", 1, t.saved, func(int) { l.Change(k, func(c *viewer.Content) { c.Outline = true }) })
	t.once("Go to it", func() { l.GoTo(k.Mask) })
	t.photograph("corrected")
	t.session.Nib = viewer.Nib{Radius: 9}
}

func (t *trial) saved() bool {
	edits, _ := t.session.Unsaved()
	return edits == 0 && t.shown()
}

func (t *trial) drawStrokes() {
	r, io := t.session.Reading, imgui.CurrentIO()
	l := r.Kept
	t.once("Turn the lung into strokes", func() { l.Refine(l.All()[1]) })
	t.expect(len(l.Classes()) == 1)
	l.Finish()
	t.ui.Pressed("s")
	t.once("Go to the richest slices", l.ShowRichestSlices)
	r.MoveTo(within(r, spine))
	l.AddEmpty("strokes")
	t.dragged("Draw a stroke in the spine", viewer.Axial, imgui.MouseButtonLeft, volume.Vec{0.47, 0.675, 0.5}, volume.Vec{0.53, 0.675, 0.5})
	t.once("Lift it", release)
	io.AddKeyEvent(imgui.ModAlt, true)
	t.drawn("Learn from a stroke around it", viewer.Axial, volume.Vec{0.4, 0.75, 0.5}, volume.Vec{0.5, 0.55, 0.5}, volume.Vec{0.6, 0.75, 0.5})
	io.AddKeyEvent(imgui.ModAlt, false)
	t.drawn("Learn from one along its length", viewer.Sagittal, volume.Vec{0.5, 0.675, 0.05}, volume.Vec{0.5, 0.675, 0.95})
	t.expect(l.Selected().Mask.Count() > 2*l.Selected().Inside.Count())
	t.photograph("strokes")
	l.Finish()
}

// exported times an export, and returns the folder that it made.
func (t *trial) exported(name string, write func(dir string)) string {
	dir := must(os.MkdirTemp(t.daemon.dir, "export"))
	check(t.session.Flush(time.Minute))
	t.steps(name, 1, t.saved, func(int) { write(dir) })
	made := must(filepath.Glob(filepath.Join(dir, "*")))
	t.expect(len(made) == 1)
	return made[0]
}

func (t *trial) exchange() {
	l := t.session.Reading.Kept
	var labels []string
	for _, format := range export.Formats {
		made := t.exported("Export three structures: "+string(format), func(dir string) { l.Export(dir, []export.Format{format}, mesh.Smooth) })
		if labels = append(labels, must(filepath.Glob(filepath.Join(made, "*.nii.gz")))...); format != export.NIfTI {
			check(os.RemoveAll(made))
		}
	}
	t.steps("Import their labels", 1, t.saved, func(int) { l.ImportLabels(labels, false) })
	t.expect(len(l.All()) == 6)
	t.steps("Undo that, until it is stored", 1, t.saved, func(int) { t.ui.Pressed("ctrl+z") })
	t.expect(len(l.All()) == 3)
}

func (t *trial) switchSeries(ct, head string) {
	r := t.session.Reading
	t.steps("Compare with the MR, to the structures' means", 1, func() bool {
		other := r.Compared()[1]
		return other.Scan != nil && len(other.Captions(viewer.Axial, other.Plane(viewer.Axial, 1, 1)).Means) > 0
	}, func(int) { r.Active = viewer.Axial; r.ToggleCompare(head) })
	t.point(600, 500, false)
	t.steps("Scroll both", 9, always, func(int) { imgui.CurrentIO().AddMouseWheelEvent(0, -1) })
	t.once("Switch to the MR, and find the brain", func() { t.session.Open(head) })
	t.expect(t.session.Reading.NamedRows()[0].Mask.Count() > 0)
	t.photograph("brain")
	t.steps("Switch back to the CT, to its first slice", 1, t.showsImage, func(int) { t.session.Open(ct) })
	t.once("and on to its kept structures", func() {})
	t.expect(len(t.session.Reading.Kept.All()) == 3)
}

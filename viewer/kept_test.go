package viewer_test

import (
	"strings"
	"testing"
	"time"

	"voxroom/internal/api"
	"voxroom/internal/explore"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

// analysed opens the phantom with its analysis.
func analysed(t *testing.T) *desk {
	d := reading(t, phantom())
	d.analyse("a")
	d.await("the analysis", func() bool { return d.Reading.Kept.Ready() })
	return d
}

// finish waits until all work is done and saved.
func (d *desk) finish() {
	d.t.Helper()
	if err := d.Flush(time.Minute); err != nil {
		d.t.Fatal(err)
	}
	d.settle()
}

// sweep drags a tool through patient positions in a pane, as the window would.
func (d *desk) sweep(tool viewer.Tool, pane viewer.Pane, through ...volume.Vec) {
	d.t.Helper()
	r := d.Reading
	r.MoveTo(through[0])
	r.History.Together(false, func() {
		var p viewer.Pointer
		for n, at := range through {
			p = viewer.Pointer{Tile: viewer.Tile{Reading: r, Pane: pane}, Plane: r.Plane(pane, 400, 400), Over: true, Scale: 1}
			p.Pixel = p.Project(at)
			if p.Patient = p.Plane.At(p.X, p.Y); n > 0 {
				tool.Drag(p)
			} else if !tool.Press(p) {
				d.t.Fatal("the tool did not take the press")
			}
		}
		tool.Release(p)
	})
}

func marker(n int) *structure.Mask {
	g := viewertest.Axial()
	return structure.Where(g.Dims, func(i, j, k int) bool {
		p := g.ToPatient(volume.Vec{float64(i), float64(j), float64(k)})
		return viewertest.ValueAt(p) == viewertest.Marker && p.Sub(viewertest.Markers[n]).Norm() < 15
	})
}

func (d *desk) wantMask(what string, k *viewer.Kept, want *structure.Mask, dice float64) {
	d.t.Helper()
	if got := 2 * float64(k.Mask.Intersect(want).Count()) / float64(k.Mask.Count()+want.Count()); got < dice {
		d.t.Fatalf("%s: Dice %.3f, with %d voxels for %d", what, got, k.Mask.Count(), want.Count())
	}
}

func (d *desk) has(k *viewer.Kept, at volume.Vec) bool {
	i, j, slice, _ := d.Reading.Scan.Voxel(at)
	return k.Mask.At(i, j, slice)
}

// again opens the series in another viewer.
func (d *desk) again(id string) *desk {
	other := newDesk(d.t, d.daemon, id)
	other.settle()
	return other
}

func (d *desk) keepMarker(n int) *viewer.Kept {
	d.Reading.Kept.Add(0, viewer.Found{Name: "Marker", Mask: marker(n)})
	return d.Reading.Kept.Selected()
}

func TestANodeIsKeptOnTheScannersGridAndComesBack(t *testing.T) {
	d := analysed(t)
	l := d.Reading.Kept
	d.Reading.Point(viewertest.Markers[0], true)
	l.Widen(-5)
	l.Keep()
	d.finish()
	k := l.Selected()
	d.wantMask("the node", k, marker(0), 1)
	if whole, objects, fresh := l.Figures(k); !fresh || whole.Mean != viewertest.Marker || len(objects) != 1 || d.structuresInPane(viewer.Axial) != 1 {
		t.Errorf("figures %+v of %d objects", whole, len(objects))
	}
	l.Rename(k, " 肝臓 ## %s\n", false)
	l.Change(k, func(c *viewer.Content) { c.Look.Colour, c.Outline = explore.Colour{1, 0, 0}, true })
	d.finish()

	other := d.again("a")
	back := other.Reading.Kept.All()
	if len(back) != 1 || !back[0].Mask.Equal(k.Mask) || back[0].Name != "肝臓 ## %s" || back[0].Colour != k.Colour || !back[0].Outline || back[0].Stored.Method != "tree" {
		t.Fatalf("came back as %+v", back)
	}
	if other.HideIdentity = true; strings.Contains(other.Reading.Kept.Label(back[0]), "肝臓") {
		t.Error("the name shows while identity is hidden")
	}
}

func TestOneClickAndTheWheel(t *testing.T) {
	d := analysed(t)
	l := d.Reading.Kept
	l.SetMode(viewer.Regions)
	l.Click(viewertest.Markers[2], false)
	l.Widen(-99)
	for d.settle(); 10*l.Region().Mask.Count() < 9*marker(2).Count(); d.settle() {
		l.Widen(1)
	}
	l.Keep()
	d.wantMask("the region", l.Selected(), marker(2), 0.95)
	if d.Reading.History.Undo(); len(l.All()) > 0 || l.Region().Mask == nil {
		t.Error("one undo does not lead back to the region")
	}
}

func TestEveryCorrectionIsUndoneAndRedoneInTheStoreToo(t *testing.T) {
	d := reading(t, phantom())
	l, k, centre := d.Reading.Kept, d.keepMarker(0), viewertest.Markers[0]
	at := func(x, y, z float64) volume.Vec { return centre.Add(volume.Vec{x, y, z}) }
	masks := []*structure.Mask{k.Mask}
	for _, c := range []struct {
		tool    viewer.Tool
		pane    viewer.Pane
		through []volume.Vec
		in, out volume.Vec
	}{
		{&viewer.Brush{}, viewer.Axial, []volume.Vec{at(-40, 0, 0), at(-30, 0, 0), at(-20, 0, 0)}, at(-26, 0, 0), at(-26, 0, 3)},
		{&viewer.Brush{Erases: true}, viewer.Coronal, []volume.Vec{at(0, 0, 0), at(0, 0, 6)}, at(0, 2, 3), at(0, 0, 3)},
		{&viewer.Scissors{}, viewer.Solid, []volume.Vec{at(5, 0, -20), at(30, 0, -20), at(30, 0, 20), at(5, 0, 20)}, at(-8, 6, 0), at(8, 6, 0)},
		{&viewer.Crop{}, viewer.Sagittal, []volume.Vec{at(0, -20, -6), at(0, 6, 20)}, at(-26, 0, 0), at(-4, 0, -9)},
	} {
		if d.sweep(c.tool, c.pane, c.through...); !d.has(k, c.in) || d.has(k, c.out) {
			t.Fatalf("%T changed the wrong voxels", c.tool)
		}
		masks = append(masks, k.Mask)
	}
	l.Remove(k)
	if d.finish(); len(d.again("a").Reading.Kept.All()) > 0 {
		t.Error("the structure was not deleted")
	}
	for n := len(masks) - 1; n >= 0; n-- {
		d.Reading.History.Undo()
		d.finish()
		d.wantMask("after an undo", d.again("a").Reading.Kept.All()[0], masks[n], 1)
	}
	d.Reading.History.Redo()
	d.wantMask("after a redo", k, masks[1], 1)
}

func TestStrokesLearnUnlearnAndLeaveCorrections(t *testing.T) {
	d := analysed(t)
	l, x, y := d.Reading.Kept, volume.Vec{5, 0, 0}, volume.Vec{0, 20, 0}
	left, front := viewertest.Markers[0], viewertest.Markers[1]
	l.SetMode(viewer.Strokes)
	d.sweep(&viewer.Brush{}, viewer.Axial, left.Sub(x), left.Add(x))
	d.sweep(&viewer.Brush{Around: true}, viewer.Axial, left.Sub(y), volume.Vec{20, 0, 0}, left.Add(y), volume.Vec{60, 0, 0}, left.Sub(y))
	first := l.Selected()
	d.finish()
	d.wantMask("the first class", first, marker(0), 0.85)

	l.SetMode(viewer.List)
	d.sweep(&viewer.Brush{Erases: true}, viewer.Axial, left.Add(volume.Vec{0, 8, 0}))
	d.sweep(&viewer.Brush{}, viewer.Axial, volume.Vec{0, 30, 0})
	d.finish()

	d = d.again("a") // the strokes and corrections are stored
	l = d.Reading.Kept
	l.SetMode(viewer.Strokes)
	first, second := l.All()[0], l.AddEmpty("strokes")
	d.sweep(&viewer.Brush{}, viewer.Axial, front.Sub(x), front.Add(x))
	d.sweep(&viewer.Brush{Around: true}, viewer.Axial, volume.Vec{-16, -40, 0}, volume.Vec{0, -12, 0}, volume.Vec{16, -40, 0})
	d.finish()
	d.wantMask("the second class", second, marker(1), 0.85)
	if d.has(first, left.Add(volume.Vec{0, 8, 0})) || !d.has(first, volume.Vec{0, 30, 0}) {
		t.Error("retraining undid a correction")
	}

	before := second.Mask
	d.sweep(&viewer.Brush{}, viewer.Axial, volume.Vec{-30, 0, 0}, volume.Vec{-30, 10, 0})
	if d.finish(); second.Mask.Equal(before) {
		t.Fatal("a stroke taught nothing")
	}
	d.sweep(&viewer.Brush{Erases: true}, viewer.Axial, volume.Vec{-30, 0, 0}, volume.Vec{-30, 10, 0})
	d.finish()
	d.wantMask("after erasing the stroke", second, before, 1)
	d.Reading.History.Undo()
	d.Reading.History.Undo()
	d.finish()
	d.wantMask("after undoing both", d.again("a").Reading.Kept.All()[1], before, 1)
}

func TestEveryToolWorksOnTheSideThatIsShown(t *testing.T) {
	uneven := phantom()
	for k := range uneven.Dims[2] / 2 {
		uneven.Geometry.Origins[k][2] -= 0.9 * float64(uneven.Dims[2]/2-k)
	}
	tilted := viewertest.Phantom(viewertest.Grid([3]volume.Vec{{-3, 0, 0}, {0, 2.8, 0.9}, {0, 0, 3}}))
	for n, v := range []*volume.Volume{uneven, tilted, viewertest.Phantom(viewertest.Orientations()[29])} {
		d, left := reading(t, v), viewertest.Markers[0]
		tables, codes := viewertest.Analysis(v.Grid())
		d.daemon.Finish("a", tables, codes)
		l := d.Reading.Kept
		d.await("the analysis", l.Ready)
		d.Reading.Point(left, true)
		l.Widen(-5)
		l.Keep()
		d.finish()
		l.Select(nil)
		d.sweep(&viewer.Brush{}, viewer.Coronal, left)
		l.SetMode(viewer.Regions)
		l.Click(left, true)
		l.Widen(-99)
		d.finish()
		l.Keep()
		l.SetMode(viewer.Strokes)
		d.sweep(&viewer.Brush{}, viewer.Sagittal, left, left.Add(volume.Vec{0, 5, 0}))
		d.sweep(&viewer.Brush{Around: true}, viewer.Coronal, volume.Vec{20, 0, -15}, volume.Vec{20, 0, 20}, volume.Vec{50, 0, 22})
		if d.finish(); len(l.All()) != 4 {
			t.Fatalf("scan %d has %d structures", n, len(l.All()))
		}
		for _, k := range l.All() {
			l.GoTo(k.Mask)
			if whole, _, _ := l.Figures(k); whole.Mean < 0.8*viewertest.Marker || d.Reading.Crosshair.Sub(left).Norm() > 8 {
				t.Errorf("scan %d, by %s: mean %.0f, around %v", n, k.Stored.Method, whole.Mean, d.Reading.Crosshair)
			}
		}
	}
}

func TestAStructureSeedsStrokes(t *testing.T) {
	d := analysed(t)
	l := d.Reading.Kept
	l.SetMode(viewer.Strokes)
	d.sweep(&viewer.Brush{}, viewer.Axial, viewertest.Markers[1]) // a class that must not be learnt with it
	d.finish()
	k := d.keepMarker(0)
	l.Refine(k)
	d.finish()
	d.sweep(&viewer.Brush{Around: true}, viewer.Axial, volume.Vec{})
	if d.finish(); k.Stale || len(l.Classes()) != 1 {
		t.Fatal("nothing was learnt")
	}
	d.wantMask("learnt from its seeds", k, marker(0), 0.97)
}

func TestEditsOutlastTheDaemonAndStayWithTheirPatient(t *testing.T) {
	d := analysed(t)
	d.daemon.Put(series("b", "Roe^Richard", api.Ready), phantom())
	d.await("the other patient", func() bool { return d.Worklist.Len() == 2 })
	d.daemon.SetRunning(false)
	d.keepMarker(1)
	d.Reading.Kept.SetMode(viewer.Nodes)
	d.Reading.Point(viewertest.Markers[0], true)
	d.Reading.Kept.Widen(-5)
	d.Reading.Kept.Keep() // it ends only after the next patient has been opened
	d.Open("b")
	d.await("the first attempt", func() bool {
		_, delay := d.Unsaved()
		return delay != nil
	})
	d.daemon.SetRunning(true)
	if d.finish(); len(d.Reading.Kept.All()) > 0 || d.structuresInPane(viewer.Axial) > 0 || d.Reading.History.CanUndo() {
		t.Error("the next patient has structures")
	}
	d.Open("a")
	d.settle()
	all := d.Reading.Kept.All()
	if len(all) != 2 {
		t.Fatalf("%d structures came back", len(all))
	}
	d.wantMask("the first", all[0], marker(1), 1)
	d.wantMask("the second", all[1], marker(0), 1)
}

func TestTwoViewersKeepBothSidesOfAConflict(t *testing.T) {
	d := reading(t, phantom())
	k := d.keepMarker(0)
	d.finish()
	other := d.again("a")
	other.Reading.Kept.Rename(other.Reading.Kept.All()[0], "Theirs", false)
	other.finish()
	d.Reading.Kept.Rename(k, "Mine", false)
	for _, each := range []*desk{d, other} {
		each.await("both sides", func() bool { return len(each.Reading.Kept.All()) == 2 })
		if all := each.Reading.Kept.All(); all[0].Name == all[1].Name {
			t.Errorf("both are %s", all[0].Name)
		}
	}
	l := d.Reading.Kept
	copied := l.IsCopy(k)
	if l.Remove(l.All()[1]); !copied || l.IsCopy(k) {
		t.Error("it is not a copy just while the other side is kept")
	}
}

// The state is stored with users' structures, so this very text must open in every later release.
func TestAStoredStateOpensWhole(t *testing.T) {
	const state = `{"draft":{"found":"dnhtMQgBAQEABQ==","added":"dnhtMQgBAQEGAQ==","removed":"dnhtMQgBAQECAQ==",
		"inside":"dnhtMQgBAQEBAQ==","around":"dnhtMQgBAQEHAQ==","box":[[1,0,0],[8,1,1]]},
		"look":{"hue":3,"opacity":0.5},"outline":true,"colour":[1,2,3],"opacity":0.5}`
	dims := [3]int{8, 1, 1}
	want := structure.FromLabels(dims, []uint8{0, 1, 0, 1, 1, 0, 1, 0})[1]
	mask, _ := want.MarshalBinary()
	d := reading(t, filled(dims, 7))
	work := api.Work{ID: api.NewID(), Series: "a", Revision: 1}
	if _, err := d.daemon.SaveStructure(t.Context(), api.Structure{Work: work, Colour: [3]uint8{1, 2, 3}, Opacity: 0.5, Mask: mask, State: []byte(state)}); err != nil {
		t.Fatal(err)
	}
	k := d.again("a").Reading.Kept.All()[0]
	relearnt := k.Learnt(structure.FromBox(dims, structure.Box{High: [3]int{5, 1, 1}}))
	if !relearnt.Mask.Equal(want) || !k.Inside.At(1, 0, 0) || !k.Around.At(7, 0, 0) || !k.Outline || k.Look != (explore.Look{Hue: 3, Opacity: 0.5}) {
		t.Errorf("it opens as %+v", k.Content)
	}
}

func TestAnEnteredSpacingScalesTheFigures(t *testing.T) {
	dims := [3]int{20, 20, 20}
	d := reading(t, filled(dims, 7))
	d.Reading.Kept.Add(0, viewer.Found{Name: "Cube", Mask: structure.FromBox(dims, structure.Box{High: [3]int{10, 10, 10}})})
	if d.Reading.EnterSpacing("five") == nil || d.Reading.EnterSpacing("5 nm") != nil {
		t.Fatal("the spacing was misread")
	}
	d.await("the spacing", func() bool { return d.showsImage() && d.Reading.Scan.Geometry.Scaled })
	d.finish()
	if whole, _, _ := d.Reading.Kept.Figures(d.Reading.Kept.All()[0]); whole.Volume < 124.9e-15 || whole.Volume > 125.1e-15 {
		t.Errorf("%g mm³", whole.Volume)
	}
}

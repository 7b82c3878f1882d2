package viewer_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"voxroom/internal/api"
	"voxroom/internal/explore/quantify"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

// pointer puts the mouse over a patient position in a pane.
func (d *desk) pointer(p viewer.Pane, patient volume.Vec) viewer.Pointer {
	pointer := viewer.Pointer{Tile: viewer.Tile{Reading: d.Reading, Pane: p}, Plane: d.Reading.Plane(p, 600, 600), Over: true, Scale: 1}
	pointer.Pixel = pointer.Project(patient)
	pointer.Patient = pointer.Plane.At(pointer.X, pointer.Y)
	return pointer
}

// drag presses at the first position and lets go at the last. It reports whether the tool took that.
func (d *desk) drag(tool viewer.Tool, p viewer.Pane, path ...volume.Vec) bool {
	if !tool.Press(d.pointer(p, path[0])) {
		return false
	}
	for _, patient := range path[1:] {
		tool.Drag(d.pointer(p, patient))
	}
	tool.Release(d.pointer(p, path[len(path)-1]))
	return true
}

func (d *desk) wantLabels(p viewer.Pane, want ...string) {
	d.t.Helper()
	if got := d.labels(p); !slices.Equal(got, want) {
		d.t.Errorf("pane %d has the measurements %q, want %q", p, got, want)
	}
}

func (d *desk) labels(p viewer.Pane) (labels []string) {
	for _, f := range d.pointer(p, volume.Vec{}).MeasurementFigures() {
		labels = append(labels, strings.Join(f.Label, "; "))
	}
	return labels
}

func (d *desk) saved() {
	d.t.Helper()
	d.await("the edits to be saved", func() bool {
		edits, _ := d.Unsaved()
		return edits == 0
	})
	d.settle()
}

func TestLengthsAndAnglesAreInPatientSpaceOnTheirOwnSlice(t *testing.T) {
	for _, n := range []int{0, 13, 29, 47} {
		d := reading(t, viewertest.Phantom(viewertest.Orientations()[n]))
		d.drag(&viewer.Ruler{Shape: api.Length}, viewer.Axial, volume.Vec{-10, -10, 0}, volume.Vec{20, 30, 0})
		angle := &viewer.Ruler{Shape: api.Angle}
		for _, click := range []volume.Vec{{30, 0, 0}, {}, {-20, 0, 20}} {
			d.drag(angle, viewer.Coronal, click)
		}
		d.wantLabels(viewer.Axial, "50 mm")
		d.wantLabels(viewer.Coronal, "135.0°")
		d.wantLabels(viewer.Sagittal)
		d.Reading.Scroll(viewer.Axial, 1)
		d.wantLabels(viewer.Axial)
		d.Reading.Tilt(viewer.Sagittal, 0.3)
		d.Reading.Reveal(d.Reading.Measurements()[0])
		d.wantLabels(viewer.Axial, "50 mm")
	}
}

func TestAnEllipseCountsEachOriginalVoxelOnce(t *testing.T) {
	g := viewertest.Grid([3]volume.Vec{{0, -1.5, 0}, {2, 0, 0}, {0, 0, -3}})
	v := volume.New(g, volume.Int16)
	for n := range v.Voxels() {
		volume.Samples[int16](v.Data)[n] = int16(n * n % 1009)
	}
	v.SetRescale(volume.Rescale{Slope: 2, Intercept: -100})
	d := reading(t, v)
	for pane, across := range map[viewer.Pane]int{viewer.Axial: 2, viewer.Coronal: 1, viewer.Sagittal: 0} {
		centre, half := volume.Vec{5.3, -4.1, 2.2}, volume.Vec{11.1, 9.2, 13.3}
		centre[across], half[across] = 0, 1e-3
		var sum, squares, count float64
		for n := range v.Voxels() {
			i, j, k := n%g.Dims[0], n/g.Dims[0]%g.Dims[1], n/g.Dims[0]/g.Dims[1]
			if p := v.Geometry.Position(float64(i), float64(j), k).Sub(centre); (volume.Vec{p[0] / half[0], p[1] / half[1], p[2] / half[2]}).Norm() <= 1 {
				sum, squares, count = sum+v.Value(i, j, k, 0), squares+math.Pow(v.Value(i, j, k, 0), 2), count+1
			}
		}
		d.drag(&viewer.Ruler{Shape: api.Ellipse}, pane, centre.Add(half), centre.Sub(half))
		stats := fmt.Sprintf("Mean %s  SD %s;", quantify.Number(sum/count), quantify.Number(math.Sqrt(squares/count-sum*sum/count/count)))
		area := fmt.Sprintf("Area %s mm²", quantify.Number(math.Pi*half[0]*half[1]*half[2]/half[across]))
		if got := d.labels(pane); len(got) != 1 || !strings.HasPrefix(got[0], stats) || !strings.HasSuffix(got[0], area) {
			t.Errorf("pane %d has %q, want %s %s", pane, got, stats, area)
		}
	}
}

func TestMeasurementsAreEditedUndoneAndKeptThroughARestart(t *testing.T) {
	d, mover := reading(t, phantom(), phantom()), &viewer.Ruler{}
	other := newDesk(t, d.daemon, "a")
	other.settle()
	agree := func(want ...string) {
		t.Helper()
		d.saved()
		d.wantLabels(viewer.Axial, want...)
		other.await("the other viewer to agree", func() bool { return slices.Equal(other.labels(viewer.Axial), want) })
	}
	if d.drag(mover, viewer.Axial, volume.Vec{}, volume.Vec{30, 0, 0}) {
		t.Error("with no tool, a drag on the bare image is taken from the window")
	}
	d.drag(&viewer.Ruler{Shape: api.Length}, viewer.Axial, volume.Vec{}, volume.Vec{30, 0, 0})
	agree("30 mm")

	d.daemon.SetRunning(false)
	d.drag(mover, viewer.Axial, volume.Vec{30, 0, 0}, volume.Vec{35, 0, 0}, volume.Vec{40, 0, 0})
	d.drag(mover, viewer.Axial, volume.Vec{20, 0, 0}, volume.Vec{20, 15, 0})
	d.drag(&viewer.Ruler{Shape: api.Length}, viewer.Axial, volume.Vec{}, volume.Vec{0, -12, 0})
	if d.Flush(0) == nil {
		t.Error("edits that the daemon lacks are reported as saved")
	}
	d.daemon.SetRunning(true)
	agree("40 mm", "12 mm")

	d.Reading.Remove(d.Reading.Measurements()[0])
	agree("12 mm")
	for _, want := range [][]string{{"40 mm", "12 mm"}, {"40 mm"}, {"40 mm"}, {"30 mm"}, nil} {
		d.Reading.History.Undo()
		agree(want...)
	}
	d.Reading.History.Redo()
	agree("30 mm")

	d.Reading.ShowVolume(1)
	d.await("the second volume", func() bool { return d.Reading.Index == 1 })
	d.wantLabels(viewer.Axial)
}

func TestTwoViewersThatMoveOneMeasurementBothKeepTheirs(t *testing.T) {
	d := reading(t, phantom())
	d.drag(&viewer.Ruler{Shape: api.Length}, viewer.Axial, volume.Vec{}, volume.Vec{30, 0, 0})
	d.saved()
	other := newDesk(t, d.daemon, "a")
	other.settle()
	d.drag(&viewer.Ruler{}, viewer.Axial, volume.Vec{30, 0, 0}, volume.Vec{40, 0, 0})
	d.saved()
	other.drag(&viewer.Ruler{}, viewer.Axial, volume.Vec{30, 0, 0}, volume.Vec{50, 0, 0})
	for _, each := range []*desk{other, d} {
		each.await("both lengths", func() bool {
			return slices.Equal(slices.Sorted(slices.Values(each.labels(viewer.Axial))), []string{"40 mm", "50 mm"})
		})
	}
}

func TestAnEnteredSpacingScalesMeasurementsAndStructures(t *testing.T) {
	tables, codes := viewertest.Analysis(viewertest.Axial())
	tables.Grid = volume.IndexGrid(tables.Grid.Dims)
	d := reading(t, filled(tables.Grid.Dims, 1))
	d.daemon.Finish("a", tables, codes)
	z := d.Reading.Crosshair[2]
	d.drag(&viewer.Ruler{Shape: api.Length}, viewer.Axial, volume.Vec{10, 10, z}, volume.Vec{40, 10, z})
	d.wantLabels(viewer.Axial, "30 voxels")
	d.await("the row with the edit and the analysis", func() bool { return d.Reading.Series.Edits > 0 && d.Reading.Structures() != nil })
	row := d.Reading.Series
	row.Spacing = volume.Vec{5e-6, 5e-6, 2e-5}
	d.daemon.Put(row)
	d.await("the spacing", func() bool { return d.showsImage() && d.Reading.Scan.Geometry.Scaled })
	d.settle()
	d.wantLabels(viewer.Axial, "150 nm")
	if got := d.Reading.Structures().Atlas.Grid; !got.Scaled || got.Spacing().Sub(row.Spacing).Norm() > 1e-12 || d.structuresInPane(viewer.Axial) == 0 {
		t.Errorf("the structures are on the grid %v", got)
	}
}

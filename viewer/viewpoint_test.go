package viewer_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/slice"
	"voxroom/viewer/viewertest"
)

// markedEdges returns the edges of a picture towards which a marker lies, in a fixed order.
func markedEdges(picture *image.RGBA) (edges []string) {
	for _, blob := range viewertest.Blobs(picture, picture.Rect, 20, viewertest.Bright) {
		x, y := blob.X-paneSide/2, blob.Y-paneSide/2
		reach := map[float64]string{-x: "left", x: "right", -y: "top", y: "bottom"}
		edges = append(edges, reach[max(-x, x, -y, y)])
	}
	slices.Sort(edges)
	return edges
}

func TestEveryOrientationIsShownInRadiologicalConvention(t *testing.T) {
	want := map[viewer.Pane]string{
		viewer.Axial:    "Axial: R to L, A to P, markers at [right top]",
		viewer.Coronal:  "Coronal: R to L, S to I, markers at [right top]",
		viewer.Sagittal: "Sagittal: A to P, S to I, markers at [left top]",
	}
	for _, grid := range viewertest.Orientations() {
		d := reading(t, viewertest.Phantom(grid))
		for _, pane := range viewer.SlicePanes {
			picture, c := d.pane(pane)
			got := fmt.Sprintf("%s: %s to %s, %s to %s, markers at %v", d.Reading.Title(pane), c.Left, c.Right, c.Top, c.Bottom, markedEdges(picture))
			if got != want[pane] {
				t.Errorf("steps %v\n got %s\nwant %s", grid.Steps, got, want[pane])
			}
		}
		if !d.Reading.Stops(d.Reading.Active).Acquired {
			t.Errorf("steps %v: the acquired plane is not the active one", grid.Steps)
		}
	}
}

func TestAnObliqueScanOpensAsAcquiredAndCanBeCutTrue(t *testing.T) {
	axes := slice.PatientAxes().Turned(volume.Vec{1, 0, 0}, 0.4)
	d := reading(t, viewertest.Phantom(viewertest.Grid([3]volume.Vec{axes[0].Scale(2), axes[1].Scale(2), axes[2].Scale(3)})))
	r := d.Reading
	if c := d.captions(viewer.Axial); !r.Stops(viewer.Axial).Acquired || c.Top != "AI" || r.Title(viewer.Axial) != "Axial oblique" {
		t.Errorf("it opens as %q with %q on top", r.Title(viewer.Axial), c.Top)
	}
	r.UsePatientAxes(true)
	if picture, c := d.pane(viewer.Axial); c.Top != "A" || !slices.Equal(markedEdges(picture), []string{"right", "top"}) {
		t.Errorf("the true axial has %q on top and markers at %v", c.Top, markedEdges(picture))
	}
	r.Tilt(viewer.Axial, math.Pi/6)
	if c := d.captions(viewer.Coronal); c.Right != "LP" || d.captions(viewer.Axial).Right != "L" {
		t.Errorf("turned clockwise, the coronal has %q on its right", c.Right)
	}
	for range 12 {
		r.Tilt(viewer.Axial, 0.5)
		for _, pane := range []viewer.Pane{viewer.Coronal, viewer.Sagittal} {
			if got := r.Title(pane)[:3] + " " + d.captions(pane).Right[:1]; got != "Cor L" && got != "Sag P" {
				t.Errorf("a turned plane is mirrored: %s on the right", got)
			}
		}
	}
}

func TestUnknownGeometryShowsNoLettersAndNoMillimetres(t *testing.T) {
	d := reading(t, filled([3]int{8, 8, 8}, 1))
	d.Reading.Slab.Mode = slice.Maximum
	for pane := range viewer.Solid + 1 {
		c := d.captions(pane)
		text := fmt.Sprint(c.BottomRight, c.BarLabel)
		if c.Left+c.Right+c.Top+c.Bottom != "" || c.Bar != 0 || strings.Contains(text, "mm") || strings.Contains(text, "Axial") ||
			!slices.Equal(c.Flags, []string{"Orientation unknown", "Spacing unknown"}) {
			t.Errorf("pane %d: %+v", pane, c)
		}
	}
}

func TestFaultsAreFlaggedOnEveryPane(t *testing.T) {
	v := phantom()
	v.Lossy, v.Geometry.Holes = true, []int{3}
	d := newDesk(t, &viewertest.Daemon{}, "")
	row := series("a", "", api.Receiving)
	row.Reason = "the file is cut short"
	d.daemon.Put(row, v)
	d.await("the image", d.showsImage)
	for pane := range viewer.Solid + 1 {
		if flags := d.captions(pane).Flags; !slices.Equal(flags, []string{
			"Still arriving", "Incomplete: not every file could be read", "Slices are missing", "Lossy compression",
		}) {
			t.Errorf("pane %d has the flags %v", pane, flags)
		}
	}
}

func TestScrollingVisitsEachSliceOfAnUnevenStackOnce(t *testing.T) {
	v := filled([3]int{4, 4, 5}, 0)
	for k, z := range []float64{9, 8, 7.9, 2, 1} {
		v.Geometry.Origins[k] = volume.Vec{0, z / 9, z}
		copy(v.Slice(k), slices.Repeat([]byte{byte(k)}, 16))
	}
	d := reading(t, v)
	r := d.Reading
	r.Scroll(viewer.Axial, -100)
	for _, k := range []int{0, 1, 2, 3, 4, 4} {
		value, caption := r.Probe(r.Plane(viewer.Axial, 9, 9).Centre), d.captions(viewer.Axial).BottomRight[0]
		if value != fmt.Sprint(k) || caption != fmt.Sprintf("XY  %d/5", k+1) {
			t.Errorf("slice %d shows %s as %q", k, value, caption)
		}
		r.Scroll(viewer.Axial, 1)
	}
}

func TestAPictureHasOnePaneAndIsShownAsStoredIfDICOMAndElseInConvention(t *testing.T) {
	v := volume.New(volume.Grid{Dims: [3]int{2, 1, 1}, Steps: [3]volume.Vec{{-1, 0, 0}, {0, 0, -1}, {0, 1, 0}}, Known: volume.Known{Oriented: true}}, volume.Uint8)
	v.Flat, v.Data[1] = true, 200
	for modality, want := range map[string]string{"DX": "[right] R", "": "[left] L"} {
		v.Modality = modality
		d := reading(t, v)
		picture, c := d.pane(viewer.Axial)
		if got := fmt.Sprint(markedEdges(picture), " ", c.Right); len(d.Reading.Tiles()) != 1 || got != want {
			t.Errorf("modality %q: %d panes; the bright side and the letter on the right are %s", modality, len(d.Reading.Tiles()), got)
		}
	}
}

func TestEachPictureOfASeriesIsShownWholeAndAsStored(t *testing.T) {
	radiograph := func(side int, towards float64) *volume.Volume {
		steps := [3]volume.Vec{{towards, 0, 0}, {0, 0, -1}, {0, towards, 0}}
		v := volume.New(volume.Grid{Dims: [3]int{side, side, 1}, Steps: steps, Known: volume.Known{Oriented: true, Scaled: true}}, volume.Uint8)
		v.Flat, v.Modality = true, "DX"
		for n := side * side / 4; n < side*side*3/4; n += side {
			copy(v.Data[n+side*3/4:], slices.Repeat([]byte{200}, side/4))
		}
		return v
	}
	d := reading(t, radiograph(8, 1), radiograph(8, -1), radiograph(64, -1))
	d.Reading.Touch()
	for index, letter := range []string{"L", "R", "R"} {
		d.Reading.ShowVolume(index)
		d.await("the picture", func() bool { return d.Reading.Index == index })
		if picture, c := d.pane(viewer.Axial); !slices.Equal(markedEdges(picture), []string{"right"}) || c.Right != letter {
			t.Errorf("picture %d is bright at %v, with %q on the right", index, markedEdges(picture), c.Right)
		}
	}
}

func TestZoomKeepsItsPointAndTheScaleBarTrue(t *testing.T) {
	d := reading(t, phantom())
	r, marker := d.Reading, viewertest.Markers[0]
	x, y := r.Plane(viewer.Axial, paneSide, paneSide).Project(marker)
	r.Zoom(viewer.Axial, 1.5, marker)
	picture, c := d.pane(viewer.Axial)
	blobs := viewertest.Blobs(picture, picture.Rect, 20, viewertest.Bright)
	left := blobs[len(blobs)-1]
	if math.Hypot(left.X-x, left.Y-y) > 1 {
		t.Errorf("the marker moved from (%.0f, %.0f) to %v", x, y, left)
	}
	if diameter := 2 * math.Sqrt(float64(left.Pixels)/math.Pi) * 20 / c.Bar; c.BarLabel != "20 mm" || math.Abs(diameter-28) > 1.5 {
		t.Errorf("by a bar of %s, the 28 mm marker measures %.1f mm", c.BarLabel, diameter)
	}
}

func TestPresetsKeepTheirKeysAndTheUsersWindowSurvivesTheAnalysis(t *testing.T) {
	d := reading(t, phantom())
	r := d.Reading
	r.DragWindow(40, -10)
	own := r.Window
	tables, codes := viewertest.Analysis(viewertest.Axial())
	tables.Windows = []volume.Window{{Name: "Stroke", Center: 35, Width: 35}, {Name: "lung", Center: -500, Width: 1400}}
	d.daemon.Finish("a", tables, codes)
	d.await("the structures", func() bool { return r.Structures() != nil })
	if presets := r.Presets(); r.Window != own || len(presets) != 6 || presets[0].Width != 400 || presets[1] != tables.Windows[1] {
		t.Errorf("window %v, presets %v", r.Window, presets)
	}
	if r.ResetWindow(); r.Window != tables.Windows[0] {
		t.Errorf("with none in the file, the opening window is %v", r.Window)
	}
}

func TestAFileWithNoUnitGetsHUOnlyIfBothItsTypeAndItsValuesSaySo(t *testing.T) {
	ct := phantom()
	ct.Unit, ct.Modality = "", ""
	for _, c := range []struct {
		v          *volume.Volume
		kind, want string
	}{{ct, "ct-body", "HU"}, {ct, "other", ""}, {filled([3]int{4, 4, 4}, 9), "ct-body", ""}} {
		d, row := newDesk(t, &viewertest.Daemon{}, "a"), series("a", "", api.Ready)
		row.Type = c.kind
		d.daemon.Put(row, c.v)
		if d.settle(); d.Reading.Unit() != c.want {
			t.Errorf("type %s: unit %q, want %q", c.kind, d.Reading.Unit(), c.want)
		}
	}
}

func TestAnyNumberOfTurnsLeavesEveryViewSquare(t *testing.T) {
	r, random := reading(t, phantom()).Reading, rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		r.Orbit(random.NormFloat64(), random.NormFloat64())
		r.Tilt(viewer.SlicePanes[random.IntN(3)], random.NormFloat64())
	}
	for p := range viewer.Solid + 1 {
		plane := r.Plane(p, paneSide, paneSide)
		if off := math.Abs(plane.Right.Norm()-1) + math.Abs(plane.Down.Norm()-1) + math.Abs(plane.Right.Dot(plane.Down)); !(off < 1e-12) {
			t.Errorf("view %d has %v to the right and %v down", p, plane.Right, plane.Down)
		}
	}
}

package slice_test

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
	"voxroom/viewer/viewertest"
)

var byteRamp = slice.Ramp{Black: 0, White: 255}

func loaded(v *volume.Volume) *slice.Scan {
	s := slice.NewScan(v)
	s.MarkLoaded(0, v.Dims[2])
	return s
}

func paint(r slice.Request) *image.RGBA {
	picture, _ := new(slice.Painter).Paint(r)
	return picture
}

// acquired returns the plane in which pixel (i, j) is voxel (i, j) of slice k.
func acquired(v *volume.Volume, k int) slice.Plane {
	g := v.Geometry
	return slice.Plane{
		Centre: g.Position(float64(v.Dims[0]-1)/2, float64(v.Dims[1]-1)/2, k), Right: g.Column.Unit(), Down: g.Row.Unit(),
		Pixel: g.Column.Norm(), Width: v.Dims[0], Height: v.Dims[1],
	}
}

// column returns a stack of flat slices at these heights, with these values.
func column(heights []float64, values ...byte) *volume.Volume {
	v := volume.New(volume.IndexGrid([3]int{4, 4, len(heights)}), volume.Uint8)
	for k, z := range heights {
		v.Geometry.Origins[k][2] = z
		for n := range v.Slice(k) {
			v.Slice(k)[n] = values[k]
		}
	}
	return v
}

// upward returns the pixels of a column from height 0 on, one for each unit.
func upward(s *slice.Scan, count int) *image.RGBA {
	return paint(slice.Request{Scan: s, Ramp: byteRamp, Plane: slice.Plane{
		Centre: volume.Vec{1, 1, float64(count-1) / 2}, Right: volume.Vec{1, 0, 0}, Down: volume.Vec{0, 0, 1}, Pixel: 1, Width: 1, Height: count,
	}})
}

func TestAcquiredSlicesAreVoxelForVoxelWhateverTheTiltGapsAndRescale(t *testing.T) {
	random, axes := rand.New(rand.NewPCG(3, 4)), slice.PatientAxes().Turned(volume.Vec{1, 2, 3}.Unit(), 0.7)
	v := volume.New(volume.Grid{Dims: [3]int{37, 22, 5}, Steps: [3]volume.Vec{axes[0].Scale(0.7), axes[1].Scale(0.7), axes[2]}}, volume.Int16)
	for k, z := range []float64{0, 4, 5.08, 12.08, 13} {
		v.Geometry.Origins[k] = volume.Vec{-100, 50, 900 + z}
		v.Rescale = append(v.Rescale, volume.Rescale{Slope: float64(1 + k), Intercept: float64(100 + k)})
	}
	for n := range v.Voxels() {
		volume.Samples[int16](v.Data)[n] = int16(random.IntN(40) - 20)
	}
	for k := range v.Dims[2] {
		picture := paint(slice.Request{Scan: loaded(v), Plane: acquired(v, k), Ramp: byteRamp})
		for n := range v.Dims[0] * v.Dims[1] {
			i, j := n%v.Dims[0], n/v.Dims[0]
			if got, want := picture.RGBAAt(i, j).G, v.Value(i, j, k, 0); float64(got) != want {
				t.Fatalf("voxel (%d, %d, %d) is %v, but drawn as %d", i, j, k, want, got)
			}
		}
	}
}

func TestATiltedScanIsCutTrueInEveryDirection(t *testing.T) {
	sin, cos := math.Sincos(25 * math.Pi / 180)
	scan := loaded(viewertest.Phantom(viewertest.Grid([3]volume.Vec{{2, 0, 0}, {0, 2 * cos, 2 * sin}, {0, 0, 2}})))
	for _, view := range []slice.View{slice.Axial, slice.Coronal, slice.Sagittal} {
		plane := slice.Plane{Pixel: 1, Width: 160, Height: 160}
		plane.Right, plane.Down = slice.PatientAxes().Screen(view)
		picture := paint(slice.Request{Scan: scan, Plane: plane, Ramp: slice.Ramp{Black: 0, White: 800}})
		blobs := viewertest.Blobs(picture, picture.Rect, 20, viewertest.Bright)
		for _, blob := range blobs {
			nearest := math.Inf(1)
			for _, marker := range viewertest.Markers {
				nearest = min(nearest, plane.At(blob.X, blob.Y).Sub(marker).Norm())
			}
			if nearest > 0.7 {
				t.Errorf("view %d draws a marker %.1f mm from its place", view, nearest)
			}
		}
		if len(blobs) != 2 {
			t.Errorf("view %d shows %d markers", view, len(blobs))
		}
	}
}

func TestUnevenGapsKeepTheirPlacesAndHolesStayEmpty(t *testing.T) {
	v := column([]float64{0, 2, 6, 16, 18}, 10, 30, 70, 200, 220)
	v.Geometry.Holes = []int{2}
	picture := upward(loaded(v), 19)
	for z, want := range map[int]uint8{0: 10, 1: 20, 2: 30, 3: 40, 5: 60, 6: 70, 16: 200, 17: 210, 18: 220} {
		if got := picture.RGBAAt(0, z).R; got != want {
			t.Errorf("height %d is drawn as %d, want %d", z, got, want)
		}
	}
	for z := 8; z <= 14; z++ {
		if got := picture.RGBAAt(0, z); got != (color.RGBA{}) {
			t.Errorf("height %d was never scanned, but is drawn as %v", z, got)
		}
	}
}

func TestAnUnevenStackEndsWhereItsSlicesDo(t *testing.T) {
	picture := upward(loaded(column([]float64{30, 50, 70, 71, 91}, 9, 9, 9, 9, 9)), 130)
	for z := range 130 {
		// The outer slices stand for half the usual gap beyond them.
		if drawn := picture.RGBAAt(0, z).R == 9; drawn != (z >= 20 && z <= 101) {
			t.Errorf("height %d: drawn is %v", z, drawn)
		}
	}
}

func TestSlicesAppearOnlyOnceLoaded(t *testing.T) {
	v := column([]float64{0, 1, 2}, 50, 60, 70)
	scan, painter := slice.NewScan(v), new(slice.Painter)
	request := slice.Request{Scan: scan, Plane: acquired(v, 1), Ramp: byteRamp}
	if picture, _ := painter.Paint(request); picture.RGBAAt(1, 1) != (color.RGBA{}) {
		t.Error("a slice is drawn before it has arrived")
	}
	scan.MarkLoaded(1, 2)
	if picture, changed := painter.Paint(request); !changed || picture.RGBAAt(1, 1).R != 60 {
		t.Error("the slice is not drawn after it has arrived")
	}
	if _, changed := painter.Paint(request); changed {
		t.Error("the same picture is drawn twice")
	}
}

func TestSlabs(t *testing.T) {
	v := column([]float64{0, 1, 2, 3, 4}, 255, 30, 60, 120, 0)
	for mode, want := range map[slice.SlabMode]uint8{slice.Thin: 60, slice.Maximum: 120, slice.Minimum: 30, slice.Mean: 70} {
		picture := paint(slice.Request{Scan: loaded(v), Plane: acquired(v, 2), Ramp: byteRamp, Slab: slice.Slab{Mode: mode, Thickness: 3}})
		if got := picture.RGBAAt(1, 1).R; got != want {
			t.Errorf("mode %d gives %d, want %d", mode, got, want)
		}
	}
}

func TestWindowFollowsDICOM(t *testing.T) {
	v := volume.New(volume.IndexGrid([3]int{200, 1, 1}), volume.Uint16)
	for n := range 200 {
		volume.Samples[uint16](v.Data)[n] = uint16(60000 + n)
	}
	for _, w := range []volume.Window{{Center: 60100, Width: 80}, {Center: 60040, Width: 3}, {Center: 60100, Width: 1}} {
		for _, v.Inverted = range []bool{false, true} {
			scan := loaded(v)
			picture := paint(slice.Request{Scan: scan, Plane: acquired(v, 0), Ramp: scan.Ramp(w, false)})
			for i := range 200 {
				want := 255 * min(max((v.Value(i, 0, 0, 0)-(w.Center-0.5))/(w.Width-1)+0.5, 0), 1)
				if v.Inverted {
					want = 255 - want
				}
				if got := picture.RGBAAt(i, 0).R; math.Abs(float64(got)-want) > 0.51 {
					t.Fatalf("window %v, inverted %v: %v is drawn as %d, want %.1f", w, v.Inverted, v.Value(i, 0, 0, 0), got, want)
				}
			}
		}
	}
}

func TestOpeningWindowIgnoresOutliersPaddingAndNaN(t *testing.T) {
	v := volume.New(volume.IndexGrid([3]int{100, 100, 1}), volume.Float32)
	values, padding := volume.Samples[float32](v.Data), -3000.0
	v.Padding = &padding
	for n := range values {
		values[n] = [...]float32{float32(n) / 1e4, -3000, float32(math.NaN())}[n%3]
	}
	values[0], values[3] = 1e6, float32(math.Inf(1))
	if w := loaded(v).OpeningWindow(); math.Abs(w.Center-0.5) > 0.02 || math.Abs(w.Width-1) > 0.03 {
		t.Errorf("values from 0 to 1 open with %v", w)
	}
	v.Windows = []volume.Window{{Center: 7, Width: 9}}
	if w := loaded(v).OpeningWindow(); w != v.Windows[0] {
		t.Errorf("the file's window became %v", w)
	}
}

func TestColourKeepsItsChannels(t *testing.T) {
	v := volume.New(volume.IndexGrid([3]int{2, 1, 1}), volume.Uint8)
	v.Channels, v.Data = 3, []byte{255, 0, 9, 1, 128, 200}
	scan := loaded(v)
	picture := paint(slice.Request{Scan: scan, Plane: acquired(v, 0), Ramp: scan.Ramp(scan.OpeningWindow(), false)})
	if got := string(picture.Pix); got != "\xff\x00\x09\xff\x01\x80\xc8\xff" {
		t.Errorf("drawn as %v", picture.Pix)
	}
}

func TestOverlayLiesOnItsVoxelsAndNeverInventsACode(t *testing.T) {
	tables, codes := viewertest.Analysis(viewertest.Grid([3]volume.Vec{{0, -4, 0}, {0, 0, 4}, {-4, 0, 0}}))
	for n, code := range codes {
		if code == viewertest.TissueCode {
			codes[n] = viewertest.AirCode
		}
	}
	atlas, err := explore.NewAtlas(tables, codes)
	if err != nil {
		t.Fatal(err)
	}
	request := slice.Request{
		Scan: loaded(viewertest.Phantom(viewertest.Axial())), Ramp: slice.Ramp{Black: 5000, White: 6000},
		Plane: slice.Plane{Right: volume.Vec{1, 0, 0}, Down: volume.Vec{0, 1, 0}, Pixel: 0.5, Width: 300, Height: 300},
	}
	draw := func(code int, fill bool) []viewertest.Blob {
		table := &explore.Table{Layers: []explore.Layer{{Colour: explore.Colour{1, 0, 0}}}}
		table.LayerOf[code] = 1
		request.Overlay = slice.Overlay{Atlas: atlas, Table: table, Fill: fill, Line: 2}
		picture := paint(request)
		return viewertest.Blobs(picture, picture.Rect, 1, viewertest.Coloured)
	}
	if blobs := draw(viewertest.TissueCode, true); len(blobs) > 0 {
		t.Errorf("a code that no voxel has is drawn: %v", blobs)
	}
	filled, outlined := draw(viewertest.LeftCode, true), draw(viewertest.LeftCode, false)
	if len(filled) != 1 || request.Plane.At(filled[0].X, filled[0].Y).Sub(viewertest.Markers[0]).Norm() > 0.5 {
		t.Fatalf("the left marker is drawn as %v", filled)
	}
	if len(outlined) != 1 || outlined[0].Pixels > filled[0].Pixels/4 {
		t.Errorf("its outline is %v, its fill %v", outlined, filled)
	}
}

func TestScanAxesAreNeverAMirror(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		about := volume.Vec{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}.Unit()
		own := slice.PatientAxes().Turned(about, 2*math.Pi*random.Float64())
		g := volume.Grid{Dims: [3]int{2, 2, 2}, Steps: [3]volume.Vec{own[0], own[1], own[2].Scale(random.NormFloat64())}}.Geometry()
		if axes := slice.ScanAxes(&g); axes[0].Cross(axes[1]).Dot(axes[2]) < 0.999 {
			t.Fatalf("axes %v of %v are not right-handed", axes, g)
		}
	}
}

func TestLetters(t *testing.T) {
	for want, direction := range map[string]volume.Vec{"L": {1, 0, 0}, "A": {0.1, -0.99, 0}, "IR": {-0.6, 0, -0.8}, "PSL": {0.3, 0.8, 0.52}} {
		if got := slice.Letters(direction); got != want {
			t.Errorf("%v is %q, want %q", direction, got, want)
		}
	}
}

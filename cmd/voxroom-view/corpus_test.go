package main

import (
	"errors"
	"image"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"voxroom/ingest/nifti"
	"voxroom/internal/api"
	"voxroom/internal/corpus"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

// copied writes a copy of a folder, without one of its files.
func copied(source, without string) func(string) error {
	return func(dir string) error {
		return errors.Join(os.CopyFS(dir, os.DirFS(source)), os.Remove(filepath.Join(dir, without)))
	}
}

// fitted returns the map from a pane's pixels to the patient, for a grid along the patient's axes
// that fills the pane but for a margin.
func fitted(g volume.Grid, within image.Rectangle, right, down volume.Vec, margin float64) func(x, y int) volume.Vec {
	counts := volume.Vec{float64(g.Dims[0]), float64(g.Dims[1]), float64(g.Dims[2])}
	diagonal, centre := g.ToPatient(counts).Sub(g.Origin), g.ToPatient(counts.Sub(volume.Vec{1, 1, 1}).Scale(0.5))
	pixel := margin * max(math.Abs(diagonal.Dot(right))/float64(within.Dx()), math.Abs(diagonal.Dot(down))/float64(within.Dy()))
	return func(x, y int) volume.Vec {
		return centre.Add(right.Scale(float64(x-middle(within).X) * pixel)).Add(down.Scale(float64(y-middle(within).Y) * pixel))
	}
}

func valueAt(v *volume.Volume, g volume.Grid, patient volume.Vec) (float64, bool) {
	var index [3]int
	for axis, n := range g.ToVoxel(patient) {
		if index[axis] = int(math.Round(n)); index[axis] < 0 || index[axis] >= v.Dims[axis] {
			return 0, false
		}
	}
	return v.Value(index[0], index[1], index[2], 0), true
}

// likeness correlates the axial pane with the middle slice, taken with right and down as given.
func likeness(picture image.Image, v *volume.Volume, right, down volume.Vec) float64 {
	g := v.Grid()
	place := fitted(g, axial, right, down, 1.04)
	var drawn, stored []float64
	count(axial.Inset(60), func(x, y int) bool {
		value, ok := valueAt(v, g, place(x, y))
		if ok {
			drawn, stored = append(drawn, float64(at(picture, x, y).G)), append(stored, value)
		}
		return ok
	})
	return stat.Correlation(drawn, stored, nil)
}

func (s *site) volume(row api.Series) *volume.Volume {
	ref := api.VolumeRef{Series: row.ID, Revision: row.Revision}
	header, err := s.client.Header(s.t.Context(), ref)
	must(s.t, err)
	v := &volume.Volume{Header: header, Data: make([]byte, header.Bytes())}
	must(s.t, s.client.ReadVoxels(s.t.Context(), ref, 0, v.Data))
	return v
}

func TestRealScansGoFromDropToPicture(t *testing.T) {
	for _, c := range []struct {
		folder, without, opens string
		then                   func(*testing.T, *desktop)
	}{
		{"formats/dicom/study-pet-ct-rtstruct", "expected.json", "CT_image", nil},
		{"formats/hdf5/element-size-um", "expected.json", "/raw", nil},
		{"labelled/ct-organs/abdomen", "labels.nii.gz", "ct", showSkeleton},
	} {
		t.Run(filepath.Base(c.folder), func(t *testing.T) {
			source, s := corpus.Path(t, c.folder), newSite(t)
			socket, release := s.holdAnalyses()
			d := newDesktop(t, socket)
			s.receive(copied(source, c.without))
			v := s.volume(s.find(func(row api.Series) bool { return row.Viewable && strings.Contains(row.Identity.Description, c.opens) }))

			left, back := volume.Vec{1, 0, 0}, volume.Vec{0, 1, 0}
			grey := d.await("the grey-scale picture", func(p image.Image) bool {
				return likeness(p, v, left, back) > 0.85 && inked(p, pane(viewer.Solid).Inset(80)) > 500
			})
			keep(t, grey)
			mirrored := max(likeness(grey, v, left.Scale(-1), back), likeness(grey, v, left, back.Scale(-1)))
			if right := likeness(grey, v, left, back); mirrored > right-0.1 || tinted(grey, images) > 0 {
				t.Errorf("likeness %.2f, to a mirror image %.2f; %d pixels of structures", right, mirrored, tinted(grey, images))
			}
			release()
			d.await("the structures", func(p image.Image) bool { return tinted(p, pane(viewer.Solid)) > 200 })
			keep(t, d.rest())
			if c.then != nil {
				c.then(t, d)
			}
		})
	}
}

// showSkeleton clicks the densest structure in the tree and, twice at most, Widen. It compares the
// 3D view with the shadow of the bones in the corpus's labels.
func showSkeleton(t *testing.T, d *desktop) {
	labels, err := nifti.ReadFile(corpus.Path(t, "labelled/ct-organs/abdomen/labels.nii.gz"))
	must(t, err)
	g := labels.Grid()
	place, bone := fitted(g, solid, volume.Vec{1, 0, 0}, volume.Vec{0, 0, -1}, 1.25), map[image.Point]bool{}
	bones := count(solid, func(x, y int) bool {
		for depth := -300.0; depth < 300 && !bone[image.Pt(x, y)]; depth += 3 {
			n, _ := valueAt(labels, g, place(x, y).Add(volume.Vec{0, depth, 0}))
			bone[image.Pt(x, y)] = n >= 25 && n <= 50 || n >= 69 && n <= 78 || n >= 91 && n <= 116
		}
		return bone[image.Pt(x, y)]
	})

	// The first row with a picture is the densest.
	pictures := viewertest.Blobs(d.picture(), image.Rect(structures.Min.X, structures.Min.Y+120, structures.Min.X+120, structures.Max.Y-90), 400,
		func(c color.RGBA) bool { return c == color.RGBA{A: 255} })
	if len(pictures) == 0 {
		t.Fatal("the tree has no row with a picture")
	}
	d.do("mousemove %d %.0f; click 1", structures.Max.X-100, pictures[0].Y)
	for clicks := 1; ; clicks++ {
		picture := d.rest()
		drawn := func(x, y int) bool { return viewertest.Coloured(at(picture, x, y)) }
		dice := 2 * float64(count(solid, func(x, y int) bool { return drawn(x, y) && bone[image.Pt(x, y)] })) / float64(bones+count(solid, drawn))
		if t.Logf("after %d clicks, the 3D view has a Dice of %.2f with the bones' shadow", clicks, dice); dice >= 0.8 {
			keep(t, picture)
			return
		}
		if clicks == 3 {
			t.Fatal("three clicks do not show the skeleton alone")
		}
		d.do("mousemove %d %d; click 1", structures.Min.X+60, structures.Max.Y-54)
	}
}

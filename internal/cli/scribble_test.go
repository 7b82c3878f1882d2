package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/cli"
	"voxroom/internal/volume"
)

func scribble(scan, marks, out string) (status int, stderr string) {
	var text bytes.Buffer
	status = cli.Main([]string{"scribble", scan, "--marks", marks, "--out", out}, &text, &text)
	return status, text.String()
}

var scribbleGrid = synth.AxialGrid([3]int{40, 32, 16}, volume.Vec{2, 2, 3})

// fill returns a volume whose values depend on patient position alone.
func fill(grid volume.Grid, value func(p volume.Vec) int16) *volume.Volume {
	v := volume.New(grid, volume.Int16)
	for n, d := 0, grid.Dims; n < v.Voxels(); n++ {
		volume.Samples[int16](v.Data)[n] = value(grid.ToPatient(volume.Vec{float64(n % d[0]), float64(n / d[0] % d[1]), float64(n / d[0] / d[1])}))
	}
	return v
}

// Two equal balls lie on either side of the patient. Only the left one is marked, as class 300.
var leftBall, rightBall = volume.Vec{20, 5, 1.5}, volume.Vec{-20, 5, 1.5}

func twoBalls(p volume.Vec) int16 {
	if min(p.Sub(leftBall).Norm(), p.Sub(rightBall).Norm()) < 12 {
		return 200
	}
	return 40
}

func leftBallMarks(p volume.Vec) int16 {
	switch d := p.Sub(leftBall); {
	case d[2] != 0:
		return 0
	case d.Norm() < 5:
		return 300
	case d.Norm() > 17 && d.Norm() < 19:
		return 7
	}
	return 0
}

func TestScribbleMatchesMarksByPatientPosition(t *testing.T) {
	dir, g := t.TempDir(), scribbleGrid
	_, err := synth.WriteDICOM(dir, fill(g, twoBalls), volume.Identity{})
	must(t, err)
	turned := g
	turned.Dims, turned.Origin = [3]int{g.Dims[2], g.Dims[0], g.Dims[1]}, g.ToPatient(volume.Vec{float64(g.Dims[0] - 1), 0, 0})
	turned.Steps = [3]volume.Vec{g.Steps[2], g.Steps[0].Scale(-1), g.Steps[1]}
	marks, out := filepath.Join(dir, "marks.nii.gz"), filepath.Join(t.TempDir(), "new", "labels.nii.gz")
	for _, grid := range []volume.Grid{g, turned} {
		must(t, nifti.Write(marks, fill(grid, leftBallMarks)))
		if status, stderr := scribble(dir, marks, out); status != 0 {
			t.Fatalf("status %d: %s", status, stderr)
		}
		labels, err := nifti.ReadFile(out)
		must(t, err)
		want := fill(labels.Grid(), func(p volume.Vec) int16 {
			if p.Sub(leftBall).Norm() < 12 {
				return 300
			}
			return 7
		})
		wrong := 0
		for i, label := range volume.Samples[int32](labels.Data) {
			if label != int32(volume.Samples[int16](want.Data)[i]) {
				wrong++
			}
		}
		if labels.Dims != g.Dims || wrong > 60 { // a ball has 600 voxels
			t.Errorf("marks of size %v: labels of size %v, %d of them wrong", grid.Dims, labels.Dims, wrong)
		}
		if left, _ := os.ReadDir(filepath.Dir(out)); len(left) != 1 {
			t.Errorf("the output's folder holds %v", left)
		}
	}
}

func TestScribbleNamesWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, grid volume.Grid, value func(volume.Vec) int16) string {
		must(t, nifti.Write(filepath.Join(dir, name), fill(grid, value)))
		return filepath.Join(dir, name)
	}
	shifted := scribbleGrid
	shifted.Origin[0] += 2
	scan, marks := write("scan.nii", scribbleGrid, twoBalls), write("marks.nii", scribbleGrid, leftBallMarks)
	out := filepath.Join(t.TempDir(), "labels.nii")
	for _, c := range []struct {
		scan, marks, out string
		status           int
		want             string
	}{
		{scan, write("shifted.nii", shifted, leftBallMarks), out, 1, "another grid"},
		{scan, write("bare.nii", volume.IndexGrid(scribbleGrid.Dims), leftBallMarks), out, 1, "could be mirrored"},
		{scan, write("none.nii", scribbleGrid, func(volume.Vec) int16 { return 0 }), out, 1, "no marks"},
		{scan, write("one.nii", scribbleGrid, func(p volume.Vec) int16 { return min(leftBallMarks(p), 1) }), out, 1, "two classes"},
		{scan, write("negative.nii", scribbleGrid, func(p volume.Vec) int16 { return -leftBallMarks(p) }), out, 1, "whole numbers"},
		{scan, filepath.Join(dir, "absent.nii"), out, 1, "no such file"},
		{dir, marks, out, 1, "several series"},
		{marks, marks, out, 1, "no 3D volume"},
		{scan, marks, marks, 2, "would replace"},
		{scan, marks, scan, 2, "would replace"},
		{scan, marks, out + ".png", 2, ".nii.gz"},
	} {
		if status, stderr := scribble(c.scan, c.marks, c.out); status != c.status || !strings.Contains(stderr, c.want) {
			t.Errorf("want status %d and %q, got %d: %s", c.status, c.want, status, stderr)
		}
	}
	if left, _ := os.ReadDir(filepath.Dir(out)); len(left) > 0 {
		t.Errorf("failures left %v", left)
	}
}

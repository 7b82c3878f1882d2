package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"voxroom/ingest/nifti"
	"voxroom/internal/analysis"
	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer/render"
	"voxroom/viewer/slice"
	"voxroom/viewer/solid"
)

//go:embed vtk_peer.py
var vtkPeer string

const (
	side        = 640 // pixels
	turnedViews = 12
)

// job tells the peer what to draw: a volume of 16-bit values whose opacity rises from Clear to Opaque.
type job struct {
	File          string
	Dims          [3]int
	Spacing       volume.Vec
	Pixel         float64
	Side, Views   int
	Clear, Opaque float64
}

// timeSolid times the 3D view alone, beside VTK.
func timeSolid(o options) {
	v := must(nifti.ReadFile(o.scan))
	scan, whole := slice.NewScan(v), solid.Limits{Voxels: math.MaxInt, Side: render.Limits().Side}
	scan.MarkLoaded(0, v.Dims[2])
	grey, ramp := solid.NewGrey(scan, whole), scan.Ramp(scan.OpeningWindow(), false)
	level := func(share float64) float64 {
		return (ramp.Black + share*(ramp.White-ramp.Black) - grey.Low) / (grey.High - grey.Low) * math.MaxUint16
	}
	atlas, mask, err := threshold(grey, level(0.6))
	check(err)
	scene := solid.Scene{Grey: grey, Ramp: ramp, Plane: slice.Plane{Centre: scan.Centre(), Pixel: 1.6 * solid.Radius(grey.Grid) / side, Width: side, Height: side}}
	structure := scene
	structure.Labels, structure.Table = solid.NewLabels(atlas, whole), explore.NewSelection(atlas).Table()
	raycaster := render.NewRaycaster()

	fmt.Printf("| 3D, %d×%d pixels, %v voxels | voxroom, ms | VTK, ms | VTK ÷ voxroom |\n|---|---|---|---|\n", side, side, v.Dims)
	for _, row := range []struct {
		name          string
		scene         solid.Scene
		values        []uint16
		clear, opaque float64
	}{
		{"Grey values", scene, grey.Values, level(0.2), level(0.75)},
		{"One structure", structure, mask, 0.4 * math.MaxUint16, 0.5 * math.MaxUint16},
	} {
		ours := milliseconds(median(turnedViews, func(n int) {
			row.scene.Plane.Right, row.scene.Plane.Down = slice.PatientAxes().Turned(volume.Vec{0, 0, 1}, 2*math.Pi*float64(n)/turnedViews).Screen(slice.Coronal)
			_, _, err = raycaster.Draw(row.scene, render.Whole)
			check(err)
		}))
		theirs := must(timePeer(o.python, row.values, job{
			Dims: grey.Grid.Dims, Spacing: grey.Grid.Spacing(), Pixel: scene.Plane.Pixel, Side: side, Views: turnedViews, Clear: row.clear, Opaque: row.opaque,
		}))
		fmt.Printf("| %s | %.0f | %.0f | %.1f |\n", row.name, ours, theirs, theirs/ours)
	}
	fmt.Println()
}

// threshold returns the voxels above a level, as an atlas of one structure and as a mask.
func threshold(grey *solid.Grey, level float64) (*explore.Atlas, []uint16, error) {
	tables := &analysis.Analysis{Grid: grey.Grid, Counts: make([]int, 2), Means: []float64{0, 1}, Tree: &analysis.Node{Codes: []int{1}}}
	codes, mask := make([]byte, len(grey.Values)), make([]uint16, len(grey.Values))
	for n, value := range grey.Values {
		if float64(value) > level {
			codes[n], mask[n] = 1, math.MaxUint16
		}
		tables.Counts[codes[n]]++
	}
	atlas, err := explore.NewAtlas(tables, codes)
	return atlas, mask, err
}

func timePeer(python string, values []uint16, j job) (milliseconds float64, err error) {
	dir, err := os.MkdirTemp("", "voxroom-bench")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	j.File = filepath.Join(dir, "values.raw")
	if err := os.WriteFile(j.File, volume.AsBytes(values), 0o600); err != nil {
		return 0, err
	}
	request, err := json.Marshal(j)
	if err != nil {
		return 0, err
	}
	peer := exec.Command(python, "-c", vtkPeer, string(request))
	peer.Env, peer.Stderr = append(os.Environ(), "VTK_DEFAULT_OPENGL_WINDOW=vtkEGLRenderWindow"), os.Stderr
	output, err := peer.Output()
	if err != nil {
		return 0, fmt.Errorf("VTK: %w", err)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
}

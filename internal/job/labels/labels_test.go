package labels_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"voxroom/ingest/input"
	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/export"
	"voxroom/internal/job/labels"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "worker" {
		if err := labels.Serve(context.Background()); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var (
	oblique = volume.Grid{
		Dims: [3]int{13, 7, 12}, Origin: volume.Vec{-31.5, 12.25, 140}, Known: volume.Known{Oriented: true, Scaled: true},
		Steps: [3]volume.Vec{volume.Vec{2, 1, -2}.Scale(0.7 / 3), volume.Vec{1, 2, 2}.Scale(1.1 / 3), volume.Vec{2, -2, 1}.Scale(2.5 / 3)},
	}
	patient = volume.Identity{PatientName: "Müller^Zoë", PatientID: "P-1", StudyUID: "2.25.1", SeriesUID: "2.25.2", FrameUID: "2.25.3"}
)

func scanOn(grid volume.Grid) *volume.Volume {
	v := synth.Unique(grid)
	v.Sources = slices.Repeat([]volume.SourceImage{{ClassUID: "2.25.8", InstanceUID: "2.25.9"}}, grid.Dims[2])
	return v
}

// speckle returns random voxels of the given slices.
func speckle(dims [3]int, ks ...int) *structure.Mask {
	random, inside := rand.New(rand.NewPCG(1, uint64(ks[0]))), make([]bool, dims[0]*dims[1]*dims[2])
	for n := range inside {
		inside[n] = slices.Contains(ks, n/dims[0]/dims[1]) && random.IntN(3) == 0
	}
	return structure.FromLabels(dims, inside)[true]
}

func segOf(t *testing.T, v *volume.Volume, id volume.Identity, masks ...*structure.Mask) string {
	set := export.Set{Series: api.Series{Identity: id}, Volume: v}
	for _, mask := range masks {
		set.Structures = append(set.Structures, export.Structure{Structure: api.Structure{Name: "Läsion", Colour: [3]uint8{250, 3, 77}}, Voxels: mask})
	}
	var data bytes.Buffer
	must(t, set.WriteSEG(&data))
	path := filepath.Join(t.TempDir(), "seg")
	must(t, os.WriteFile(path, data.Bytes(), 0o600))
	return path
}

func niftiOf(t *testing.T, grid volume.Grid, mask *structure.Mask) string {
	v, path := volume.New(grid, volume.Uint8), filepath.Join(t.TempDir(), "liver.nii.gz")
	mask.Fill(v.Data, 4)
	must(t, nifti.Write(path, v))
	return path
}

func read(t *testing.T, path string, scan *volume.Volume, trust bool) (api.Labels, error) {
	return labels.Read(t.Context(), labels.Request{File: input.Path(path), Scan: scan.Header, Identity: patient, Trust: trust})
}

func want(t *testing.T, path string, scan *volume.Volume, trust bool, masks ...*structure.Mask) []api.Structure {
	t.Helper()
	found, err := read(t, path, scan, trust)
	if must(t, err); len(found.Structures) != len(masks) {
		t.Fatalf("%d structures, want %d", len(found.Structures), len(masks))
	}
	for n, s := range found.Structures {
		var got structure.Mask
		if must(t, got.UnmarshalBinary(s.Mask)); !got.Equal(masks[n]) || s.Review != trust {
			t.Errorf("%s, %q: %d voxels in %v, want %d in %v; review %v", path, s.Name, got.Count(), got.Bounds(), masks[n].Count(), masks[n].Bounds(), s.Review)
		}
	}
	return found.Structures
}

func refused(t *testing.T, path string, scan *volume.Volume, trust bool, reason string) {
	t.Helper()
	if _, err := read(t, path, scan, trust); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want %q", err, reason)
	}
}

func TestSEGComesBackVoxelForVoxel(t *testing.T) {
	even, uneven := scanOn(oblique), scanOn(oblique)
	for k := range uneven.Geometry.Origins { // thick slices and then thin ones, with a tilt
		z := min(4*float64(k), float64(k)+15)
		uneven.Geometry.Origins[k] = oblique.ToPatient(volume.Vec{0, z / 3, z})
	}
	for _, scan := range []*volume.Volume{even, uneven} {
		for _, masks := range [][]*structure.Mask{
			{speckle(oblique.Dims, 0, 1, 2, 7, 11), speckle(oblique.Dims, 2, 3)}, {speckle(oblique.Dims, 3, 4, 5)}, {speckle(oblique.Dims, 6)}, {speckle(oblique.Dims, 2, 8)},
		} {
			if s := want(t, segOf(t, scan, patient, masks...), scan, false, masks...)[0]; s.Name != "Läsion" || s.Colour != [3]uint8{250, 3, 77} {
				t.Errorf("came back as %q, %v", s.Name, s.Colour)
			}
		}
	}
}

func TestSEGOfThickerSlicesFillsTheThinOnes(t *testing.T) {
	thick := oblique
	thick.Dims[2], thick.Steps[2], thick.Origin = 4, oblique.Steps[2].Scale(-3), oblique.ToPatient(volume.Vec{0, 0, 10})
	mask := speckle(thick.Dims, 0, 2)
	want(t, segOf(t, scanOn(thick), patient, mask), scanOn(oblique), false,
		structure.Where(oblique.Dims, func(i, j, k int) bool { return mask.At(i, j, 3-k/3) }))
}

func TestSEGsThatHighdicomWrites(t *testing.T) {
	python := os.Getenv("VOXROOM_PYTHON")
	if python == "" {
		t.Skip("set VOXROOM_PYTHON to an interpreter with the packages of bench/requirements.txt")
	}
	scan, sources, out := scanOn(oblique), t.TempDir(), t.TempDir()
	_, err := synth.WriteDICOM(sources, scan, patient)
	must(t, err)
	if output, err := exec.Command(python, "testdata/peer.py", sources, out).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	segment := func(n int) *structure.Mask {
		return structure.Where(scan.Dims, func(i, j, k int) bool { return int(scan.Value(i, j, k, 0))%5 == n })
	}
	for _, kind := range []string{"BINARY", "FRACTIONAL", "LABELMAP"} {
		want(t, out+"/"+kind+".dcm", scan, false, segment(1), segment(2))
	}
}

func TestSEGOfAnotherPatientOrFrameIsRefusedEvenOnTrust(t *testing.T) {
	scan, mask := scanOn(oblique), speckle(oblique.Dims, 3)
	for reason, change := range map[string]func(*volume.Identity){
		"patient ID":                 func(id *volume.Identity) { id.PatientID = "P-2" },
		"its name":                   func(id *volume.Identity) { id.PatientName = "Müller^Max" },
		"another frame of reference": func(id *volume.Identity) { id.FrameUID = "2.25.4" },
	} {
		other := patient
		change(&other)
		refused(t, segOf(t, scan, other, mask), scan, true, reason)
	}
	path := segOf(t, scan, patient, mask)
	whole, err := os.ReadFile(path)
	must(t, err)
	for _, size := range []int{0, 300, len(whole) / 2, len(whole) - 3} {
		must(t, os.WriteFile(path, whole[:size], 0o600))
		refused(t, path, scan, true, "")
	}
	images, err := synth.WriteDICOM(t.TempDir(), scan, patient)
	must(t, err)
	refused(t, images[0], scan, true, "no segmentation")
}

func TestNIfTIIsPlacedByPosition(t *testing.T) {
	scan, mask := scanOn(oblique), speckle(oblique.Dims, 2, 3, 5)
	// A crop, with its axes in another order and one of them reversed.
	turned := oblique
	turned.Dims, turned.Origin = [3]int{5, 13, 7}, oblique.ToPatient(volume.Vec{12, 0, 1})
	turned.Steps = [3]volume.Vec{oblique.Steps[2], oblique.Steps[0].Scale(-1), oblique.Steps[1]}
	path := niftiOf(t, turned, structure.Where(turned.Dims, func(a, b, c int) bool { return mask.At(12-b, c, a+1) }))
	if s := want(t, path, scan, false, mask)[0]; s.Name != "liver" {
		t.Errorf("it is called %q", s.Name)
	}

	shifted := oblique
	shifted.Origin = oblique.ToPatient(volume.Vec{0, 0, 3})
	path = niftiOf(t, shifted, mask)
	refused(t, path, scan, false, "may be another scan's")
	want(t, path, scan, true, structure.Where(scan.Dims, func(i, j, k int) bool { return mask.At(i, j, k-3) }))
	shifted.Origin = oblique.ToPatient(volume.Vec{0, 0, 300})
	refused(t, niftiOf(t, shifted, mask), scan, true, "outside the scan")

	must(t, nifti.Write(path, scan))
	refused(t, path, scan, true, "may be an image")
	refused(t, niftiOf(t, oblique, structure.Empty(oblique.Dims)), scan, true, "no labels")
}

func TestNamesComeFromALabelTable(t *testing.T) {
	scan, mask := scanOn(oblique), speckle(oblique.Dims, 2)
	v, path := volume.New(oblique, volume.Uint8), filepath.Join(t.TempDir(), "total.nii")
	mask.Fill(v.Data, 5)
	must(t, nifti.Write(path, v))
	file, err := os.ReadFile(path)
	must(t, err)
	table := fmt.Appendf(nil, "%-128s", `12345678<Label Key="4" Red="1"><![CDATA[spleen]]></Label><Label Key="5" Red="0"><![CDATA[liver]]></Label>`)
	binary.LittleEndian.PutUint32(file[108:], math.Float32bits(nifti.HeaderBytes+128)) // vox_offset
	must(t, os.WriteFile(path, slices.Insert(file, nifti.HeaderBytes, table...), 0o600))
	if s := want(t, path, scan, false, mask)[0]; s.Name != "liver" {
		t.Errorf("it is called %q", s.Name)
	}
}

func TestLabelsWithoutOrientationGoVoxelForVoxel(t *testing.T) {
	bare, mask := volume.New(volume.IndexGrid(oblique.Dims), volume.Uint8), speckle(oblique.Dims, 1, 2)
	mask.Fill(bare.Data, 255)
	path := filepath.Join(t.TempDir(), "cells.h5")
	must(t, synth.WriteHDF5(path, bare))
	want(t, path, bare, false, mask)
	refused(t, path, scanOn(oblique), false, "could be mirrored")
	want(t, path, scanOn(oblique), true, mask)
	refused(t, path, scanOn(volume.IndexGrid([3]int{7, 13, 12})), true, "must agree")
	refused(t, niftiOf(t, oblique, mask), bare, false, "could be mirrored")
}

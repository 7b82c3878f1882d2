package export_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/suyashkumar/dicom/pkg/tag"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/explore/mesh"
	"voxroom/internal/export"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type trail struct {
	formats []string
	err     error
}

func (a *trail) RecordExport(_ context.Context, _ string, e api.Export) error {
	a.formats = append(a.formats, e.Format)
	return a.err
}

// obliqueSet has 13×7 pixels in a frame, and structures of random voxels, which overlap and skip
// slices. It returns the folder of its DICOM files too.
func obliqueSet(t *testing.T, names ...string) (*export.Set, string) {
	across := volume.Vec{2, 1, -2}.Unit()
	down := volume.Vec{1, 2, 2}.Unit()
	v := synth.Unique(volume.Grid{
		Dims: [3]int{13, 7, 12}, Origin: volume.Vec{-31.5, 12.25, 140},
		Steps: [3]volume.Vec{across.Scale(0.7), down.Scale(1.1), across.Cross(down).Scale(2.5)}, Known: volume.Known{Oriented: true, Scaled: true},
	})
	id := volume.Identity{
		PatientName: "Müller^Zoë", PatientID: "P-1", BirthDate: "19600102", Sex: "F", Accession: "A7",
		StudyUID: "2.25.1", StudyDate: "20200102", StudyTime: "120000", StudyID: "5", SeriesUID: "2.25.2", FrameUID: "2.25.3",
	}
	sources := t.TempDir()
	_, err := synth.WriteDICOM(sources, v, id)
	must(t, err)
	for _, image := range synth.Slices(v, id) {
		v.Sources = append(v.Sources, volume.SourceImage{ClassUID: image[tag.SOPClassUID].(string), InstanceUID: image[tag.SOPInstanceUID].(string)})
	}
	set, random := &export.Set{Series: api.Series{ID: "a1b2", Identity: id}, Volume: v}, rand.New(rand.NewPCG(1, 2))
	for n, name := range names {
		inside := make([]bool, v.Voxels())
		for at := range inside {
			inside[at] = random.IntN(3) == 0 && at/91%5 != n
		}
		set.Structures = append(set.Structures, export.Structure{
			Structure: api.Structure{Name: name, Colour: [3]uint8{200, 100, uint8(n)}, Method: []string{"brush", "tree"}[n%2]},
			Voxels:    structure.FromLabels(v.Dims, inside)[true],
		})
	}
	return set, sources
}

func write(t *testing.T, set *export.Set, formats ...export.Format) string {
	t.Helper()
	folder, err := set.Write(t.Context(), &trail{}, t.TempDir(), export.Options{Formats: formats, Finish: mesh.Smooth})
	must(t, err)
	return folder
}

func TestSEGConforms(t *testing.T) {
	if _, err := exec.LookPath("dciodvfy"); err != nil {
		t.Skip("dicom3tools is not installed")
	}
	set, _ := obliqueSet(t, "liver", `a\b`+"\n"+strings.Repeat("肝", 40), "")
	plain := write(t, set, export.SEG)
	for k := range set.Volume.Sources { // frames of one lossy file, at uneven gaps, with no frame of reference
		set.Volume.Sources[k] = volume.SourceImage{ClassUID: "1.2.840.10008.5.1.4.1.1.2.1", InstanceUID: "2.25.4", Frame: k + 1}
	}
	set.Volume.Lossy, set.Volume.Geometry.Origins[11] = true, set.Volume.Grid().ToPatient(volume.Vec{0, 0, 11.4})
	set.Structures, set.Series.Identity.FrameUID = set.Structures[:1], ""
	for _, folder := range []string{plain, write(t, set, export.SEG)} {
		report, err := exec.Command("dciodvfy", folder+"/segmentation.dcm").CombinedOutput()
		if t.Logf("%s", report); err != nil || bytes.Contains(report, []byte("Error")) || !bytes.Contains(report, []byte("Segmentation")) {
			t.Errorf("dciodvfy objects: %v", err)
		}
	}
}

func TestOtherLibrariesReadTheSameVoxelsAtTheSamePositions(t *testing.T) {
	python := os.Getenv("VOXROOM_PYTHON")
	if python == "" {
		t.Skip("set VOXROOM_PYTHON to an interpreter with the packages of bench/requirements.txt")
	}
	set, sources := obliqueSet(t, "liver", "Läsion 肝")
	oracle := exec.Command(python, "testdata/oracle.py", write(t, set, export.SEG, export.NIfTI), sources)
	oracle.Stderr = os.Stderr
	output, err := oracle.Output()
	must(t, err)
	var read []struct {
		Name     string
		Readings map[string][]volume.Vec
	}
	if must(t, json.Unmarshal(output, &read)); len(read) != 2 {
		t.Fatalf("%d segments", len(read))
	}
	grid := set.Volume.Grid()
	for n, s := range set.Structures {
		if read[n].Name != s.Name || len(read[n].Readings) != 3 {
			t.Errorf("%q came back as %q", s.Name, read[n].Name)
		}
		for how, points := range read[n].Readings {
			seen := map[volume.Vec]bool{}
			for _, p := range points {
				at := grid.ToVoxel(p)
				voxel := volume.Vec{math.Round(at[0]), math.Round(at[1]), math.Round(at[2])}
				if seen[voxel] = true; at.Sub(voxel).Norm() > 1e-4 || !s.Voxels.At(int(voxel[0]), int(voxel[1]), int(voxel[2])) {
					t.Fatalf("%s: %q has a voxel at %v", how, s.Name, at)
				}
			}
			if len(seen) != s.Voxels.Count() {
				t.Errorf("%s: %q has %d of %d voxels", how, s.Name, len(seen), s.Voxels.Count())
			}
		}
	}
}

func TestLabelsOfUnevenSlicesAreNeverBlended(t *testing.T) {
	v := volume.New(synth.AxialGrid([3]int{2, 1, 4}, volume.Vec{1, 1, 1}), volume.Uint8)
	for k, z := range []float64{0, 1, 4, 7} {
		v.Geometry.Origins[k][2] = z
	}
	set := &export.Set{Series: api.Series{ID: "a"}, Volume: v}
	for _, k := range []int{3, 0, 2} {
		set.Structures = append(set.Structures, export.Structure{Voxels: structure.FromBox(v.Dims, structure.Box{Low: [3]int{1, 0, k}, High: [3]int{2, 1, k + 1}})})
	}
	labels, err := nifti.ReadFile(write(t, set, export.NIfTI) + "/labels.nii.gz")
	if must(t, err); !bytes.Equal(labels.Data, []byte{0, 2, 0, 0, 0, 0, 0, 3, 0, 3, 0, 3, 0, 1, 0, 1}) {
		t.Errorf("got %v", labels.Data)
	}
}

func TestSTLEnclosesTheStructureInPatientSpace(t *testing.T) {
	set, _ := obliqueSet(t, "box")
	set.Structures[0].Voxels = structure.FromBox(set.Volume.Dims, structure.Box{Low: [3]int{1, 0, 2}, High: [3]int{12, 7, 11}})
	data, err := os.ReadFile(write(t, set, export.STL) + "/1-box.stl")
	must(t, err)
	facets := make([]struct {
		Vectors [4][3]float32
		_       uint16
	}, binary.LittleEndian.Uint32(data[80:]))
	if n, err := binary.Decode(data[84:], binary.LittleEndian, facets); err != nil || n != len(data)-84 || !bytes.Contains(data[:80], []byte("SPACE=LPS")) {
		t.Fatalf("not a binary STL file: %v", err)
	}
	var size float64
	var centre volume.Vec
	for _, facet := range facets {
		var p [4]volume.Vec
		for n, v := range facet.Vectors {
			p[n] = volume.Vec{float64(v[0]), float64(v[1]), float64(v[2])}
		}
		if p[2].Sub(p[1]).Cross(p[3].Sub(p[1])).Unit().Dot(p[0]) < 0.999 {
			t.Fatal("a normal disagrees with its winding")
		}
		cone := p[1].Cross(p[2]).Dot(p[3]) / 6
		size, centre = size+cone, centre.Add(p[1].Add(p[2]).Add(p[3]).Scale(cone/4))
	}
	grid := set.Volume.Grid()
	if share, off := size/(11*7*9*grid.VoxelVolume()), centre.Scale(1/size).Sub(grid.ToPatient(volume.Vec{6, 3, 6})).Norm(); math.Abs(share-1) > 0.05 || off > 0.1 {
		t.Errorf("it holds %.3f of the volume, %.2f mm off", share, off)
	}
}

func TestNamesStayText(t *testing.T) {
	names := map[string]string{
		"=HYPERLINK(\"x\")": "'=HYPERLINK(\"x\")", " @SUM(1)": "' @SUM(1)", "a;=1+1": "a;'=1+1", "007": "'007", "1-2": "'1-2",
		"../../etc/passwd": "../../etc/passwd", "5th rib, left": "5th rib, left", "a\nb": "a\nb", "": "", strings.Repeat("肝", 200): strings.Repeat("肝", 200),
	}
	var order []string
	for name := range names {
		order = append(order, name)
	}
	set, _ := obliqueSet(t, order...)
	folder := write(t, set, export.CSV, export.STL)
	if files, _ := filepath.Glob(folder + "/[0-9]*.stl"); len(files) != len(names) {
		t.Errorf("the surfaces are %v", files)
	}
	data, err := os.ReadFile(folder + "/structures.csv")
	must(t, err)
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	must(t, err)
	for n, row := range slices.DeleteFunc(rows, func(row []string) bool { return row[3] != "all" }) {
		if row[2] != names[order[n]] {
			t.Errorf("%q is written as %q", order[n], row[2])
		}
	}
}

func TestTableGivesEachObject(t *testing.T) {
	v := volume.New(volume.SpacedGrid([3]int{100, 50, 4}, volume.Vec{1, 1, 5}), volume.Uint8)
	v.Unit = "HU"
	v.SetRescale(volume.Rescale{Slope: 1, Intercept: -20})
	v.Data[0] = 10
	mask := structure.Where(v.Dims, func(i, j, k int) bool { return k == 0 && j == 0 && i < 2 || k == 2 && j < 40 && i < 5 })
	set := &export.Set{Series: api.Series{ID: "a1"}, Volume: v, Structures: []export.Structure{{Structure: api.Structure{Name: "cysts", Colour: [3]uint8{255, 0, 16}}, Voxels: mask}}}
	data, err := os.ReadFile(write(t, set, export.CSV) + "/structures.csv")
	must(t, err)
	for _, want := range []string{"\na1,1,cysts,all,202,1.01,mL,", "\na1,1,cysts,1,200,1,mL,-20,0,HU,39.20459,mm,", "\na1,1,cysts,2,2,0.01,mL,-15,5,HU,1,mm,#ff0010,labels.nii.gz,false\n"} {
		if !strings.Contains(string(data), want) {
			t.Errorf("no %q in\n%s", want, data)
		}
	}
}

func TestExportIsAuditedWholeAndReplacesNothing(t *testing.T) {
	set, _ := obliqueSet(t, "liver")
	dir, audit, options := t.TempDir(), &trail{}, export.Options{Formats: []export.Format{export.CSV, export.SEG}}
	for _, want := range []string{"a1b2", "a1b2-2"} {
		if folder, err := set.Write(t.Context(), audit, dir, options); err != nil || filepath.Base(folder) != want {
			t.Errorf("wrote %s: %v", folder, err)
		}
	}
	if !slices.Equal(audit.formats, []string{"csv", "seg", "csv", "seg"}) {
		t.Errorf("the trail has %v", audit.formats)
	}
	audit.err = errors.New("the disk is full")
	if _, err := set.Write(t.Context(), audit, dir, options); !errors.Is(err, audit.err) {
		t.Errorf("without the trail: %v", err)
	}
	set.Volume.Sources = nil
	if _, err := set.Write(t.Context(), &trail{}, dir, options); err == nil || !strings.Contains(err.Error(), "did not come as DICOM") {
		t.Errorf("without source images: %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("failures left %v", left)
	}
}

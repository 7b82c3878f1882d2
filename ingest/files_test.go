package ingest_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"testing"

	"voxroom/config"
	"voxroom/ingest"
	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/volume"
)

func pair(t *testing.T, magic string) (header, samples []byte) {
	file := niftiBytes(t, scan(3))
	clear(file[108:112]) // the offset
	copy(file[344:], magic)
	return file[:348], file[nifti.HeaderBytes:]
}

func TestPairsAndAnalyze(t *testing.T) {
	header, samples := pair(t, "ni1\x00")
	wantSameInPatient(t, ingestFiles(t, map[string][]byte{"A.HDR": header, "A.IMG": samples}).only(t), scan(3))
	ingestFiles(t, map[string][]byte{"a.hdr": header}).wantProblem(t, 0, ingest.Damaged, ".img")
	ingestFiles(t, map[string][]byte{"a.img": samples}).wantProblem(t, 0, ingest.Damaged, ".hdr")

	header, samples = pair(t, "\x00\x00\x00\x00")
	v := ingestFiles(t, map[string][]byte{"a.hdr": header, "a.img": samples}).only(t)
	if v.Geometry.Known != (volume.Known{Scaled: true}) || v.Grid().Spacing() != scan(3).Grid().Spacing() {
		t.Errorf("Analyze gave %+v", v.Grid())
	}
}

func TestUnknownSpacingStaysUnknownThroughNIfTI(t *testing.T) {
	want := synth.Unique(volume.IndexGrid([3]int{3, 4, 5}))
	wantSameInPatient(t, ingestFiles(t, map[string][]byte{"a.nii": niftiBytes(t, want)}).only(t), want)
}

func TestAnUnusableSformGivesWayToTheQform(t *testing.T) {
	file := niftiBytes(t, scan(3))
	binary.LittleEndian.PutUint32(file[280:], math.Float32bits(float32(math.NaN())))
	o := ingestFiles(t, map[string][]byte{"a.nii": file})
	o.wantWarning(t, "sform")
	wantSameInPatient(t, o.only(t), scan(3))
}

func TestStudiesOfPlainFiles(t *testing.T) {
	file := niftiBytes(t, scan(2))
	for names, together := range map[[2]string]bool{
		{"p7_t1.nii", "p7_FLAIR.nii.gz"}: true, {"p7.nii", "p7-seg.nii"}: true,
		{"p7_t1.nii", "p8_t1.nii"}: false, {"p_01.nii", "p_02.nii"}: false, {"a/p_t1.nii", "b/p_t2.nii"}: false, {"t1.nii", "ct.nii"}: false,
	} {
		entries := ingestFiles(t, map[string][]byte{names[0]: file, names[1]: file}).entries
		if entries[0].Key == entries[1].Key || (entries[0].Study == entries[1].Study) != together {
			t.Errorf("%v: want one study: %v", names, together)
		}
	}
}

func ingestHDF5(t *testing.T, hints config.HDF5Hints, datasets ...synth.Dataset) outcome {
	dir := t.TempDir()
	must(t, synth.WriteDatasets(filepath.Join(dir, "a.h5"), datasets...))
	return ingestFolder(t, dir, ingest.Options{HDF5: hints})
}

func block(name string) synth.Dataset {
	return synth.Dataset{Name: name, Dims: []int{3, 4, 6}, Type: volume.Uint16, Data: scan(3).Data}
}

func TestHDF5Hints(t *testing.T) {
	measured := block("/measured")
	measured.Attributes = map[string]any{"element_size_um": []float64{3000, 2000, 1000}}
	for name, want := range map[string]volume.Vec{"plain": {4, 5, 6}, "/measured": {1, 2, 3}} {
		v := ingestHDF5(t, config.HDF5Hints{Dataset: name, Spacing: []float64{4, 5, 6}}, block("/plain"), measured).only(t)
		if v.Grid().Spacing() != want || v.Geometry.Known != (volume.Known{Scaled: true}) {
			t.Errorf("%s: got %+v", name, v.Grid())
		}
	}
	ingestHDF5(t, config.HDF5Hints{Dataset: "/raw"}, measured).wantProblem(t, 0, ingest.Refused, `no data set "/raw"`)
	ingestHDF5(t, config.HDF5Hints{Axes: "czyx"}, measured).wantProblem(t, 0, ingest.Refused, "settings name 4")
	for _, bad := range []config.HDF5Hints{{Axes: "xy"}, {Axes: "zyxx"}, {Axes: "zyxq"}, {Spacing: []float64{1, 1}}, {Spacing: []float64{1, 0, 1}}} {
		if key, _ := bad.Fault(); key == "" {
			t.Errorf("%+v passed", bad)
		}
	}
}

func TestHDF5GroupsMayBeDifferentPatients(t *testing.T) {
	e := ingestHDF5(t, config.HDF5Hints{}, block("/p1/label"), block("/p1/raw"), block("/p2/raw")).entries
	if e[0].Study != e[1].Study || e[1].Study == e[2].Study {
		t.Errorf("studies %s, %s, %s", e[0].Study, e[1].Study, e[2].Study)
	}
}

func TestHDF5NeverReadsOtherFiles(t *testing.T) {
	other := filepath.Join(t.TempDir(), "other.h5")
	must(t, synth.WriteDatasets(other, block("/raw")))
	for _, d := range []synth.Dataset{{LinkTo: other}, {StoredIn: other}, {VirtualOf: other}} {
		d.Name, d.Dims, d.Type = "/raw", []int{3, 4, 6}, volume.Uint16
		ingestHDF5(t, config.HDF5Hints{}, d).wantProblem(t, 0, ingest.Refused, "other file")
		ingestHDF5(t, config.HDF5Hints{Dataset: "raw"}, d).wantProblem(t, 0, ingest.Refused, "other file")
	}
}

func TestHDF5InZstandard(t *testing.T) {
	d := block("/raw")
	d.Zstandard = true
	wantSameInPatient(t, ingestHDF5(t, config.HDF5Hints{}, d).only(t), synth.Unique(volume.IndexGrid([3]int{6, 4, 3})))
}

func TestHDF5OfANewerLibraryIsNotCalledCorrupt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new.h5")
	must(t, synth.WriteDatasets(path, block("/raw")))
	file, err := os.ReadFile(path)
	must(t, err)
	// The layout message: type 8, 24 bytes long, flags, and then its version.
	file[bytes.Index(file, []byte{8, 0, 24, 0})+8] = 99
	ingestFiles(t, map[string][]byte{"new.h5": file}).wantProblem(t, 0, ingest.Refused, "newer layout")
}

func TestHDF5IntegersOf64Bits(t *testing.T) {
	d := synth.Dataset{Name: "a", Dims: []int{2, 2, 2}, Type: "int64", Data: make([]byte, 64)}
	binary.LittleEndian.PutUint64(d.Data, 70000)
	if v := ingestHDF5(t, config.HDF5Hints{}, d).only(t); v.Type != volume.Int32 || v.Value(0, 0, 0, 0) != 70000 {
		t.Errorf("got %g as %s", v.Value(0, 0, 0, 0), v.Type)
	}
	binary.LittleEndian.PutUint64(d.Data, 1<<53+1)
	ingestHDF5(t, config.HDF5Hints{}, d).wantProblem(t, 0, ingest.Refused, "exactly")
}

package ingest_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/volume"
)

const rleSyntax = "1.2.840.10008.1.2.5"

// rlePicture holds the samples 1, 2, 3 and 4.
func rlePicture() synth.Elements {
	frame := make([]byte, 64)
	frame[0], frame[4], frame[8] = 2, 64, 66
	return picture(synth.Elements{tag.PixelData: synth.Fragments{nil, append(frame, 0xFD, 0, 3, 1, 2, 3, 4, 0)}})
}

// samples returns a small sound file of each kind that voxroom parses itself.
func samples(t testing.TB) map[string][]byte {
	gz := filepath.Join(t.TempDir(), "a.nii.gz")
	must(t, nifti.Write(gz, scan(3)))
	packed, err := os.ReadFile(gz)
	must(t, err)
	enhanced := synth.Enhanced(slicesOf(scan(3)))
	return map[string][]byte{
		"implicit.dcm": enhanced.File(uid.ImplicitVRLittleEndian),
		"big.dcm":      picture(nil).File(uid.ExplicitVRBigEndian),
		"deflated.dcm": enhanced.File(uid.DeflatedExplicitVRLittleEndian),
		"rle.dcm":      rlePicture().File(rleSyntax),
		"a.nii":        niftiBytes(t, scan(3)),
		"a.nii.gz":     packed,
		"a.zip":        synth.Zip(map[string][]byte{"a": picture(nil).File(uid.ExplicitVRLittleEndian)}),
	}
}

func TestAFileCutAnywhereIsDamaged(t *testing.T) {
	for name, file := range samples(t) {
		ingestFiles(t, map[string][]byte{name: file}).only(t)
		dir := t.TempDir()
		for length := 0; length < len(file); length += 1 + length%3 {
			_ = os.Remove(filepath.Join(dir, name)) // ext4 flushes a file that is written over
			must(t, os.WriteFile(filepath.Join(dir, name), file[:length], 0o600))
			if o := ingestFolder(t, dir, ingest.Options{}); len(o.volumes) != 0 || o.problems[0].Status != ingest.Damaged {
				t.Fatalf("%s cut to %d of %d bytes: %d volumes, %q", name, length, len(file), len(o.volumes), reasons(o.problems))
			}
		}
	}
}

func TestACorruptSliceLeavesAHole(t *testing.T) {
	files := map[string][]byte{}
	for k := range 4 {
		set := with(rlePicture(), synth.Elements{tag.ImagePositionPatient: []int{0, 0, k}, tag.SOPInstanceUID: fmt.Sprint(k), tag.RescaleIntercept: k})
		if k == 1 {
			set[tag.PixelData].(synth.Fragments)[1][64] = 0
		}
		files[fmt.Sprint(k)] = set.File(rleSyntax)
	}
	o := ingestFiles(t, files)
	o.wantProblem(t, 1, ingest.Damaged, "RLE")
	o.wantWarning(t, "incomplete")
	if v := o.volumes[0]; !slices.Equal(v.Geometry.Holes, []int{0}) || !slices.Equal(valuesOf(v, 1), []float64{3, 4, 5, 6}) {
		t.Errorf("holes %v, values %v", v.Geometry.Holes, valuesOf(v, 1))
	}
}

func TestAnEmptyLastSliceMakesItsSeriesIncomplete(t *testing.T) {
	sets := slicesOf(scan(2))
	for name, adopted := range map[string]bool{"IM3": true, "IM10.dcm": false, "other/IM3": false} {
		o := ingestFiles(t, map[string][]byte{"IM1": sets[0].File(uid.ExplicitVRLittleEndian), "IM2": sets[1].File(uid.ExplicitVRLittleEndian), name: nil})
		if len(o.volumes) != 1 || len(o.problems) != 1 || strings.Contains(o.warnings, "incomplete") != adopted {
			t.Errorf("%s: %d volumes, %q, warnings %q", name, len(o.volumes), reasons(o.problems), o.warnings)
		}
	}
}

func TestAFlippedBitInGzipIsNoticed(t *testing.T) {
	file := samples(t)["a.nii.gz"]
	file[len(file)-6] ^= 1
	ingestFiles(t, map[string][]byte{"a.nii.gz": file}).wantProblem(t, 0, ingest.Damaged, "checksum")
}

func TestLimitsRefuseBeforeAllocating(t *testing.T) {
	huge := niftiBytes(t, scan(3))
	for _, at := range []int{42, 44, 46} {
		binary.LittleEndian.PutUint16(huge[at:], 30000)
	}
	nested := picture(nil)
	for range 100 {
		nested = synth.Elements{tag.SOPClassUID: "1.2", tag.ContentSequence: []synth.Elements{nested}}
	}
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	_, err := w.CreateRaw(&zip.FileHeader{Name: "a", Method: zip.Deflate, UncompressedSize64: 2 << 30})
	must(t, err)
	must(t, w.Close())
	thrice := synth.Zip(map[string][]byte{"a": synth.Zip(map[string][]byte{"b": samples(t)["a.zip"]})})
	h5 := filepath.Join(t.TempDir(), "a.h5")
	must(t, synth.WriteDatasets(h5, synth.Dataset{Name: "a", Dims: []int{9000, 9000, 9000}, Chunk: []int{8, 8, 8}, Type: volume.Uint8}))
	sparse, err := os.ReadFile(h5)
	must(t, err)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, file := range [][]byte{
		huge, sparse, bomb.Bytes(), thrice, nested.File(uid.ExplicitVRLittleEndian),
		picture(synth.Elements{tag.Rows: 65535, tag.Columns: 65535}).File(uid.ExplicitVRLittleEndian),
		picture(synth.Elements{tag.NumberOfFrames: 1 << 30}).File(uid.ExplicitVRLittleEndian),
	} {
		ingestFiles(t, map[string][]byte{"a": file}).wantProblem(t, 0, ingest.Refused, "limit")
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 20<<20 {
		t.Errorf("allocated %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
	must(t, input.CheckSize([3]int{512, 512, 4000}, 8, 1))
	must(t, input.CheckSize([3]int{1024, 768, 1065}, 8, 2))
}

func TestOtherFilesAreSkippedWithoutBlocking(t *testing.T) {
	dir := t.TempDir()
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	ingestFolder(t, dir, ingest.Options{}).wantProblem(t, 0, ingest.Skipped, "regular")
	ingestFiles(t, map[string][]byte{"._1.dcm": []byte("\x00\x05\x16\x07\x00\x02")}).wantProblem(t, 0, ingest.Skipped, "not a DICOM")
	ingestFiles(t, map[string][]byte{"job42.done": nil}).wantProblem(t, 0, ingest.Skipped, "not a DICOM")
	ingestFiles(t, map[string][]byte{"scan.7z": []byte("7z")}).wantProblem(t, 0, ingest.Refused, "unpack")
}

func TestArchives(t *testing.T) {
	inner := synth.Zip(map[string][]byte{`..\..\a.nii`: niftiBytes(t, scan(3))})
	wantSameInPatient(t, ingestFiles(t, map[string][]byte{"outer": synth.Zip(map[string][]byte{"/inner": inner})}).only(t), scan(3))

	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for k, set := range slicesOf(scan(3)) {
		member, err := w.CreateHeader(&zip.FileHeader{Name: "same name", Flags: uint16(k / 2)})
		must(t, err)
		_, err = member.Write(set.File(uid.ExplicitVRLittleEndian))
		must(t, err)
	}
	must(t, w.Close())
	o := ingestFiles(t, map[string][]byte{"a.zip": archive.Bytes()})
	if o.wantProblem(t, 1, ingest.Refused, "encrypted"); o.volumes[0].Dims[2] != 2 {
		t.Errorf("%d slices", o.volumes[0].Dims[2])
	}
}

func TestEntriesSurviveJSONWithAnyFileName(t *testing.T) {
	name := "M\xfcller 100%.zip"
	entries := ingestFiles(t, map[string][]byte{name: synth.Zip(map[string][]byte{"\x8e%41.nii": niftiBytes(t, scan(3))})}).entries
	text, err := json.Marshal(entries)
	must(t, err)
	var decoded []ingest.Entry
	must(t, json.Unmarshal(text, &decoded))
	var o outcome
	if o.assemble(t, decoded, ingest.Options{}); o.only(t).Dims[2] != 3 || !strings.HasSuffix(string(decoded[0].Path), name) {
		t.Errorf("got %q", decoded[0].Path)
	}
}

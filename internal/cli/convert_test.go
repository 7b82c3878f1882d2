package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/volume"
)

func runConvert(t *testing.T, wantStatus int, args ...string) (c conversion) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := Main(append([]string{"convert", "--json"}, args...), &stdout, &stderr); status != wantStatus {
		t.Fatalf("status %d: %s", status, &stderr)
	}
	if err := json.Unmarshal(stdout.Bytes(), &c); err != nil && wantStatus != exitUsage {
		t.Fatal(err)
	}
	return c
}

func TestConvertReplacesNothingAndNamesNobody(t *testing.T) {
	dir, v := t.TempDir(), synth.Unique(synth.AxialGrid([3]int{4, 3, 2}, volume.Vec{1, 1, 1}))
	input := filepath.Join(dir, "scan.nii")
	_, err := synth.WriteDICOM(filepath.Join(dir, "cd"), v, volume.Identity{PatientName: "Doe^Jane", PatientID: "Doe1", Description: "for Mrs Doe"})
	if err = errors.Join(err, nifti.Write(input, v)); err != nil {
		t.Fatal(err)
	}
	c := runConvert(t, exitDone, dir, "--out", dir)
	if len(c.Volumes) != 2 || filepath.Base(c.Volumes[1].File) != "scan-2.nii" {
		t.Fatalf("got %+v", c)
	}
	if content, err := os.ReadFile(c.Volumes[0].File); err != nil || strings.Contains(c.Volumes[0].File+string(content), "Doe") {
		t.Errorf("%s names the patient: %v", c.Volumes[0].File, err)
	}
	for range 2 { // the second run must not take the first's output for input
		c = runConvert(t, exitDone, filepath.Join(dir, "cd"), "--out", filepath.Join(dir, "cd", "out"))
	}
	if len(c.Volumes) != 1 {
		t.Errorf("got %+v", c)
	}
}

func TestConvertStatuses(t *testing.T) {
	for name, status := range map[string]int{"notes.txt": exitDone, "scan.7z": exitFailed, "scan.dcm": exitFailed} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte("text"), 0o600); err != nil {
			t.Fatal(err)
		}
		c := runConvert(t, status, path, "--out", t.TempDir())
		if left := append(c.Skipped, c.Damaged...); c.Volumes == nil || len(left) != 1 || left[0].Path != path || (len(c.Damaged) == 1) != (name == "scan.dcm") {
			t.Errorf("%s: got %+v", name, c)
		}
	}
	runConvert(t, exitUsage, "a")
	runConvert(t, exitUsage, "a", "--out", t.TempDir(), "--hdf5-axes", "xy")
}

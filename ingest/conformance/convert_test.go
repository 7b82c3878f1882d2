package conformance

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/internal/cli"
	"voxroom/internal/volume"
)

type conversion struct {
	Volumes []struct {
		File, Source, Series string
		Warnings             []string
	}
	Skipped, Damaged []struct{ Path, Reason string }
}

func convert(t *testing.T, args ...string) (c conversion, status int) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status = cli.Main(append([]string{"convert", "--json", "--out", t.TempDir()}, args...), &stdout, &stderr)
	if err := json.Unmarshal(stdout.Bytes(), &c); err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	return c, status
}

func readNIfTI(t *testing.T, path string) *volume.Volume {
	t.Helper()
	v, err := nifti.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestCorpusThroughConvert(t *testing.T) {
	for _, e := range cases(t) {
		t.Run(e.Case, func(t *testing.T) { e.checkConvert(t, e.dir) })
	}
}

func TestZippedCorpusThroughConvert(t *testing.T) {
	for _, e := range cases(t) {
		t.Run(e.Case, func(t *testing.T) {
			var archive bytes.Buffer
			w, path := zip.NewWriter(&archive), filepath.Join(t.TempDir(), "export")
			if err := errors.Join(w.AddFS(os.DirFS(e.dir)), w.Close(), os.WriteFile(path, archive.Bytes(), 0o600)); err != nil {
				t.Fatal(err)
			}
			e.checkConvert(t, path)
		})
	}
}

func (e expectation) checkConvert(t *testing.T, path string) {
	c, status := convert(t, path)
	var damaged []string
	for _, d := range c.Damaged {
		damaged = append(damaged, filepath.Base(d.Path))
	}
	if !slices.Equal(damaged, e.DamagedFiles) || status != min(len(damaged), 1) {
		t.Fatalf("status %d, damaged %v, skipped %v", status, c.Damaged, c.Skipped)
	}
	if e.Outcome == "damaged" {
		for _, v := range c.Volumes {
			if !strings.Contains(v.File, "incomplete") || !strings.HasPrefix(strings.Join(v.Warnings, ""), "incomplete") {
				t.Errorf("%s is offered as complete: %q", v.File, v.Warnings)
			}
		}
		return
	}
	volumes := slices.DeleteFunc(slices.Clone(e.Items), func(i item) bool { return i.Kind != "volume" })
	explained := slices.ContainsFunc(c.Skipped, func(s struct{ Path, Reason string }) bool {
		return filepath.Base(s.Path) != "expected.json" && s.Reason != ""
	})
	if (len(volumes) < len(e.Items) || len(volumes) == 0) && !explained {
		t.Error("no reason is given for what was left out")
	}
	var got []found
	counts := map[string]int{}
	for _, v := range c.Volumes {
		source := cmp.Or(v.Series, v.Source)
		got = append(got, found{Volume: readNIfTI(t, v.File), source: source, index: counts[source], resampled: strings.Contains(strings.Join(v.Warnings, " "), "resampled")})
		counts[source]++
	}
	match(t, volumes, got)
}

// A check that a mirrored volume passed would prove nothing.
func TestTheCheckCatchesMirroring(t *testing.T) {
	all := cases(t)
	e := all[slices.IndexFunc(all, func(e expectation) bool { return e.Case == "dicom/mr-ge-sagittal" })]
	c, _ := convert(t, e.dir)
	for axis := range 3 {
		v := readNIfTI(t, c.Volumes[0].File)
		grid := v.Grid()
		grid.Origin, grid.Steps[axis] = grid.Origin.Add(grid.Steps[axis].Scale(float64(v.Dims[axis]-1))), grid.Steps[axis].Scale(-1)
		if v.Geometry = grid.Geometry(); e.Items[0].check(found{Volume: v}) == nil {
			t.Errorf("mirrored along axis %d, it still passes", axis)
		}
	}
}

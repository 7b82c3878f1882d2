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
		read, err := nifti.ReadFile(v.File)
		if err != nil {
			t.Fatal(err)
		}
		source := cmp.Or(v.Series, v.Source)
		got = append(got, found{Volume: read, source: source, index: counts[source], resampled: strings.Contains(strings.Join(v.Warnings, " "), "resampled")})
		counts[source]++
	}
	match(t, volumes, got)
}

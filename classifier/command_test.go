package classifier_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/internal/cli"
	"voxroom/internal/corpus"
)

// The command starts this executable again as its reading worker.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "worker" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

type row struct {
	Source, Type, Model string
	Confidence          float64
}

func classifyCommand(t *testing.T, wantStatus int, args ...string) (rows []row, messages string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := cli.Main(append([]string{"classify", "--json"}, args...), &stdout, &stderr); status != wantStatus {
		t.Fatalf("exit status %d: %s", status, &stderr)
	}
	if err := json.Unmarshal(stdout.Bytes(), &rows); err != nil || rows == nil {
		t.Fatalf("%q: %v", &stdout, err)
	}
	return rows, stderr.String()
}

func TestCommandNamesEachSeriesAndGoesOnPastDamage(t *testing.T) {
	dir := t.TempDir()
	if rows, _ := classifyCommand(t, 0, dir); len(rows) != 0 {
		t.Errorf("an empty folder gives %v", rows)
	}
	// The names mislead: only voxels count.
	want := map[string]row{"t1.nii": {Type: "ct-head", Model: "ct-head"}, "ct.nii": {Type: "other", Model: "general"}}
	for name, r := range want {
		if err := nifti.Write(filepath.Join(dir, name), draw(r.Type)); err != nil {
			t.Fatal(err)
		}
	}
	whole, _ := os.ReadFile(filepath.Join(dir, "ct.nii"))
	if err := os.WriteFile(filepath.Join(dir, "cut.nii"), whole[:1000], 0o600); err != nil {
		t.Fatal(err)
	}
	rows, messages := classifyCommand(t, 1, dir)
	if len(rows) != len(want) || !strings.Contains(messages, "damaged") || !strings.Contains(messages, "cut.nii") {
		t.Errorf("rows %v, messages %q", rows, messages)
	}
	for _, got := range rows {
		if r := want[filepath.Base(got.Source)]; got.Type != r.Type || got.Model != r.Model || got.Confidence <= 0 {
			t.Errorf("got %+v, want %+v", got, r)
		}
	}
}

func TestCommandTellsAStudysPETFromItsCT(t *testing.T) {
	rows, _ := classifyCommand(t, 0, corpus.Path(t, "formats/dicom/study-pet-ct-rtstruct"))
	if len(rows) != 2 || !strings.HasPrefix(min(rows[0].Type, rows[1].Type), "ct-") || max(rows[0].Type, rows[1].Type) != "pet" {
		t.Errorf("got %+v", rows)
	}
}

package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func writeSettings(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "voxroom.toml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestFlagsOverrideSettings(t *testing.T) {
	file := writeSettings(t, `
state = "kept"
settle_seconds = 2
[[drop]]
path = "/in/ct/"
[[drop]]
path = "/in/lab"
hdf5 = { axes = "XYZ", spacing_mm = [1, 1, 2.5] }
`)
	s, err := LoadSettings(file, Overrides{})
	if err != nil || s.State != filepath.Join(filepath.Dir(file), "kept") || s.Settle() != 2*time.Second || s.Drops[0].Path != "/in/ct" {
		t.Fatalf("got %+v, %v", s, err)
	}
	s, err = LoadSettings(file, Overrides{Drops: []string{"/in/lab"}, State: "/other", Settle: new(time.Duration(0))})
	if err != nil || s.State != "/other" || s.Settle() != 0 || len(s.Drops) != 1 || s.Drops[0].HDF5.Axes != "xyz" {
		t.Fatalf("got %+v, %v", s, err)
	}
}

func TestMistakesInSettings(t *testing.T) {
	const drop = "[[drop]]\npath = '/in'\n"
	for text, want := range map[string]string{
		"setle_seconds = 1":                    ":1: setle_seconds: no such key",
		"settle_seconds = '5s'":                ":1: settle_seconds: wrong kind of value",
		"backend = 'gpu'":                      `:1: backend: write "auto"`,
		"state = '~/scans'":                    ":1: state: ~ is not expanded",
		"[keep]\nmax_gb = -1":                  ":2: keep.max_gb: -1 is out of range",
		"[keep]\nmax_days = nan":               ":2: keep.max_days: NaN is out of range",
		"[[drop]]\nremove_after_hours = 1":     "path: missing",
		drop + "hdf5.axes = 'zyy'":             ":3: drop.1.hdf5.axes",
		drop + "hdf5.spacing_mm = [1, 0, 1]":   ":3: drop.1.hdf5.spacing_mm",
		drop + "[[drop]]\npath = '/in/nested'": "/in/nested is part of /in",
	} {
		if _, err := LoadSettings(writeSettings(t, text), Overrides{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

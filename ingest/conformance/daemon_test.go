package conformance

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/volume"
)

// serve starts a daemon with a store of its own. Extra is added to its drop folder's settings.
func serve(t *testing.T, drop, extra string) *api.Client {
	home, err := os.MkdirTemp("", "voxroom") // short, for the socket's sake
	if err != nil {
		t.Fatal(err)
	}
	socket, settings := filepath.Join(home, "socket"), filepath.Join(home, "settings.toml")
	daemon := exec.Command(os.Args[0], "serve", "--config", settings, "--state", filepath.Join(home, "state"), "--socket", socket, "--settle", "200ms")
	var log bytes.Buffer
	daemon.Stderr = &log
	if err := errors.Join(os.WriteFile(settings, fmt.Appendf(nil, "[[drop]]\npath = %q\n%s", drop, extra), 0o600), daemon.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(daemon.Process.Signal(syscall.SIGTERM), daemon.Wait(), os.RemoveAll(home)); err != nil || t.Failed() {
			t.Errorf("daemon: %v\n%s", err, &log)
		}
	})
	return api.NewClient(socket)
}

// settled waits until every row can be viewed or has its reason, and there are enough volumes.
func settled(t *testing.T, client *api.Client, volumes int) []api.Series {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		status, _ := client.Status(t.Context()) // List fails alike
		rows, err := client.List(t.Context())
		done, missing := len(rows) > 0 && status.Unread == 0, volumes
		for _, row := range rows {
			done = done && row.State != api.Receiving && (row.Viewable || row.Reason != "")
			missing -= row.Volumes
		}
		if done && missing <= 0 {
			return rows
		}
		if time.Now().After(deadline) {
			t.Fatalf("want %d volumes, got %+v: %v", volumes, rows, err)
		}
	}
}

func fetch(t *testing.T, client *api.Client, row api.Series) (volumes []found) {
	for index := range row.Volumes {
		ref := api.VolumeRef{Series: row.ID, Revision: row.Revision, Index: index}
		header, err := client.Header(t.Context(), ref)
		v := &volume.Volume{Header: header, Data: make([]byte, header.Bytes())}
		if err != nil || client.ReadVoxels(t.Context(), ref, 0, v.Data) != nil {
			t.Fatalf("volume %d of %s cannot be read: %v", index, row.Source, err)
		}
		volumes = append(volumes, found{Volume: v, source: cmp.Or(row.Identity.SeriesUID, row.Source), index: index, identity: &row.Identity})
	}
	return volumes
}

// Each case has a daemon of its own, as several share their UIDs.
func TestCorpusThroughTheSocket(t *testing.T) {
	for _, e := range cases(t) {
		t.Run(e.Case, func(t *testing.T) {
			t.Parallel()
			drop := t.TempDir()
			if err := errors.Join(os.CopyFS(drop, os.DirFS(e.dir)), os.Remove(filepath.Join(drop, "expected.json"))); err != nil {
				t.Fatal(err)
			}
			client := serve(t, drop, "")
			var got []found
			for _, row := range settled(t, client, len(e.Items)) {
				said := strings.Join(append(row.Warnings, row.Reason), "\n")
				switch {
				case e.Outcome == "damaged":
					if !strings.Contains(said, "cut short") || !strings.Contains(said+row.Source, e.DamagedFiles[0]) || row.Viewable && !strings.Contains(said, "incomplete") {
						t.Errorf("the damage is not reported: %+v", row)
					}
				case row.Viewable:
					volumes := fetch(t, client, row)
					if got = append(got, volumes...); !volumes[0].Geometry.Regular() && len(row.Warnings) == 0 {
						t.Errorf("uneven slices have no warning: %+v", row)
					}
					if !slices.ContainsFunc(volumes, func(v found) bool { return !v.Flat }) && row.State != api.Ready && row.State != api.Skipped {
						t.Errorf("2D images are %s", row.State)
					}
				case row.State != api.Skipped:
					t.Errorf("%s is %s: %s", row.Source, row.State, row.Reason)
				}
			}
			match(t, e.Items, got)
		})
	}
}

func TestAStudyListsWhatItCannotShow(t *testing.T) {
	all := cases(t)
	e := all[slices.IndexFunc(all, func(e expectation) bool { return e.Case == "dicom/study-pet-ct-rtstruct" })]
	rows := settled(t, serve(t, e.dir, ""), len(e.Items))
	shown := rows[slices.IndexFunc(rows, func(row api.Series) bool { return row.Viewable })]
	if !slices.ContainsFunc(rows, func(row api.Series) bool {
		return row.Study == shown.Study && strings.Contains(row.Reason, "RT Structure Set")
	}) {
		t.Errorf("got %+v", rows)
	}
}

func TestHDF5HintsThroughSettingsAndFlags(t *testing.T) {
	drop := t.TempDir()
	block := synth.Dataset{Name: "/scan/raw", Dims: []int{6, 4, 3}, Type: volume.Uint16, Data: synth.Unique(volume.IndexGrid([3]int{3, 4, 6})).Data}
	other := block
	other.Name = "/other"
	if err := synth.WriteDatasets(filepath.Join(drop, "a.h5"), block, other); err != nil {
		t.Fatal(err)
	}
	client := serve(t, drop, "hdf5 = { dataset = \"/scan/raw\", axes = \"xyz\", spacing_mm = [0.5, 1, 2] }")
	rows := settled(t, client, 1)
	c, _ := convert(t, drop, "--hdf5-dataset", "/scan/raw", "--hdf5-axes", "xyz", "--hdf5-spacing", "0.5,1,2")
	if len(rows) != 1 || len(c.Volumes) != 1 {
		t.Fatalf("got %+v and %+v", rows, c)
	}
	for _, v := range []*volume.Volume{fetch(t, client, rows[0])[0].Volume, readNIfTI(t, c.Volumes[0].File)} {
		if grid := v.Grid(); grid != volume.SpacedGrid([3]int{6, 4, 3}, volume.Vec{0.5, 1, 2}) || v.Value(0, 0, 1, 0) != 65534 {
			t.Errorf("got %+v", grid)
		}
	}
}

package daemon_test

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/volume"
)

func TestFromDropToSocket(t *testing.T) {
	s := newSite(t).start()
	if got := strings.TrimSpace(s.run("list", "--json")); got != "[]" {
		t.Errorf("an empty list prints %s", got)
	}
	var events syncBuffer
	go s.client.Events(t.Context(), func(e api.Event) { //nolint:errcheck // it ends with the test
		for _, row := range e.Series {
			_, _ = events.Write([]byte(row.Source + ":" + string(row.State) + " "))
		}
	})
	ct, lab, picture := scan{seed: 1, slices: 8}, scan{seed: 2, slices: 6}, scan{seed: 3, slices: 1}
	s.send("ct", ct)
	s.send("scout", picture)
	s.write("caf\xe9 100%.nii", s.nifti(lab))
	s.write("cut.nii", s.nifti(lab)[:1000])
	s.write("notes.txt", []byte("hello"))
	must(t, os.Symlink("/etc/passwd", s.drop+"/link"))
	rows := s.await("ct:ready:1", "caf\uFFFD 100%.nii:ready:1", "scout/0.dcm:ready:1", "cut.nii:failed:0", "notes.txt:skipped:0", "link:skipped:0")

	s.wantScan(rows["ct"], ct)
	s.wantScan(rows["caf\uFFFD 100%.nii"], lab)
	s.wantScan(rows["scout/0.dcm"], picture)
	if id := rows["scout/0.dcm"].Analysis; id != "" {
		t.Errorf("a 2D image has the analysis %s", id)
	}
	analysis, err := s.client.Analysis(t.Context(), rows["ct"].Analysis)
	must(t, err)
	codes, counts := make([]byte, analysis.Grid.Voxels()), make([]int, len(analysis.Counts))
	must(t, s.client.ReadCodes(t.Context(), rows["ct"].Analysis, codes))
	for _, code := range codes {
		counts[code]++
	}
	if !slices.Equal(counts, analysis.Counts) || rows["ct"].Model != analysis.Model {
		t.Errorf("the codes and the row do not match their analysis")
	}
	s.eventually("the event", func() bool { return strings.Contains(events.String(), "ct:ready") })

	var listed []map[string]any
	s.runJSON(&listed, "list")
	for _, field := range []string{"id", "revision", "state", "viewable", "reason", "dims", "type", "model", "warnings"} {
		if _, ok := listed[0][field]; !ok {
			t.Errorf("list --json lacks %s: %v", field, slices.Sorted(maps.Keys(listed[0])))
		}
	}
	for command, want := range map[string]string{"list": "cut short", "status": "3 ready, 1 failed, 2 skipped"} {
		if output := s.run(command); !strings.Contains(output, want) {
			t.Errorf("%s does not say %q:\n%s", command, want, output)
		}
	}
	if data, err := os.ReadFile(s.drop + "/cut.nii"); err != nil || !bytes.Equal(data, s.nifti(lab)[:1000]) {
		t.Errorf("the unreadable file was changed: %v", err)
	}

	must(t, os.Remove(s.drop+"/notes.txt"))
	s.write("cut.nii", s.nifti(scan{seed: 4, slices: 6}))
	s.await("ct:ready:1", "caf\uFFFD 100%.nii:ready:1", "scout/0.dcm:ready:1", "cut.nii:ready:1", "link:skipped:0")
}

func TestLateSlicesMakeARevisionAndResentOnesDoNot(t *testing.T) {
	s := newSite(t)
	sc := scan{seed: 1, slices: 8}
	s.write("ct/3.dcm", sc.dicom()[3][:len(sc.dicom()[3])-100])
	s.send("ct", sc, 0, 1, 2, 5, 6, 7)
	first := s.start().await("ct:ready:1")["ct"]
	if warnings := strings.Join(first.Warnings, " "); !strings.Contains(warnings, "missing") || !strings.Contains(first.Reason, "3.dcm") {
		t.Errorf("a series with a hole and a cut file is %+v", first)
	}

	s.kill()
	s.send("ct", sc, 3, 4)
	second := s.start().await("ct:ready:2")["ct"]
	s.wantScan(second, sc)
	if _, err := s.fetch(first); err != nil || second.ID != first.ID || second.Reason != "" || len(second.Warnings) > 0 {
		t.Errorf("the whole series is %+v; the first revision: %v", second, err)
	}

	s.send("ct", sc)
	s.send("ct/again", sc, 1, 2)
	sc.patient = "Corrected^Name"
	s.send("corrected", sc)
	rows := s.await("ct:ready:2", "corrected:ready:1")
	if rows["ct"].Analysis != second.Analysis {
		t.Error("sending it again had it analysed again")
	}
	for source, row := range rows {
		if !strings.Contains(strings.Join(row.Warnings, " "), "different identity") {
			t.Errorf("%s is not flagged: %q", source, row.Warnings)
		}
	}
}

func TestSliceCutInItsHeaderMakesItsSeriesIncomplete(t *testing.T) {
	long(t)
	s := newSite(t)
	sc, next := scan{seed: 1, slices: 5}, scan{seed: 2, slices: 1}
	s.send("ct", sc, 0, 1, 2, 3)
	s.start().await("ct:ready:1")
	warns := func(incomplete bool) func() bool {
		return func() bool {
			rows, _ := s.client.List(t.Context())
			return len(rows) > 0 && rows[0].State == api.Ready && strings.Contains(strings.Join(rows[0].Warnings, " "), "incomplete") == incomplete
		}
	}
	s.write("ct/4.dcm", sc.dicom()[4][:150])
	s.eventually("the warning", warns(true))
	s.await("ct:ready:1")

	// It was only the stalled copy of another patient's picture.
	s.write("ct/4.dcm", next.dicom()[0])
	s.eventually("the warning to go", warns(false))
	s.await("ct:ready:1", "ct/4.dcm:ready:1")
}

func TestStateAndSocketInsideADropFolderOnADeepPath(t *testing.T) {
	long(t)
	s := newSite(t)
	deep := strings.Repeat("deep", 30)
	s.write(deep+"/a.nii", s.nifti(scan{seed: 1, slices: 4}))
	must(t, os.Symlink(filepath.Join(s.drop, deep), s.dir+"/run"))
	s.prepare = func(cmd *exec.Cmd) {
		cmd.Dir, cmd.Args = filepath.Join(s.drop, deep), append(cmd.Args, "--drop", ".", "--state", ".", "--socket", "socket")
	}
	s.start().await("a.nii:ready:1")

	for want, args := range map[string][]string{
		"longer than":          {"list", "--socket", filepath.Join(s.drop, deep, "socket")},
		"is part of the store": {"serve", "--state", s.dir, "--drop", s.dir + "/store"},
	} {
		if output, err := s.command(args...).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s: %v, %s", args[0], err, output)
		}
	}
}

func TestDropFoldersComeAndGo(t *testing.T) {
	s := newSite(t).start()
	s.write("a.nii", s.nifti(scan{seed: 1, slices: 4}))
	before := s.await("a.nii:ready:1")["a.nii"]

	must(t, os.Rename(s.drop, s.drop+"-away"))
	s.awaitProblem("drop-unreadable", true)
	s.write("../drop-away/b.nii", s.nifti(scan{seed: 2, slices: 4}))
	s.wantScan(before, scan{seed: 1, slices: 4})
	must(t, os.Rename(s.drop+"-away", s.drop))
	s.await("a.nii:ready:1", "b.nii:ready:1")
	s.awaitProblem("drop-unreadable", false)

	s.configure("setle = 1")
	s.signal(syscall.SIGHUP)
	s.awaitProblem("settings", true)
	s.configure("[[drop]]\npath = 'drop'\n[[drop]]\npath = 'second'\nremove_after_hours = 0.0001")
	s.write("../second/c.nii", s.nifti(scan{seed: 3, slices: 4}))
	s.write("../second/cut.nii", s.nifti(scan{seed: 3, slices: 4})[:500])
	s.signal(syscall.SIGHUP)
	rows := s.await("a.nii:ready:1", "b.nii:ready:1", "c.nii:ready:1", "cut.nii:failed:0")
	s.awaitProblem("settings", false)

	s.eventually("only the imported file of the second folder to be removed", func() bool {
		left, _ := filepath.Glob(s.dir + "/*/*.nii")
		return slices.Equal(left, []string{s.drop + "/a.nii", s.drop + "/b.nii", s.dir + "/second/cut.nii"})
	})
	s.wantScan(rows["c.nii"], scan{seed: 3, slices: 4})
}

func TestDropFolderSettingsReachTheHDF5Reader(t *testing.T) {
	long(t)
	s := newSite(t)
	s.configure("[[drop]]\npath = 'drop'\nhdf5 = { dataset = '/wanted', axes = 'xyz', spacing_mm = [1, 2, 3] }")
	dataset := synth.Dataset{Name: "wanted", Dims: []int{4, 5, 6}, Type: volume.Uint8, Data: make([]byte, 4*5*6)}
	other := dataset
	other.Name = "other"
	must(t, synth.WriteDatasets(s.drop+"/lab.h5", dataset, other))
	v, err := s.start().fetch(s.await("lab.h5:/wanted:ready:1")["lab.h5:/wanted"])
	must(t, err)
	spacings := map[int]float64{}
	for axis, size := range v.Dims {
		spacings[size] = v.Grid().Spacing()[axis]
	}
	if !maps.Equal(spacings, map[int]float64{4: 1, 5: 2, 6: 3}) || !v.Geometry.Scaled || v.Geometry.Oriented {
		t.Errorf("spacings by size: %v; %+v", spacings, v.Geometry.Known)
	}
}

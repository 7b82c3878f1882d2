package daemon_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"voxroom/internal/api"
)

// disc writes a scan's DICOM files into a folder that is no drop folder.
func (s *site) disc(folder string, sc scan) string {
	for k, file := range sc.dicom() {
		s.write(fmt.Sprintf("../%s/%d.dcm", folder, k), file)
	}
	return filepath.Join(s.dir, folder)
}

func (s *site) wantNoUploads() {
	s.t.Helper()
	s.eventually("the uploaded files to go", func() bool {
		left, _ := filepath.Glob(s.state + "/store/uploads/*")
		return len(left) == 0
	})
}

func TestImportIsLikeADrop(t *testing.T) {
	long(t)
	s := newSite(t)
	s.settle("1h")
	ct, first, second := scan{seed: 1, slices: 300}, scan{seed: 2, slices: 4}, scan{seed: 3, slices: 4}
	s.disc("cd/images", ct)
	s.write("../cd/z-M\xfcller/readme.txt", []byte("not a scan"))
	s.write("../cd/.trash/0.dcm", scan{seed: 4, slices: 1}.dicom()[0])
	s.write("../one/p_t1.nii", s.nifti(first))
	s.write("../two/p_t2.nii", s.nifti(second))
	must(t, os.Symlink("cd", s.dir+"/link"))
	must(t, os.Symlink("..", s.dir+"/cd/loop"))
	paths := []string{s.dir + "/link", s.dir + "/one/p_t1.nii", s.dir + "/two/p_t2.nii"}
	s.start()
	var rows, again []api.Series
	s.runJSON(&rows, append([]string{"import"}, paths...)...)
	if len(rows) != 4 || !rows[0].Viewable || rows[1].State != api.Skipped || rows[2].Study == rows[3].Study {
		t.Fatalf("imported %+v", rows)
	}
	s.runJSON(&again, append([]string{"import"}, paths...)...)
	s.kill()
	stored := s.start().await("link/images:ready:1", "p_t1.nii:ready:1", "p_t2.nii:ready:1")
	for source, sc := range map[string]scan{"link/images": ct, "p_t1.nii": first, "p_t2.nii": second} {
		s.wantScan(stored[source], sc)
		if !slices.ContainsFunc(again, func(row api.Series) bool { return row.ID == stored[source].ID }) || len(stored[source].Warnings) > 0 {
			t.Errorf("sent again, %+v gave %+v", stored[source], again)
		}
	}
	if trail := s.trail(rows[0].ID); !slices.Equal(trail, []string{"upload", "import", "upload", "view"}) {
		t.Errorf("the trail is %q", trail)
	}
	s.wantNoUploads()
}

func TestImportSaysWhatIsWrong(t *testing.T) {
	s := newSite(t).start()
	folder := s.disc("cd", scan{seed: 1, slices: 4})
	must(t, os.Truncate(folder+"/3.dcm", 1100))
	s.write("../notes.txt", []byte("not a scan"))
	must(t, os.Mkdir(s.dir+"/empty", 0o700))
	for path, want := range map[string]string{"cd": "3.dcm", "notes.txt": "not a DICOM", "empty": "no files", "absent": "absent: no such file"} {
		cmd := s.command("import", filepath.Join(s.dir, path))
		if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), want) {
			t.Errorf("%s: %v\n%s", path, cmd.ProcessState, output)
		}
	}
	if row := s.await("cd:ready:1")["cd"]; !row.Incomplete {
		t.Errorf("the row is %+v", row)
	}

	const name = "Zebulon"
	for want, headers := range map[string][]tar.Header{
		"leads out":       {{Name: "../" + name}},
		"holds no files":  {{Name: name, Typeflag: tar.TypeSymlink, Linkname: s.state}},
		"file exists":     {{Name: name}, {Name: name}},
		"name too long":   {{Name: strings.Repeat(name, 100)}},
		"unexpected EOF":  {{Name: name, Size: 1000}},
		"100000 files an": {{Name: name, Size: 1 << 40}},
	} {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		for _, header := range headers {
			must(t, w.WriteHeader(&header))
		}
		s.write("../bad.tar", archive.Bytes())
		if got := s.curl("/v1/imports", "--data-binary", "@"+s.dir+"/bad.tar"); !strings.Contains(got, want) || !strings.HasSuffix(got, "400") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if s.stop(); strings.Contains(s.log.String(), name) {
		t.Error("a file's name is in the log")
	}
}

func TestUploadThatIsCutShortLeavesNothing(t *testing.T) {
	s := newSite(t).start()
	curl := exec.Command("curl", "-s", "--unix-socket", s.socket, "-X", "POST", "-T", "-", "http://voxroom/v1/imports")
	body, err := curl.StdinPipe()
	must(t, err)
	must(t, curl.Start())
	archive := tar.NewWriter(body)
	must(t, archive.AddFS(os.DirFS(s.disc("cd", scan{seed: 1, slices: 4}))))
	must(t, archive.WriteHeader(&tar.Header{Name: "rest", Size: 1 << 20}))
	_, err = io.Copy(archive, bytes.NewReader(make([]byte, 200<<10)))
	must(t, err)
	unpacked := func() bool {
		files, _ := filepath.Glob(s.state + "/store/*/*/*")
		return len(files) > 0
	}
	s.eventually("the first files", unpacked)
	must(t, curl.Process.Kill())
	_ = curl.Wait() // it was killed
	s.eventually("the files to go", func() bool { return !unpacked() })
	s.await()
}

// After some months, a store that has no limits of its own is always at its reserve.
func TestImportMakesRoomAsADropWould(t *testing.T) {
	long(t)
	s := newSite(t)
	s.useSmallDisk()
	s.configure("[keep]\nrecent_days = 0")
	old, wanted := scan{seed: 1, slices: 1000}, scan{seed: 2, slices: 1000}
	s.write("old.nii", s.nifti(old))
	s.write("../new.nii", s.nifti(wanted))
	s.start().await("old.nii:ready:1")
	var status api.Status
	s.runJSON(&status, "status")
	// What is left is less than the import needs, by half of what the old series takes.
	reserve := status.Disk.Free - 2*int64(len(s.nifti(wanted))) + status.Disk.Used/2
	s.configure(fmt.Sprintf("[keep]\nrecent_days = 0\nreserve_gb = %.9f", float64(reserve)/1e9))
	s.signal(syscall.SIGHUP)
	s.eventually("the reload", func() bool { return strings.Contains(s.log.String(), "reloaded") })
	rows, err := s.client.Import(t.Context(), []string{s.dir + "/new.nii"}, nil)
	must(t, err)
	s.wantScan(rows[0], wanted)
}

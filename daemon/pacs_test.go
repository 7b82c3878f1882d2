package daemon_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/internal/api"
	"voxroom/internal/volume"
)

// withLabels starts a site with one scan, and imports two structures on it.
func withLabels(s *site, sc scan) api.Series {
	s.send("ct", sc)
	row := s.start().await("ct:ready:1")["ct"]
	labels := volume.New(sc.volume().Grid(), volume.Uint8)
	second := labels.SliceBytes()
	labels.Data[second+3], labels.Data[second+4], labels.Data[3*second+30] = 1, 1, 7
	must(s.t, nifti.Write(s.dir+"/Planted_Name_organs.nii.gz", labels))
	s.run("labels", row.ID, s.dir+"/Planted_Name_organs.nii.gz")
	return row
}

func TestLabelsGoInAndComeOut(t *testing.T) {
	s := newSite(t)
	row := withLabels(s, scan{seed: 1, slices: 6, patient: "Planted^Name"})
	if again := s.run("labels", row.ID, s.dir+"/Planted_Name_organs.nii.gz"); strings.Count(again, "there already") != 2 {
		t.Errorf("a second import says %q", again)
	}
	var result, alone struct{ Files []string }
	s.runJSON(&result, "export", row.ID, "--out", s.dir+"/out")
	var names []string
	for _, file := range result.Files {
		data, err := os.ReadFile(file)
		must(t, err)
		if names = append(names, filepath.Base(file)); strings.Contains(file, "Planted") || bytes.Contains(data, []byte("Planted")) != strings.HasSuffix(file, ".dcm") {
			t.Errorf("%s is wrong to name the patient, or not to", file)
		}
	}
	if got := strings.Join(names, " "); got != "1-organs_1.png 1-organs_1.stl 2-organs_7.png 2-organs_7.stl labels.nii.gz segmentation.dcm structures.csv" {
		t.Fatalf("wrote %s", got)
	}
	s.runJSON(&alone, "export", row.ID, "--out", s.dir+"/alone", "--format", "csv") // it fetches fewer slices
	whole, _ := os.ReadFile(result.Files[6])
	if table, err := os.ReadFile(alone.Files[0]); err != nil || !bytes.Equal(table, whole) {
		t.Errorf("by itself the table is %s, and not %s: %v", table, whole, err)
	}
	if back := s.run("labels", row.ID, result.Files[5]); strings.Count(back, "there already") != 2 {
		t.Errorf("the SEG reads back as %q", back)
	}
	if trail := s.run("audit", row.ID); strings.Count(trail, "export") != 6 {
		t.Errorf("the trail is\n%s", trail)
	}
}

func TestLabelFilesOfOtherNamesStayApart(t *testing.T) {
	s, sc := newSite(t), scan{seed: 1, slices: 6}
	s.send("ct", sc)
	command := []string{"labels", s.start().await("ct:ready:1")["ct"].ID}
	for n, name := range []string{"Leber", "Milz"} {
		labels := volume.New(sc.volume().Grid(), volume.Uint8)
		labels.Data[n], command = 1, append(command, s.dir+"/"+name+".nii")
		must(t, nifti.Write(command[n+2], labels))
	}
	for flag, want := range map[string]string{"--file-names=false": "unnamed, unnamed (2), 2", "--file-names": "Leber, Milz, 0"} {
		var found api.Labels
		s.runJSON(&found, append(command, flag)...)
		if got := fmt.Sprintf("%s, %s, %d", found.Structures[0].Name, found.Structures[1].Name, len(found.Warnings)); got != want {
			t.Errorf("with %s, the names and the warnings are %q", flag, got)
		}
	}
}

func TestWaitingParcelsComeBackHeldFromABackup(t *testing.T) {
	s := newSite(t)
	s.configure("[pacs]\nhost = '127.0.0.1'\ncalled_ae = 'ARCHIVE'\n")
	row := withLabels(s, scan{seed: 1, slices: 6})
	var first, second []api.Parcel
	s.runJSON(&first, "send", row.ID)
	path := s.state + "/outbox/" + row.ID + "-" + first[0].ID + ".dcm"
	seg, err := os.ReadFile(path)
	must(t, err)
	s.run("backup", s.dir+"/backup.tar")
	s.stop()
	s.restore(s.dir + "/backup.tar")
	s.start().awaitProblem("pacs", true)
	if restored, err := os.ReadFile(path); err != nil || !bytes.Equal(restored, seg) || !strings.Contains(s.run("outbox"), "from a backup") {
		t.Errorf("the SEG differs (%v), or is not held:\n%s", err, s.run("outbox"))
	}
	if s.runJSON(&second, "send", row.ID); second[0].ID != first[0].ID || strings.Contains(s.run("outbox"), "from a backup") {
		t.Errorf("sending it again gives\n%s", s.run("outbox"))
	}
	s.awaitProblem("pacs", false)
}

func TestSendsToPACS(t *testing.T) {
	long(t)
	need(t, "storescp")
	s := newSite(t)
	ownNetwork(t)
	row := withLabels(s, scan{seed: 1, slices: 6, patient: "Planted^Name"})
	if output, err := s.command("send", row.ID).CombinedOutput(); err == nil || !bytes.Contains(output, []byte("[pacs]")) {
		t.Fatalf("with no destination: %s", output)
	}
	s.configure("[pacs]\nhost = '127.0.0.1'\nport = 11104\ncalled_ae = 'ARCHIVE'\n")
	s.signal(syscall.SIGHUP)
	s.eventually("the destination", func() bool { return strings.Contains(s.run("status"), "ARCHIVE at 127.0.0.1:11104") })
	background := func(cmd *exec.Cmd) (stop func()) {
		cmd.Stdout, cmd.Stderr = &s.log, &s.log
		must(t, cmd.Start())
		stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
		t.Cleanup(stop)
		return stop
	}
	deliver := func() func() { return background(s.command("deliver", "--config", s.dir+"/voxroom.toml")) }
	awaitOutbox := func(text string) {
		t.Helper()
		s.eventually(text, func() bool { return strings.Contains(s.run("outbox", row.ID), text) })
	}

	var first, second []api.Parcel
	s.runJSON(&first, "send", row.ID)
	if s.runJSON(&second, "send", row.ID); first[0].ID != second[0].ID {
		t.Error("a second click made a second parcel")
	}
	s.kill()
	s.start()
	stop := deliver()
	awaitOutbox("Connection refused")
	s.awaitProblem("pacs", true)

	// This PACS takes the file, and then cannot store it.
	archive := s.dir + "/archive"
	must(t, os.Mkdir(archive, 0o700))
	pacs := exec.Command("storescp", "--output-directory", archive, "11104")
	stop()
	background(pacs)
	s.eventually("the PACS", func() bool { return exec.Command("echoscu", "127.0.0.1", "11104").Run() == nil })
	must(t, os.Remove(archive))
	stop = deliver()
	awaitOutbox("the PACS answered: Refused")
	must(t, os.Mkdir(archive, 0o700))
	awaitOutbox("sent 2")
	s.awaitProblem("pacs", false)
	stop()
	stored, _ := filepath.Glob(archive + "/*")
	if len(stored) != 1 || strings.Count(s.run("labels", row.ID, stored[0]), "there already") != 2 {
		t.Errorf("the PACS holds %v", stored)
	}

	s.runJSON(&second, "send", row.ID, "--structure", "organs 7")
	if left := s.run("outbox", "--withdraw", second[0].ID); strings.Contains(left, second[0].ID) {
		t.Errorf("after a withdrawal:\n%s", left)
	}
	s.run("send", row.ID)
	trail := s.run("audit", row.ID)
	if strings.Count(trail, "pacs ") != 3 || strings.Contains(s.log.String()+trail+s.run("status")+s.run("outbox"), "Planted") {
		t.Errorf("a name was logged, or the trail is not of three parcels:\n%s", trail)
	}
	s.send("twin", scan{seed: 1, slices: 6, patient: "Another^Name"})
	s.eventually("the dispute", func() bool { now, _ := s.client.Series(t.Context(), row.ID); return now.Disputed })
	if output, err := s.command("send", row.ID).CombinedOutput(); err == nil || !bytes.Contains(output, []byte("a different identity")) {
		t.Errorf("with its images under two names: %s", output)
	}
	s.run("erase", row.ID, "--yes")
	if left, err := os.ReadDir(s.state + "/outbox"); err != nil || len(left) > 0 {
		t.Errorf("after erasing, the outbox holds %v: %v", left, err)
	}
}

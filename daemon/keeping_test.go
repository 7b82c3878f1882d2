package daemon_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"voxroom/internal/api"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

func TestEvictedAndErasedReturnOnlyIfSentAnew(t *testing.T) {
	long(t)
	s := newSite(t)
	old, pinned, erased := scan{seed: 1, slices: 4}, scan{seed: 2, slices: 4}, scan{seed: 3, slices: 4}
	s.send("old", old)
	s.send("pinned", pinned)
	s.send("erased", erased)
	rows := s.start().await("old:ready:1", "pinned:ready:1", "erased:ready:1")
	s.run("pin", rows["pinned"].ID)
	if output := s.run("erase", rows["erased"].ID); !strings.Contains(output, "Phantom^3") || strings.Contains(output, "Phantom^1") {
		t.Errorf("erase without --yes prints\n%s", output)
	}
	s.run("erase", "--yes", rows["erased"].ID)
	s.configure("[keep]\nmax_gb = 1e-9\nrecent_days = 0")
	s.signal(syscall.SIGHUP)
	s.await("old:evicted:1", "pinned:ready:1")
	s.awaitProblem("over-limit", true)

	s.stop()
	s.configure("")
	s.write("marker.nii", s.nifti(scan{seed: 4, slices: 4}))
	s.start().await("old:evicted:1", "pinned:ready:1", "marker.nii:ready:1")
	s.send("old", old)
	s.send("erased", erased)
	rows = s.await("old:ready:2", "pinned:ready:1", "erased:ready:1", "marker.nii:ready:1")
	s.wantScan(rows["old"], old)
	s.wantScan(rows["erased"], erased)
}

// restore puts a backup in place of the store, as docs/daemon.md says to.
func (s *site) restore(archive string) {
	must(s.t, os.RemoveAll(s.state))
	must(s.t, os.Mkdir(s.state, 0o700))
	if output, err := exec.Command("tar", "--no-same-owner", "-xf", archive, "-C", s.state).CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, output)
	}
}

func TestBackupRestores(t *testing.T) {
	long(t)
	s := newSite(t)
	before, after := scan{seed: 1, slices: 4}, scan{seed: 2, slices: 4}
	s.send("before", before)
	row := s.start().await("before:ready:1")["before"]
	s.send("after", after)
	kept := s.draw(row, "liver")
	s.run("backup", s.dir+"/backup.tar")
	if info, err := os.Stat(s.dir + "/backup.tar"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup: %v, %v", info, err)
	}
	s.await("before:ready:1", "after:ready:1")
	s.stop()

	must(t, os.RemoveAll(s.drop+"/before"))
	s.restore(s.dir + "/backup.tar")
	rows := s.start().await("before:ready:1", "after:ready:1")
	s.wantScan(rows["before"], before)
	s.wantScan(rows["after"], after)
	s.wantStructure(kept)
	if _, err := s.client.Analysis(t.Context(), row.Analysis); err != nil {
		t.Errorf("the analysis: %v", err)
	}
}

// The archive is a backup by the first release, with the files of its CT. It is never made anew.
func TestStoreOfFormat1Opens(t *testing.T) {
	long(t)
	s := newSite(t)
	s.settle("1h") // so that the test cannot miss a series that is receiving
	s.restore("../testdata/store-format-1.tar.gz")
	rows := s.start().await("ct:ready:2", "lab.nii:ready:1", "scout/0.dcm:ready:1")
	ct := scan{seed: 1, slices: 8}
	s.wantScan(rows["ct"], ct)
	s.wantScan(rows["lab.nii"], scan{seed: 2, slices: 4})
	s.wantScan(rows["scout/0.dcm"], scan{seed: 3, slices: 1})
	analysis, err := s.client.Analysis(t.Context(), rows["ct"].Analysis)
	must(t, err)
	must(t, s.client.ReadCodes(t.Context(), rows["ct"].Analysis, make([]byte, analysis.Grid.Voxels())))
	trail, err := s.client.Audit(t.Context(), time.Time{}, rows["lab.nii"].ID)
	if err != nil || len(trail) < 2 || trail[1].Action != "pin" || !rows["lab.nii"].Pinned || rows["ct"].Identity.PatientName != "Phantom^1" {
		t.Errorf("rows %+v, trail %+v, %v", rows, trail, err)
	}

	kept := s.draw(rows["ct"], "on a migrated volume")

	// Keys and digests are still worked out as they were.
	must(t, os.Rename(s.state+"/ct", s.drop+"/ct"))
	s.eventually("the files to be read", func() bool {
		now, _ := s.client.List(t.Context())
		if len(now) > len(rows) {
			t.Fatal("the same files make a new series: a stored key or digest has changed")
		}
		return slices.ContainsFunc(now, func(row api.Series) bool { return row.State == api.Receiving })
	})
	s.stop()
	s.prepare = nil
	s.start().await("ct:ready:2", "lab.nii:ready:1", "scout/0.dcm:ready:1")
	s.wantStructure(kept)
}

// lopsided is the mask of the kept store's structures, for slices from the given depth on.
func lopsided(slices, first, width int) []byte {
	data, _ := structure.Where([3]int{side, side, slices}, func(i, j, k int) bool {
		return k+first >= 3 && k+first < 5 && j < 3 && i < width+j+k+first
	}).MarshalBinary()
	return data
}

// The archive is a backup by the first release that kept users' work. It is never made anew.
func TestStoreOfFormat3Opens(t *testing.T) {
	long(t)
	s := newSite(t)
	s.restore("../testdata/store-format-3.tar.gz")
	rows := s.start().await("ct:ready:2", "block.nii:ready:1")
	s.wantScan(rows["ct"], scan{seed: 1, slices: 8})
	history, err := s.client.StructureHistory(t.Context(), rows["ct"].ID)
	must(t, err)
	var got []string
	for n, listed := range history {
		one, err := s.client.StructureVersion(t.Context(), listed.ID, listed.Version)
		if must(t, err); !bytes.Equal(one.Mask, lopsided(8, 0, []int{1, 2, 3, 4, 4}[n])) {
			t.Errorf("version %d of %q has other voxels", one.Version, one.Name)
		}
		got = append(got, fmt.Sprintln(one.Name, one.Version, one.Author, one.Colour, one.Opacity, one.Method, one.Review, one.ConflictOf != "", one.Deleted, string(one.State)))
	}
	if want := []string{
		"Läsion 1 root [200 30 40] 0.5 brush true false false \n",
		"Läsion 2 root [200 30 40] 0.5 brush true false false \n",
		"crossed 1 root [200 30 40] 0.5 brush false true false state\n",
		"gone 1 root [200 30 40] 0.5 brush false false false state\n",
		"gone 2 root [200 30 40] 0.5 brush false false true state\n",
	}; !slices.Equal(got, want) {
		t.Errorf("the structures are\n%s", got)
	}
	block := rows["block.nii"]
	drawn, err := s.client.Measurements(t.Context(), block.ID)
	if must(t, err); len(drawn) != 1 || drawn[0].Shape != api.Angle || drawn[0].Points[2] != (volume.Vec{7, 8.5, 1}) || drawn[0].Normal[2] != 1 {
		t.Errorf("the measurements are %+v", drawn)
	}
	if block.Spacing != (volume.Vec{5e-6, 5e-6, 3e-5}) || !block.ModelChosen || !rows["ct"].TypeChosen || !strings.Contains(s.run("lessons"), "ct-head") {
		t.Errorf("the rows are %+v", rows)
	}
}

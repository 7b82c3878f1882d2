package store

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"voxroom/daemon/watch"
	"voxroom/internal/api"
	"voxroom/internal/volume"
)

func TestNoRevisionLosesImages(t *testing.T) {
	for _, c := range []struct {
		name, then     string
		notDICOM       bool
		revision, rows int
		holds          string
	}{
		{"sent again", "abc", false, 1, 1, "abc"},
		{"partly sent again", "ab", false, 1, 1, "abc"},
		{"late slice", "abcd", false, 2, 1, "abcd"},
		{"corrected slice", "aBc", false, 2, 1, "aBc"},
		{"late slices after the first were removed", "de", false, 1, 2, "de"},
		{"corrected slice after the others were removed", "B", false, 1, 2, "B"},
		{"file copied again", "abc", true, 1, 1, "abc"},
		{"file edited", "abC", true, 2, 1, "abC"},
		{"another scan under the same name", "aBC", true, 1, 2, "aBC"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			sc := scan{patient: "p", study: "study", key: "key", slices: "abc", notDICOM: c.notDICOM}
			first, original := f.send(sc), sc
			sc.slices = c.then
			now := f.send(sc)
			if rows := f.Worklist.Rows(); now.Revision != c.revision || len(rows) != c.rows || now.State != api.Ready || now.Analysis == "" {
				t.Fatalf("got %+v", rows)
			}
			if unchanged := c.holds == "abc"; unchanged != (now.Analysis == first.Analysis) {
				t.Errorf("analysis %s, then %s", first.Analysis, now.Analysis)
			}
			sc.slices = c.holds
			f.wantVoxels(now, sc)
			f.wantVoxels(first, original)
			if old := f.row(first.ID); c.rows == 2 && (old.State != api.Ready || !slices.Contains(old.Warnings, closedWarning)) {
				t.Errorf("the earlier series is %+v", old)
			}
			if slices.Contains(now.Warnings, laterWarning) != (c.rows == 2 && !c.notDICOM) {
				t.Errorf("the later series has the warnings %q", now.Warnings)
			}
		})
	}
}

func TestReusedFileNamesNeverJoinTwoPatients(t *testing.T) {
	f := newFixture(t)
	send := func(channel, letters string) string {
		return f.send(scan{study: "scan", key: channel, slices: letters, notDICOM: true}).ID
	}
	firsts := []string{send("t1", "abc"), send("flair", "def")}
	t1 := send("t1", "ghi")
	for _, first := range firsts {
		if f.row(first).Study == f.row(t1).Study {
			t.Errorf("the next patient's t1 is in one study with the first's %s", f.row(first).Source)
		}
	}
	flair := send("flair", "jkl")
	if rows, err := f.Patient(t1, api.OneName); err != nil || len(rows) != 2 || f.row(flair).Study != f.row(t1).Study {
		t.Errorf("the next patient has %+v, %v", rows, err)
	}
}

func TestSameImagesUnderTwoIdentitiesFlagBoth(t *testing.T) {
	f := newFixture(t)
	wrong := f.send(scan{patient: "wrong", study: "1", key: "1", slices: "abc"})
	f.send(scan{patient: "other", study: "2", key: "2", slices: "abd"})
	right := f.send(scan{patient: "right", study: "3", key: "3", slices: "abc"})
	for _, row := range f.Worklist.Rows() {
		if slices.Contains(row.Warnings, twinWarning) == (row.Identity.PatientID == "other") {
			t.Errorf("%s has the warnings %q", row.Identity.PatientID, row.Warnings)
		}
	}
	_, err := f.Erase(Daemon, wrong.ID, api.OneName)
	if warnings := f.row(right.ID).Warnings; err != nil || len(warnings) > 0 {
		t.Errorf("with its twin erased: %q, %v", warnings, err)
	}
}

func TestWorkOnOutdatedInputIsNotTakenForCurrent(t *testing.T) {
	f := newFixture(t)
	sc := scan{patient: "p", study: "s", key: "k", slices: "ab"}
	f.arrive(sc)
	assembling := f.next(Assemble)
	before, beforeErr := f.Outdated(assembling)
	f.arrive(sc)
	if after, err := f.Outdated(assembling); before || !after || beforeErr != nil || err != nil {
		t.Errorf("outdated before a file came: %v, %v; after: %v, %v", before, beforeErr, after, err)
	}
	f.assemble(assembling, sc)
	if row := f.row(assembling.Series); row.State != api.Receiving || !row.Viewable {
		t.Fatalf("with a file that came during assembly: %+v", row)
	}

	analysing := f.next(Analyse)
	sc.slices = "abc"
	f.assemble(f.next(Assemble), sc)
	f.analyse(analysing)
	if row := f.row(assembling.Series); row.State != api.Queued || row.Analysis != "" || row.Revision != 2 {
		t.Fatalf("with an analysis of the revision before: %+v", row)
	}
}

func TestStudiesTakeTurns(t *testing.T) {
	f := newFixture(t)
	for _, key := range []string{"a1", "a2", "a3", "a4", "b1", "b2", "c1", "c2"} {
		f.arrive(scan{study: key[:1], key: key})
	}
	ids := map[string]string{}
	for _, row := range f.Worklist.Rows() {
		ids[row.Source] = row.ID
	}
	var order []string
	for i := range 8 {
		if i == 2 {
			f.must(f.Prioritise(ids["c2"]))
		}
		job := f.next(Assemble)
		order = append(order, f.row(job.Series).Source)
		f.must(f.GiveUp(job, api.Skipped, "test"))
	}
	if got := strings.Join(order, " "); got != "a1 b1 c2 c1 a2 b2 a3 a4" {
		t.Errorf("the order was %s", got)
	}
}

func TestDamageIsRebuiltOrReported(t *testing.T) {
	f := newFixture(t)
	sc := scan{patient: "p", study: "s", key: "k", slices: "abcdef"}
	row := f.send(sc)
	spoil := func(array *Array, err error) *Array {
		f.must(err)
		t.Cleanup(func() { array.Close() })
		file, err := os.OpenFile(array.Path(), os.O_WRONLY, 0)
		f.must(err)
		_, err = file.WriteAt([]byte{0xff}, array.Size()-1)
		f.must(errors.Join(err, file.Close()))
		return array
	}
	spoilVoxels := func(revision int) {
		spoil(f.OpenVolume(api.VolumeRef{Series: row.ID, Revision: revision}, volume.SamplesSuffix))
		if data, err := f.voxels(row.ID, revision); !errors.Is(err, ErrDamaged) || len(data) != blockSize {
			t.Fatalf("read %d bytes, error %v", len(data), err)
		}
	}

	if err := spoil(f.OpenAnalysis(row.Analysis, "codes.raw")).Check(); !errors.Is(err, ErrDamaged) {
		t.Fatalf("damaged codes: %v", err)
	}
	f.analyse(f.next(Analyse))

	spoilVoxels(1)
	f.assemble(f.next(Assemble), sc)
	f.analyse(f.next(Analyse))
	f.wantVoxels(f.row(row.ID), sc)

	// This time nobody reads it, and its file is gone.
	f.must(f.Lose([]watch.ID{sc.file().ID()}))
	spoil(f.OpenVolume(api.VolumeRef{Series: row.ID, Revision: 2}, volume.SamplesSuffix))
	f.clock = f.clock.AddDate(0, 0, 31)
	f.must(errors.Join(f.CheckOldest(30), f.CheckOldest(30)))
	f.must(f.Abandon(f.next(Assemble)))
	if row := f.row(row.ID); row.State != api.Failed || row.Viewable || !strings.Contains(row.Reason, "damaged") {
		t.Errorf("got %+v", row)
	}
}

func TestSourcesThatAreAlikeNeverJoinTwoFolders(t *testing.T) {
	f := newFixture(t)
	t1 := f.send(scan{patient: "one", study: "1", key: "t1", slices: "ab", notDICOM: true})
	t2 := f.send(scan{patient: "one", study: "2", key: "t2", slices: "cd", notDICOM: true})
	f.send(scan{patient: "two", study: "3", key: "flair", slices: "ef", notDICOM: true})
	own, err := f.Candidate(t1.ID)
	f.must(err)
	if beside, err := f.Companions(own, func(string) bool { return true }); err != nil || len(beside) != 1 || beside[0].Volume.Series != t2.ID {
		t.Errorf("beside it are %+v, %v", beside, err)
	}
}

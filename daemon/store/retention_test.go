package store

import (
	"archive/tar"
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"voxroom/daemon/watch"
	"voxroom/ingest"
	"voxroom/internal/api"
)

const day = 24 * time.Hour

// kept lists the rows that have voxels, with a + for those that also have an analysis.
func (f *fixture) kept() string {
	var names []string
	for _, row := range f.Worklist.Rows() {
		if row.Viewable && row.Analysis != "" {
			names = append(names, row.Source+"+")
		} else if row.Viewable {
			names = append(names, row.Source)
		}
	}
	return strings.Join(names, " ")
}

// ward has old series of each kind, and one new one.
func ward(t *testing.T) *fixture {
	f := newFixture(t)
	only := scan{patient: "a", study: "1", key: "onlycopy", slices: "ab"}
	f.send(only)
	f.must(f.Lose([]watch.ID{only.file().ID()}))
	f.send(scan{patient: "b", study: "2", key: "dropped", slices: "ac"})
	f.must(f.Pin(Daemon, f.send(scan{patient: "c", study: "3", key: "pinned", slices: "ad"}).ID, true))
	f.send(scan{patient: "d", study: "4", key: "prior", slices: "ae"})
	f.clock = f.clock.Add(100 * day)
	f.send(scan{patient: "d", study: "5", key: "new", slices: "af"})
	return f
}

func TestWhatCanBeRecomputedGoesFirst(t *testing.T) {
	f := ward(t)
	for _, want := range []string{
		"onlycopy dropped+ pinned+ prior+ new+",
		"onlycopy dropped pinned+ prior+ new+",
		"onlycopy pinned+ prior+ new+",
		"pinned+ prior+ new+",
		"pinned+ prior+ new+",
	} {
		before := f.kept()
		space, err := f.Space()
		f.must(err)
		short, err := f.Tidy(Policy{MaxSize: space.Used - 1, Recent: 30 * day})
		if got := f.kept(); err != nil || got != want || (short > 0) != (got == before) {
			t.Fatalf("kept %q, want %q; %d bytes short, %v", got, want, short, err)
		}
	}
	arrays, _ := f.Folders()
	if n := len(files(t, arrays)); n != 3*3 {
		t.Errorf("%d files are left for three series", n)
	}
}

func TestReserveNeverTakesAnOnlyCopy(t *testing.T) {
	f := ward(t)
	short, err := f.Tidy(Policy{Reserve: 1 << 60, Recent: 30 * day})
	if got := f.kept(); err != nil || short == 0 || got != "onlycopy pinned+ prior+ new+" {
		t.Fatalf("kept %q, %d bytes short, %v", got, short, err)
	}
	f.must(f.Prioritise(f.Worklist.Rows()[0].ID))
	f.analyse(f.next(Analyse))
	if got := f.kept(); !strings.HasPrefix(got, "onlycopy+") {
		t.Errorf("after opening it: %q", got)
	}
}

func TestEvictedSeriesReturnsOnlyIfSentAnew(t *testing.T) {
	f := ward(t)
	_, err := f.Tidy(Policy{Recent: 30 * day})
	if got := f.kept(); err != nil || got != "onlycopy+ dropped+ pinned+ prior+ new+" {
		t.Fatalf("with no limits: %q, %v", got, err)
	}
	_, err = f.Tidy(Policy{MaxAge: 50 * day, Recent: 30 * day})
	if got := f.kept(); err != nil || got != "pinned+ prior+ new+" {
		t.Fatalf("by age: %q, %v", got, err)
	}
	rows := f.Worklist.Rows()
	if err := f.Retry(Daemon, rows[0].ID, 0); rows[0].State != api.Evicted || !errors.Is(err, ErrNoFiles) {
		t.Errorf("%s; retry: %v", rows[0].State, err)
	}

	// Its share is unmounted and mounted again.
	sc := scan{patient: "b", study: "2", key: "dropped", slices: "ac"}
	_, lying, err := f.Sources(rows[1].ID)
	f.must(errors.Join(err, f.Lose([]watch.ID{sc.file().ID()})))
	if unread, err := f.Recognise(lying); err != nil || len(lying) != 1 || len(unread) != 0 {
		t.Errorf("of %v, would read %v: %v", lying, unread, err)
	}
	if row := f.send(sc); row.ID != rows[1].ID || row.State != api.Ready {
		t.Errorf("sent anew: %+v", row)
	} else {
		f.wantVoxels(row, sc)
	}
}

func TestSupersededRevisionOutlastsItsReaders(t *testing.T) {
	f := newFixture(t)
	first := f.send(scan{key: "k", study: "s", slices: "ab"})
	f.send(scan{key: "k", study: "s", slices: "abc"})
	for _, want := range []error{nil, ErrNotFound} {
		_, err := f.Tidy(Policy{})
		f.must(err)
		if _, err := f.voxels(first.ID, 1); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		f.clock = f.clock.Add(supersededTime)
	}
	f.wantVoxels(f.row(first.ID), scan{slices: "abc"})
}

func TestOnlyStoredFilesAreSpent(t *testing.T) {
	f := newFixture(t)
	stored := scan{key: "stored", study: "1", slices: "ab"}
	f.send(stored)
	f.arrive(scan{key: "failed", study: "2"})
	f.must(f.GiveUp(f.next(Assemble), api.Failed, "test"))
	f.arrive(scan{key: "waiting", study: "3"})
	for _, want := range []int{0, 1} {
		spent, err := f.Spent("/drop", time.Hour)
		if err != nil || len(spent) != want || want == 1 && spent[0].Path != stored.file().Path {
			t.Errorf("got %v, %v", spent, err)
		}
		f.clock = f.clock.Add(2 * time.Hour)
	}
}

func TestErasureLeavesNoTrace(t *testing.T) {
	f := newFixture(t)
	const name = "Planted^Name"
	var last api.Series
	for _, key := range strings.Split("abcdefghijklmnop", "") {
		last = f.send(scan{patient: name, study: key, key: key, slices: key})
		f.send(scan{patient: "Other", study: "o" + key, key: "o" + key, slices: key + "z"})
	}
	f.save(ann, f.save(ann, drawn(last, name, wedge("p", "p"))))
	f.arrive(scan{patient: name, study: "q", key: "q"})
	inHand := f.next(Assemble)
	erased, err := f.Erase(Actor{1000, "admin"}, last.ID, api.OneName)
	f.assemble(inHand, scan{patient: name, slices: "q"})
	if rows := f.Worklist.Rows(); err != nil || len(erased) != 17 || len(rows) != 16 {
		t.Fatalf("erased %d, left %d: %v", len(erased), len(rows), err)
	}
	for path, content := range files(t, f.state) {
		if strings.Contains(content, name) {
			t.Errorf("%s still holds the name", path)
		}
	}
	if known, err := f.Known("/drop"); err != nil || len(known[scan{patient: name, key: "a"}.file().ID().Folder]) != 17 {
		t.Errorf("the dropped files would be read again: %v", err)
	}
	trail, err := f.Audit(time.Time{}, last.ID)
	if err != nil || len(trail) != 3 || trail[2].Action != "erase" || trail[2].User != "admin" {
		t.Errorf("the trail is %v, %v", trail, err)
	}
}

func TestErasureDoesNotGuessAtNames(t *testing.T) {
	f := newFixture(t)
	var rows []api.Series
	for n, name := range []string{"Doe^Jane", "DOE, JANE^^", "Roe^Jane", "Poe^Jane"} {
		key := "abcd"[n : n+1]
		rows = append(rows, f.send(scan{patient: "ANON", name: name, study: key, key: key, slices: key}))
	}
	if _, err := f.Erase(Daemon, rows[0].ID, api.OneName); !errors.Is(err, ErrNames) || f.kept() != "a+ b+ c+ d+" {
		t.Errorf("left %q: %v", f.kept(), err)
	}
	if _, err := f.Erase(Daemon, rows[0].ID, api.SameName); err != nil || f.kept() != "c+ d+" {
		t.Errorf("with the same name, left %q: %v", f.kept(), err)
	}
	if _, err := f.Erase(Daemon, rows[2].ID, api.AllNames); err != nil || f.kept() != "" {
		t.Errorf("with all names, left %q: %v", f.kept(), err)
	}
}

func TestErasureForgetsTheFolderOfAnImport(t *testing.T) {
	f := newFixture(t)
	const name = "Planted^Name"
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	f.must(errors.Join(w.WriteHeader(&tar.Header{Name: name + "/image"}), w.Close()))
	upload, err := f.Unpack(t.Context(), &archive, func(int64, int64) error { return nil })
	f.must(err)
	f.must(upload.Record(ann, []Reading{{upload.Files[0], []ingest.Entry{{Format: ingest.DICOM, Key: "a", Study: "a"}}}}))
	job := f.next(Assemble)
	f.assemble(job, scan{slices: "a"})
	f.must(upload.Close())
	_, err = f.Erase(ann, job.Series, api.OneName)
	f.must(err)
	for path, content := range files(t, f.state) {
		if strings.Contains(content, name) {
			t.Errorf("%s still holds the name", path)
		}
	}
}

package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"voxroom/internal/api"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

var ann, bob = Actor{1001, "ann"}, Actor{1002, "bob"}

// wedge returns a mask with no symmetry, on the slices whose letters are marked.
func wedge(slices, marked string) []byte {
	data, _ := structure.Where([3]int{256, 256, len(slices)}, func(i, j, k int) bool {
		return strings.IndexByte(marked, slices[k]) >= 0 && j < 20 && i < 2*j+int(slices[k])
	}).MarshalBinary()
	return data
}

func drawn(row api.Series, name string, mask []byte) Work {
	return Work{
		Work: api.Work{ID: api.NewID(), Series: row.ID, Revision: row.Revision}, Kind: Structure,
		Fields: fmt.Appendf(nil, `{"name":%q}`, name), Mask: mask, State: []byte("strokes of " + name),
	}
}

// save returns w as the next edit would build on it.
func (f *fixture) save(by Actor, w Work) Work {
	f.t.Helper()
	var err error
	w.Work, err = f.Save(by, w)
	f.must(err)
	return w
}

func (f *fixture) read(id string, version int) Work {
	f.t.Helper()
	w, err := f.Work(Structure, id, version)
	f.must(err)
	return w
}

// listed sums up a series' structures, each as editor and version.
func (f *fixture) listed(series string, all bool) string {
	f.t.Helper()
	works, err := f.Works(series, Structure, all)
	f.must(err)
	var words []string
	for _, w := range works {
		words = append(words, fmt.Sprint(w.Editor, w.Version, map[bool]string{true: "-deleted"}[w.Deleted]))
	}
	return strings.Join(words, " ")
}

func (f *fixture) trail(series string) string {
	records, err := f.Audit(time.Time{}, series)
	f.must(err)
	var words []string
	for _, r := range records[1:] {
		words = append(words, r.User+":"+r.Action)
	}
	return strings.Join(words, " ")
}

func TestTwoPeoplesEditsAreBothKept(t *testing.T) {
	f := newFixture(t)
	row := f.send(scan{key: "k", study: "s", slices: "abc"})
	first := f.save(ann, drawn(row, "liver", wedge("abc", "a")))
	anns, bobs := first, first
	anns.Mask, bobs.Mask = wedge("abc", "ab"), wedge("abc", "ac")

	// Each is sent twice, and the first again after them.
	annsAnswer, bobsAnswer := f.save(ann, anns), f.save(bob, bobs)
	if f.save(ann, anns).Work != annsAnswer.Work || f.save(bob, bobs).Work != bobsAnswer.Work {
		t.Error("a request got another answer the second time")
	}
	first.Version = 0
	if again := f.save(ann, first); again.ID != first.ID || again.Version != 1 {
		t.Errorf("a late repeat gave %+v", again.Work)
	}
	if annsAnswer.ID != first.ID || bobsAnswer.ConflictOf != first.ID || bobsAnswer.Author != "bob" || f.listed(row.ID, false) != "ann2 bob1" {
		t.Errorf("answers %+v and %+v, list %q", annsAnswer.Work, bobsAnswer.Work, f.listed(row.ID, false))
	}
	f.must(f.Close())
	f.open()
	if !bytes.Equal(f.read(annsAnswer.ID, 0).Mask, anns.Mask) || !bytes.Equal(f.read(bobsAnswer.ID, 0).Mask, bobs.Mask) {
		t.Error("a side was lost")
	}
	if row := f.row(row.ID); row.Structures != 2 || row.Edits != 3 {
		t.Errorf("the row has %d structures after %d edits", row.Structures, row.Edits)
	}
}

func TestTheLastVersionOfEachUserAndSittingStays(t *testing.T) {
	f := newFixture(t)
	row := f.send(scan{key: "k", study: "s", slices: "abc"})
	w := drawn(row, "liver", wedge("abc", "a"))
	for n, by := range []Actor{ann, ann, ann, bob, bob, bob, bob, bob, bob} {
		if n == 5 {
			f.clock = f.clock.Add(sittingTime)
		}
		w.State = []byte{byte(n + 1)}
		w = f.save(by, w)
	}
	if got := f.listed(row.ID, true); got != "ann3 bob5 bob8 bob9" {
		t.Errorf("kept %q", got)
	}
	if old := f.read(w.ID, 3); old.State[0] != 3 || !old.Earlier || old.Author != "ann" || w.Author != "ann" {
		t.Errorf("version 3 is %+v", old)
	}
	if got := f.trail(row.ID); got != "ann:create bob:edit bob:edit" {
		t.Errorf("the trail is %q", got)
	}
}

func TestDeletionLosesNothing(t *testing.T) {
	f := newFixture(t)
	row := f.send(scan{key: "k", study: "s", slices: "abc"})
	w := f.save(ann, f.save(ann, drawn(row, "liver", wedge("abc", "b"))))
	if _, err := f.Delete(bob, Structure, w.ID, 1); !errors.Is(err, ErrChanged) {
		t.Errorf("deleting what has changed since: %v", err)
	}
	deleted, err := f.Delete(bob, Structure, w.ID, 2)
	if err != nil || !deleted.Deleted || f.listed(row.ID, false) != "" || f.row(row.ID).Structures != 0 {
		t.Fatalf("%+v, %v", deleted, err)
	}
	if unaware := f.save(ann, w); unaware.ConflictOf != w.ID {
		t.Errorf("an edit that crossed the deletion gave %+v", unaware.Work)
	}
	f.save(bob, f.read(w.ID, 0))
	if again, err := f.Delete(bob, Structure, w.ID, 2); err != nil || again != deleted {
		t.Errorf("a late repeat gave %+v, %v", again, err)
	}
	if back := f.read(w.ID, 0); back.Deleted || !bytes.Equal(back.Mask, w.Mask) || !bytes.Equal(back.State, w.State) {
		t.Errorf("restored as %+v", back.Work)
	}
	if got := f.trail(row.ID); got != "ann:create bob:delete ann:conflict bob:restore" {
		t.Errorf("the trail is %q", got)
	}
}

func TestWorkCannotLandOnAnotherVolume(t *testing.T) {
	f := newFixture(t)
	row, other := f.send(scan{patient: "p", key: "k", study: "s", slices: "abc"}), f.send(scan{patient: "q", key: "l", study: "t", slices: "def"})
	saved := f.save(ann, drawn(row, "liver", wedge("abc", "a")))
	for want, spoil := range map[string]func(*Work){
		"another series": func(w *Work) { w.Series = other.ID },
		"another kind":   func(w *Work) { w.Kind = Measurement },
		"has the size":   func(w *Work) { w.Mask = wedge("ab", "a") },
		"cut short":      func(w *Work) { w.Mask = w.Mask[:20] },
		"no such series": func(w *Work) { w.Revision = 2 },
	} {
		w := saved
		spoil(&w)
		if _, err := f.Save(ann, w); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if f.listed(row.ID, true) != "ann1" || f.listed(other.ID, true) != "" {
		t.Error("a refused edit left something")
	}
}

func TestWorkCarriesOverByPatientPosition(t *testing.T) {
	f := newFixture(t)
	row := f.send(scan{key: "k", study: "s", slices: "cde"})
	w := f.save(ann, drawn(row, "liver", wedge("cde", "c")))
	f.send(scan{key: "k", study: "s", slices: "CDE"})
	if got := f.read(w.ID, 0); got.Revision != 2 || !got.Review || !bytes.Equal(got.Mask, w.Mask) || got.State == nil {
		t.Errorf("on corrected pixels: %+v", got.Work)
	}
	f.send(scan{key: "k", study: "s", slices: "abcdef"})
	f.clock = f.clock.Add(2 * supersededTime)
	_, err := f.Tidy(Policy{})
	f.must(err)

	// Its viewer has not heard of the late slices, and the voxels that it shows are gone.
	w.Mask = wedge("cde", "cd")
	if w = f.save(ann, w); w.ConflictOf != "" || w.Revision != 1 {
		t.Errorf("saved as %+v", w.Work)
	}
	got := f.read(w.ID, 0)
	if got.Revision != 3 || !got.Review || got.State != nil || !bytes.Equal(got.Mask, wedge("abcdef", "cd")) {
		t.Errorf("on late slices: %+v", got.Work)
	}
	got.Review = false
	if f.save(bob, got); f.read(w.ID, 0).Review {
		t.Error("it is still flagged after its review")
	}
}

func TestWorkStaysOnItsPixelsWhenOnlyTheirPlaceIsCorrected(t *testing.T) {
	f, sc := newFixture(t), scan{key: "k", study: "s", slices: "ab", notDICOM: true}
	row := f.send(sc)
	w := f.save(ann, drawn(row, "liver", wedge("ab", "a")))
	f.save(ann, Work{Work: drawn(row, "", nil).Work, Kind: Measurement, Fields: []byte(`{"name":"x","normal":[1,0,0],"points":[[5,0,97],[5,8,98]]}`)})
	sc.mirrored = true
	f.send(sc)
	if got := f.read(w.ID, 0); got.Revision != 2 || !got.Review || !bytes.Equal(got.Mask, w.Mask) {
		t.Errorf("the mask is on other pixels: %+v", got.Work)
	}
	lengths, err := f.Works(row.ID, Measurement, false)
	f.must(err)
	if got := string(lengths[0].Fields); got != `{"name":"x","normal":[-1,0,0],"points":[[250,0,97],[250,8,98]]}` {
		t.Errorf("the measurement is %s", got)
	}
}

func TestWorkStaysWithItsTimePoint(t *testing.T) {
	f := newFixture(t)
	publish := func(times ...string) api.Series {
		f.arrive(scan{key: "k", study: "s"})
		job := f.next(Assemble)
		draft, err := f.NewDraft()
		f.must(err)
		var bases []string
		for _, at := range times {
			v := scan{slices: "ab"}.volume()
			for k := range v.Sources {
				v.Sources[k].InstanceUID += at
			}
			bases = append(bases, filepath.Join(draft.Dir, "volume-"+at))
			f.must(volume.Write(bases[len(bases)-1], v))
		}
		f.must(f.PublishAssembly(job, draft, Assembly{Bases: bases}))
		return f.row(job.Series)
	}
	w := drawn(publish("2", "3"), "lesion", wedge("ab", "a"))
	w.Volume = 1
	f.save(ann, w)
	publish("1", "2", "3", "4")
	if got := f.read(w.ID, 0); got.Revision != 2 || got.Volume != 2 || got.Review {
		t.Errorf("it is %+v", got.Work)
	}
}

func TestWorkIsNeverEvicted(t *testing.T) {
	f := ward(t)
	w := f.save(ann, drawn(f.Worklist.Rows()[1], "liver", wedge("ac", "a")))
	for _, want := range []string{"dropped+ pinned+", "pinned+"} {
		f.clock = f.clock.Add(100 * day)
		_, err := f.Tidy(Policy{MaxAge: day, MaxSize: 1, Reserve: 1 << 60})
		if got := f.kept(); err != nil || got != want {
			t.Errorf("kept %q, want %q; %v", got, want, err)
		}
		_, err = f.Delete(ann, Structure, w.ID, 1)
		f.must(err)
	}
}

func TestDamagedSaveGivesWayToTheOneBefore(t *testing.T) {
	for _, spoilt := range []string{"strokes of second", `"name":"second"`} {
		f := newFixture(t)
		row := f.send(scan{key: "k", study: "s", slices: "abc"})
		first := f.save(ann, drawn(row, "first", wedge("abc", "a")))
		second := drawn(row, "second", wedge("abc", "ab"))
		second.Work = first.Work
		f.save(ann, second)
		f.must(f.Close())
		path := filepath.Join(f.dir, databaseName)
		f.must(os.WriteFile(path, []byte(strings.Replace(files(t, f.dir)[path], spoilt, "x"+spoilt[1:], 1)), 0o600))
		f.open()

		if works, err := f.Works(row.ID, Structure, false); err != nil || bytes.Contains(works[0].Fields, []byte("xname")) {
			t.Errorf("the list has %+v, %v", works, err)
		}
		got := f.read(first.ID, 0)
		if !bytes.Equal(got.Mask, first.Mask) || !got.Review || !slices.Contains(f.row(row.ID).Warnings, damagedWorkWarning) {
			t.Errorf("read %+v; the row has %q", got.Work, f.row(row.ID).Warnings)
		}
		if next := f.save(ann, got); next.ID != first.ID || len(f.row(row.ID).Warnings) > 0 || f.trail(row.ID) != "ann:create voxroom:damage ann:edit" {
			t.Errorf("saved as %+v; the trail is %q", next.Work, f.trail(row.ID))
		}
	}
}

package viewer_test

import (
	"strings"
	"testing"
	"time"

	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

// outline writes the worklist with | before each patient and / before each study.
func outline(w *viewer.Worklist) string {
	var text strings.Builder
	for _, line := range w.Lines() {
		text.WriteString(map[viewer.Level]string{viewer.PatientLine: "|", viewer.NameLine: "|", viewer.StudyLine: "/", viewer.SeriesLine: line.ID}[line.Level])
	}
	return text.String()
}

func TestWorklistGroupsSortsAndSearches(t *testing.T) {
	jane := volume.Identity{PatientName: "Doe^Jane", PatientID: "1", BirthDate: "19700101", StudyDate: "20200101", SeriesNumber: "10"}
	with := func(change func(*volume.Identity)) volume.Identity {
		id := jane
		change(&id)
		return id
	}
	nameless := volume.Identity{PatientName: "Anonymous"}
	daemon := &viewertest.Daemon{}
	for n, row := range []api.Series{
		{ID: "a", Study: "1", Identity: jane},
		{ID: "b", Study: "1", Identity: with(func(id *volume.Identity) { id.SeriesNumber = "9" })},
		{ID: "c", Study: "2", Identity: with(func(id *volume.Identity) { id.StudyDate, id.Accession = "20230505", "X77" })},
		{ID: "d", Study: "3", Identity: with(func(id *volume.Identity) { id.Issuer = "another hospital" })},
		{ID: "e", Study: "4", Identity: nameless},
		{ID: "f", Study: "5", Identity: nameless},
	} {
		row.Arrived, row.State = time.Unix(int64(1+n), 0), api.Ready
		daemon.Put(row, filled([3]int{2, 2, 2}, 0))
	}
	d := newDesk(t, daemon, "c")
	d.settle()
	for _, c := range []struct {
		search string
		order  viewer.Order
		want   string
	}{
		{"", viewer.ByArrival, "|f|e|/d|/c/ba"},
		{"", viewer.ByStudyDate, "|/c/ba|/d|f|e"},
		{"JANE may x77", viewer.ByName, "|/c"},
		{"nobody", viewer.ByName, ""},
		{"doe", viewer.ByName, "|/d|/c/ba"},
	} {
		if d.Worklist.Arrange(c.search, c.order); outline(&d.Worklist) != c.want {
			t.Errorf("%q in order %d: %s, want %s", c.search, c.order, outline(&d.Worklist), c.want)
		}
	}
	for _, want := range []string{"b", "a", "a"} {
		if d.OpenNeighbour(1); d.OpenID() != want {
			t.Errorf("the next series is %s, want %s", d.OpenID(), want)
		}
	}
	daemon.Remove("d")
	d.await("the removal", func() bool { return outline(&d.Worklist) == "|/c/ba" })
}

func TestThumbnailsAreNotMirrored(t *testing.T) {
	d := reading(t, viewertest.Phantom(viewertest.Orientations()[3]))
	row := d.Worklist.Row("a")
	d.await("the thumbnail", func() bool { return d.Thumbnail(row) != nil })
	picture := d.Thumbnail(row)
	blobs, middle := viewertest.Blobs(picture, picture.Rect, 10, viewertest.Bright), float64(picture.Rect.Dx())/2
	if len(blobs) != 2 || blobs[0].Y > middle-10 || blobs[1].X < middle+10 {
		t.Errorf("the markers are at %v", blobs)
	}
}

func TestWording(t *testing.T) {
	scaled := volume.Known{Scaled: true}
	cube := func(mm float64) volume.Grid {
		return volume.Grid{Steps: [3]volume.Vec{{mm, 0, 0}, {0, mm, 0}, {0, 0, -mm}}, Known: scaled}
	}
	for _, c := range [][2]string{
		{viewer.PersonName("Doe^Jane^Q^^"), "Doe, Jane Q"},
		{viewer.PersonName("Yamada^Tarou=山田^太郎="), "Yamada, Tarou / 山田, 太郎"},
		{viewer.PersonName("^^^"), ""},
		{viewer.Date("19560304"), "4 Mar 1956"},
		{viewer.Bulk(1000, cube(3)), "27 mL"},
		{viewer.Bulk(8, cube(1)), "8 mm³"},
		{viewer.Bulk(8e6, cube(5e-6)), "1 µm³"},
		{viewer.Bulk(2, cube(5e-6)), "250 nm³"},
		{viewer.Bulk(2, volume.IndexGrid([3]int{})), "2 voxels"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

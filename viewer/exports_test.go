package viewer_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"voxroom/internal/api"
	"voxroom/internal/explore/mesh"
	"voxroom/internal/export"
	"voxroom/internal/structure"
	"voxroom/viewer"
)

func (d *desk) keepBoxes(names ...string) {
	for n, name := range names {
		box := structure.Box{Low: [3]int{n, 2, 2}, High: [3]int{n + 1, 6, 6}}
		d.Reading.Kept.Add(0, viewer.Found{Name: name, Mask: structure.FromBox(d.Reading.Scan.Dims, box), Method: "brush"})
	}
	d.await("the saves", func() bool { edits, _ := d.Unsaved(); return edits == 0 })
}

// notice waits for a notice, dismisses it and returns its text.
func (d *desk) notice() string {
	d.await("a notice", func() bool { _, _, ok := d.Notice(); return ok })
	defer d.Dismiss()
	notice, detail, _ := d.Notice()
	return notice.Title + ": " + detail
}

func filesIn(folder string) string {
	entries, _ := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func TestExportHoldsWhatIsShownOfTheSeriesThatWasOpen(t *testing.T) {
	d, dir := reading(t, phantom()), t.TempDir()
	d.keepBoxes("liver", "cyst", "Doe's rib")
	l := d.Reading.Kept
	l.SetHidden(l.All()[1], true)
	d.HideIdentity = true
	l.Export(dir, []export.Format{export.STL, export.CSV}, mesh.Smooth)
	d.daemon.Put(series("b", "Roe^Richard", api.Ready), filled([3]int{4, 4, 4}, 1))
	d.Open("b")
	if got := d.notice(); got != "Exported to a: " || filesIn(dir+"/a") != "1-Structure_1.stl 2-Structure_3.stl structures.csv" {
		t.Errorf("%s; the folder has %s", got, filesIn(dir+"/a"))
	}
	if exports := d.daemon.Exports(); len(exports) != 2 || len(exports[0].Structures) != 2 {
		t.Errorf("the trail has %v", exports)
	}
}

func TestPreviewIsExportedWithoutBeingKept(t *testing.T) {
	d, dir := reading(t, phantom()), t.TempDir()
	d.analyse("a")
	d.await("the analysis", func() bool { return d.Reading.Previewed() > 0 })
	d.Reading.ExportPreviews(dir, mesh.Smooth)
	d.notice()
	surfaces, _ := filepath.Glob(dir + "/a-preview/*.stl")
	if info, err := os.Stat(dir + "/a-preview/1.stl"); err != nil || info.Size() < 1000 || len(surfaces) != d.Reading.Previewed() {
		t.Errorf("wrote %v: %v", surfaces, err)
	}
}

func TestAStuckParcelIsToldEvenInAnotherSeries(t *testing.T) {
	d := reading(t, phantom())
	d.keepBoxes("liver")
	l := d.Reading.Kept
	l.SendToPACS()
	d.await("the parcel", func() bool { return len(l.Outbox().Parcels) == 1 })
	d.daemon.Put(series("b", "Roe^Richard", api.Ready), filled([3]int{4, 4, 4}, 1))
	d.Open("b")
	d.daemon.Attempt("Connection refused")
	if got := d.notice(); !strings.Contains(got, "Connection refused") {
		t.Error(got)
	}
	d.daemon.Attempt("")
	d.await("the delivery", func() bool { return !l.Outbox().Parcels[0].Waiting() })
	if l.ChangedSince(l.Outbox().Parcels[0]) {
		t.Error("an untouched structure counts as changed")
	}
}

func TestDoubtfulLabelsNeedTheUsersWordAndCanBeUndone(t *testing.T) {
	d := reading(t, phantom())
	mask, _ := structure.FromBox(d.Reading.Scan.Dims, structure.Box{High: [3]int{3, 3, 3}}).MarshalBinary()
	d.readLabels = func(_ context.Context, on api.VolumeRef, _ []string, trust bool) (api.Labels, error) {
		if !trust {
			return api.Labels{}, errors.New("it could be mirrored" + api.TrustHint)
		}
		label := api.Structure{Work: api.Work{Series: on.Series, Revision: on.Revision, Review: true}, Name: "liver", Mask: mask}
		return api.Labels{Structures: []api.Structure{label, label}}, nil
	}
	l := d.Reading.Kept
	job := l.ImportLabels([]string{"labels.h5"}, false)
	if d.await("the refusal", func() bool { return job.Done }); !job.Doubtful || job.Refusal.Error() != "it could be mirrored" {
		t.Fatalf("got %+v", job)
	}
	job = l.ImportLabels(job.Files, true)
	if d.await("the labels", func() bool { return job.Done }); len(l.All()) != 2 || !l.All()[1].Review || l.All()[1].Mask.Count() != 27 {
		t.Fatalf("got %+v and %d structures", job, len(l.All()))
	}
	if d.Reading.History.Undo(); len(l.All()) != 0 {
		t.Error("one undo does not take the import back")
	}
}

func TestHidingIdentityTakesThePathOffAnExportsNotice(t *testing.T) {
	d, dir := reading(t, phantom()), t.TempDir()
	d.keepBoxes("liver")
	d.Reading.Kept.Export(dir, []export.Format{export.CSV}, mesh.Smooth)
	d.saved()
	open, _, _ := d.Notice()
	if d.HideIdentity = true; open.Title != "Exported to "+dir+"/a" || d.notice() != "Exported to a: " {
		t.Errorf("%q does not give way to the folder's name alone", open.Title)
	}
}

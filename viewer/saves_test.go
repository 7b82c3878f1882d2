package viewer_test

import (
	"net/http"
	"runtime"
	"sync/atomic"
	"testing"
	"weak"

	"voxroom/internal/api"
	"voxroom/internal/structure"
	"voxroom/viewer"
)

func TestAnEditThatIsNotTakenStaysUnsavedAndHoldsUpNoOther(t *testing.T) {
	for _, status := range []int{http.StatusRequestEntityTooLarge, http.StatusInternalServerError} {
		d := reading(t, phantom())
		var mended atomic.Bool
		d.daemon.Refuse = func(s api.Structure) error {
			if s.Name == "bad" && !mended.Load() {
				return &api.Error{Status: status, Message: "no"}
			}
			return nil
		}
		stored := func() int { all, _ := d.daemon.Structures(t.Context(), d.Reading.Series.ID); return len(all) }
		l := d.Reading.Kept
		for _, name := range []string{"bad", "good"} {
			l.Add(0, viewer.Found{Name: name, Mask: structure.FromBox(d.Reading.Scan.Dims, structure.Box{High: [3]int{2, 2, 2}}), Method: "brush"})
		}
		d.await("the good one alone", func() bool { edits, why := d.Unsaved(); return stored() == 1 && edits == 1 && why != nil })
		if d.Flush(0) == nil {
			t.Errorf("status %d: the viewer would end as if all were saved", status)
		}
		mended.Store(true)
		l.Rename(l.All()[0], "better", false)
		d.await("both", func() bool { edits, why := d.Unsaved(); return stored() == 2 && edits == 0 && why == nil })
	}
}

func twoPatients(t *testing.T) *desk {
	d := reading(t, phantom())
	d.daemon.Put(series("b", "Roe^Richard", api.Ready), phantom())
	d.await("the other patient", func() bool { return d.Worklist.Len() == 2 })
	return d
}

func TestASeriesThatIsOpenedAgainWaitsForItsOwnEdits(t *testing.T) {
	d := twoPatients(t)
	k := d.keepMarker(0)
	d.finish()
	slow := make(chan struct{})
	d.daemon.Refuse = func(api.Structure) error { <-slow; return nil }
	d.Reading.Kept.Change(k, func(c *viewer.Content) { c.Name = "Later" })
	d.Open("b")
	d.Open("a")
	if d.settle(); len(d.Reading.Kept.All()) > 0 {
		t.Error("the structure can be changed as it was before the last edit")
	}
	close(slow)
	d.await("the structure", func() bool { return len(d.Reading.Kept.All()) == 1 && d.Reading.Kept.All()[0].Name == "Later" })
}

func TestSavedEditsDoNotKeepTheirScanInMemory(t *testing.T) {
	d := twoPatients(t)
	scan := weak.Make(d.Reading.Scan.Volume)
	for n := range 3 {
		d.keepMarker(n)
	}
	d.finish()
	d.Open("b")
	d.settle()
	if runtime.GC(); scan.Value() != nil {
		t.Error("the last patient's voxels are still held")
	}
}

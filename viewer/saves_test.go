package viewer_test

import (
	"net/http"
	"sync/atomic"
	"testing"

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

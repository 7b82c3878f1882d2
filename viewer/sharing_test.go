package viewer_test

import (
	"testing"

	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

func TestUndoLeavesWhatSomeoneElseHasChangedSince(t *testing.T) {
	d := reading(t, phantom())
	k := d.keepMarker(0)
	d.drag(&viewer.Ruler{Shape: api.Length}, viewer.Axial, volume.Vec{}, volume.Vec{20, 0, 0})
	d.finish()
	other := d.again("a")
	other.Reading.Kept.Rename(other.Reading.Kept.All()[0], "Theirs", false)
	other.drag(&viewer.Ruler{}, viewer.Axial, volume.Vec{20, 0, 0}, volume.Vec{30, 0, 0})
	other.finish()
	d.await("their edits", func() bool { return k.Name == "Theirs" && d.labels(viewer.Axial)[0] == "30 mm" })

	d.Reading.History.Undo()
	d.Reading.History.Undo()
	d.finish()
	if _, _, told := d.Notice(); !told {
		t.Error("the user was not told")
	}
	last := d.again("a")
	if last.wantLabels(viewer.Axial, "30 mm"); len(last.Reading.Kept.All()) != 1 {
		t.Error("their structure is gone")
	}
}

func TestUndoDoesNotBringBackWhatSomeoneElseHasDeleted(t *testing.T) {
	d := reading(t, phantom())
	d.Reading.Kept.Rename(d.keepMarker(0), "Mine", false)
	d.drag(&viewer.Ruler{Shape: api.Length}, viewer.Axial, volume.Vec{}, volume.Vec{20, 0, 0})
	d.drag(&viewer.Ruler{}, viewer.Axial, volume.Vec{20, 0, 0}, volume.Vec{30, 0, 0})
	d.finish()
	other := d.again("a")
	other.Reading.Kept.Remove(other.Reading.Kept.All()[0])
	other.Reading.Remove(other.Reading.Measurements()[0])
	other.finish()
	gone := func() bool { return len(d.Reading.Kept.All())+len(d.Reading.Measurements()) == 0 }
	for d.await("their deletions", gone); d.Reading.History.CanUndo(); {
		if d.Reading.History.Undo(); !gone() {
			t.Fatal("it is back")
		}
	}
}

func TestOnlyTheViewerThatDrewStrokesLearnsThem(t *testing.T) {
	onlooker := analysed(t)
	d := onlooker.again("a")
	brush, at := &viewer.Brush{}, viewertest.Markers[0]
	d.Reading.Kept.SetMode(viewer.Strokes)
	brush.Press(d.pointer(viewer.Axial, at))
	d.finish()
	onlooker.await("the stroke", func() bool { return len(onlooker.Reading.Kept.Classes()) == 1 })
	onlooker.finish()
	if stored, _ := d.daemon.Structures(t.Context(), "a"); stored[0].Version != d.Reading.Kept.Selected().Stored.Version {
		t.Error("a viewer that only looked on has saved")
	}

	d.Close() // before the brush was lifted
	next := d.again("a")
	if next.finish(); next.Reading.Kept.All()[0].Mask.Count() == 0 {
		t.Error("the stroke was never learnt")
	}
}

func TestAMeasurementWithNoNormalIsShown(t *testing.T) {
	d := reading(t, phantom())
	for shape, points := range map[api.Shape][]volume.Vec{api.Length: {{}, {0, 0, 30}}, api.Angle: {{30, 0, 0}, {}, {0, 20, 20}}} {
		m := api.Measurement{Work: api.Work{ID: api.NewID(), Series: "a", Revision: 1}, Shape: shape, Points: points}
		if _, err := d.daemon.SaveMeasurement(t.Context(), m); err != nil {
			t.Fatal(err)
		}
	}
	d.await("both", func() bool { return len(d.Reading.Measurements()) == 2 })
	for _, m := range d.Reading.Measurements() {
		d.Reading.Reveal(m)
		d.wantLabels(d.Reading.ActivePane(), d.Reading.Readout(m)...)
	}
}

// The daemon joins and parts the studies of files that name no patient.
func TestASeriesStaysOpenWhenItsStudyChanges(t *testing.T) {
	d := newDesk(t, &viewertest.Daemon{}, "a")
	put := func(id, study string) {
		d.daemon.Put(api.Series{ID: id, Study: study, State: api.Ready}, phantom())
		d.await("the row", func() bool { return d.Worklist.Row(id).Study == study })
	}
	put("a", "t1")
	put("b", "joined")
	put("a", "joined")
	d.Reading.ToggleCompare("b")
	if d.Reading.Withdrawn || !d.Reading.Compares("b") {
		t.Fatal("joining withdrew the series")
	}
	put("a", "its own")
	if compared := d.Reading.Compared(); compared[0].Withdrawn || len(compared) > 1 {
		t.Error("after parting, the series is withdrawn, or still compared with what may be another patient's")
	}
}

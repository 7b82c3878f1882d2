package viewer_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

func TestAScanOpensByItselfInGreyAndThenGainsStructures(t *testing.T) {
	d := newDesk(t, &viewertest.Daemon{}, "")
	d.settle()
	d.daemon.Put(series("a", "Doe^Jane", api.Analysing), phantom())
	d.await("the image", d.showsImage)
	if settled, _ := d.Settled(); settled || d.structuresInPane(viewer.Axial) != 0 {
		t.Error("there are structures, or none is expected, before the analysis")
	}
	d.analyse("a")
	d.settle()
	if got := d.structuresInPane(viewer.Axial); got != 2 {
		t.Errorf("%d structures are drawn, want 2", got)
	}

	d.daemon.Put(series("b", "Roe^Richard", api.Ready), phantom())
	d.await("the second row", func() bool { return d.Worklist.Len() == 2 })
	if d.OpenID() != "a" {
		t.Error("a new scan displaced the one being read")
	}
}

func TestTheMainSeriesOfTheLatestStudyOpens(t *testing.T) {
	d := newDesk(t, &viewertest.Daemon{}, "")
	member := func(id string, state api.State) api.Series {
		return api.Series{ID: id, Study: "one", State: state, Identity: volume.Identity{Description: id}}
	}
	d.daemon.Put(member("ct", api.Receiving))
	d.daemon.Put(member("scout", api.Ready), filled([3]int{4, 4, 1}, 1))
	d.daemon.Put(member("ct_seg", api.Ready), filled([3]int{4, 4, 9}, 1))
	d.await("the scout", func() bool { return d.Worklist.Len() == 3 && d.showsImage() })
	if settled, _ := d.Settled(); settled || d.OpenID() != "scout" {
		t.Errorf("%s is open, and settled is %v", d.OpenID(), settled)
	}
	d.daemon.Put(member("ct", api.Ready), filled([3]int{4, 4, 5}, 1))
	if d.settle(); d.OpenID() != "ct" {
		t.Errorf("%s opened", d.OpenID())
	}

	d.Reading.Touch()
	d.daemon.Put(member("thin", api.Ready), filled([3]int{4, 4, 20}, 1))
	if d.await("the row", func() bool { return d.Worklist.Len() == 4 }); d.OpenID() != "ct" {
		t.Errorf("%s displaced the series being read", d.OpenID())
	}

	d.daemon.Put(series("later", "", api.Ready), filled([3]int{2, 2, 2}, 1))
	second := newDesk(t, d.daemon, "")
	if second.settle(); second.OpenID() != "later" {
		t.Errorf("%s opened in a new window", second.OpenID())
	}
}

func TestLateSlicesWaitForAUserWhoIsReading(t *testing.T) {
	d := reading(t, filled([3]int{4, 4, 5}, 1))
	d.daemon.Put(series("a", "Doe^Jane", api.Ready), filled([3]int{4, 4, 7}, 1))
	d.await("the untouched series to follow", func() bool { return d.showsImage() && d.Reading.Scan.Dims[2] == 7 })

	r := d.Reading
	r.Touch()
	r.Scroll(viewer.Axial, -2)
	place := r.Crosshair
	d.daemon.Put(series("a", "Doe^Jane", api.Ready), phantom())
	d.analyse("a")
	d.await("the news", func() bool { return d.Worklist.Row("a").Analysis != "" })
	d.settle()
	if r.Scan.Dims[2] != 7 || r.Structures() != nil || !slices.Contains(d.captions(viewer.Axial).Flags, "More images have arrived") {
		t.Fatalf("the revision being read changed, got another's structures, or is not flagged: %v", d.captions(viewer.Axial).Flags)
	}
	r.Refresh()
	if d.settle(); r.Structures() == nil || r.Crosshair != place {
		t.Errorf("after the refresh there are no structures, or the crosshair moved to %v", r.Crosshair)
	}
}

func TestFastSwitchingNeverMixesPatients(t *testing.T) {
	d, random := newDesk(t, &viewertest.Daemon{}, ""), rand.New(rand.NewPCG(9, 10))
	for n := range 4 {
		id := fmt.Sprint(n)
		d.daemon.Put(series(id, id, api.Ready), filled([3]int{4, 4, 4}, byte(n)))
		tables, codes := viewertest.Analysis(viewertest.Orientations()[0])
		tables.Model = id
		d.daemon.Finish(id, tables, codes)
	}
	d.await("the rows", func() bool { return d.Worklist.Row("3").Analysis != "" })
	for range 40 {
		d.Open(fmt.Sprint(random.IntN(4)))
		waitFor := random.IntN(3)
		d.await("a picture", func() bool {
			if !d.showsImage() {
				return waitFor == 0
			}
			name, s := d.captions(viewer.Axial).TopLeft[0], d.Reading.Structures()
			if value := d.Reading.Probe(d.Reading.Crosshair); value != name || s != nil && s.Atlas.Model != name {
				t.Fatalf("patient %s is drawn with the voxels of %s, or with another's structures", name, value)
			}
			return waitFor < 2 || s != nil
		})
	}
}

func TestAnIDThatComesToNameAnotherPatientIsWithdrawn(t *testing.T) {
	d := reading(t, phantom())
	d.daemon.Put(series("a", "Roe^Richard", api.Ready), phantom())
	d.analyse("a")
	d.await("the change", func() bool { return d.Worklist.Row("a").Analysis != "" })
	if c := d.captions(viewer.Axial); c.TopLeft[0] != "Doe, Jane" || !d.Reading.Withdrawn || d.Reading.Structures() != nil {
		t.Errorf("captions %v", c)
	}
}

func TestTheMiddleSliceComesFirstAndLoadingSurvivesARestart(t *testing.T) {
	reads := make(chan struct{})
	daemon := &viewertest.Daemon{BeforeRead: func(ctx context.Context, _ api.VolumeRef, _ int64) {
		select {
		case <-reads:
		case <-ctx.Done():
		}
	}}
	daemon.Put(series("a", "", api.Ready), filled([3]int{1024, 1024, 20}, 7))
	d := newDesk(t, daemon, "")
	d.await("the series", func() bool { return d.Reading != nil })
	reads <- struct{}{}
	d.await("the first slices", d.showsImage)
	r := d.Reading
	if r.Probe(r.Crosshair) != "7" || !slices.Contains(d.captions(viewer.Axial).Flags, "Loading 20%") {
		t.Errorf("the first read gave %q, with flags %v", r.Probe(r.Crosshair), d.captions(viewer.Axial).Flags)
	}

	daemon.SetRunning(false)
	close(reads)
	d.await("the loss", func() bool { return errors.Is(d.Offline, api.ErrNoDaemon) && r.Trouble != nil })
	daemon.SetRunning(true)
	if d.settle(); d.Reading != r || r.Scan.Missing() != 0 {
		t.Error("the reading did not carry on")
	}
}

func TestWhatCannotOpenSaysWhy(t *testing.T) {
	daemon, failed := &viewertest.Daemon{}, series("bad", "", api.Failed)
	failed.Reason = "the file is cut short"
	daemon.Put(failed)
	daemon.Put(series("good", "", api.Ready), phantom())
	for id, want := range map[string]string{"bad": failed.Reason, "absent": "no series"} {
		d := newDesk(t, daemon, id)
		d.await("the worklist", func() bool { return !d.Connecting() })
		if _, err := d.Settled(); d.Reading != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, open %v", id, err, d.Reading != nil)
		}
	}
}

func TestStructuresStayWithTheVolumeThatWasAnalysed(t *testing.T) {
	d := reading(t, phantom(), phantom())
	d.analyse("a")
	r := d.Reading
	d.await("the structures", func() bool { return r.Structures() != nil })
	r.Scroll(viewer.Axial, 1)
	place := r.Crosshair
	for _, index := range []int{1, 0} {
		r.Touch()
		r.ShowVolume(index)
		d.await("the volume", func() bool { return r.Index == index })
		if got := d.structuresInPane(viewer.Axial); got != 2*(1-index) || r.Crosshair != place {
			t.Errorf("volume %d shows %d structures at %v", index, got, r.Crosshair)
		}
	}
}

func TestKeepingAPartOfNothingDoesNotCutAStructureShownLater(t *testing.T) {
	d := reading(t, phantom())
	d.analyse("a")
	r := d.Reading
	d.await("the structures", func() bool { return r.Structures() != nil })
	r.TogglePiece() // the crosshair is in the tissue, which is hidden
	if r.Point(r.Crosshair, true); r.Structures().Piece() != 0 {
		t.Error("only a part of the tissue is shown")
	}
	r.TogglePiece()
	if r.Point(viewertest.Markers[0], true); r.Structures().Piece() == 0 {
		t.Error("a click on a hidden structure no longer keeps one part")
	}
}

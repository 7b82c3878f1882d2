package viewer_test

import (
	"context"
	"image"
	"testing"
	"time"

	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/slice"
	"voxroom/viewer/solid"
	"voxroom/viewer/viewertest"
)

// desk is a session with its daemon.
type desk struct {
	*viewer.Session
	t          testing.TB
	daemon     *viewertest.Daemon
	news       chan struct{}
	readLabels viewer.LabelReader
}

func newDesk(t testing.TB, daemon *viewertest.Daemon, series string) *desk {
	d := &desk{t: t, daemon: daemon, news: make(chan struct{}, 1)}
	d.Session = viewer.NewSession(t.Context(), daemon, viewer.Options{
		Open: viewer.Request{Series: series}, Limits: solid.Limits{Voxels: 1 << 20, Side: 256},
		ReadLabels: func(ctx context.Context, on api.VolumeRef, files []string, trust bool) (api.Labels, error) {
			return d.readLabels(ctx, on, files, trust)
		},
		Wake: func() {
			select {
			case d.news <- struct{}{}:
			default:
			}
		},
	})
	t.Cleanup(d.Close)
	return d
}

// reading opens one series of volumes that is not to be analysed, and waits for its voxels.
func reading(t testing.TB, volumes ...*volume.Volume) *desk {
	d := newDesk(t, &viewertest.Daemon{}, "a")
	d.daemon.Put(series("a", "Doe^Jane", api.Ready), volumes...)
	d.settle()
	return d
}

func series(id, name string, state api.State) api.Series {
	return api.Series{ID: id, Study: "study " + id, State: state, Identity: volume.Identity{PatientName: name}}
}

// await updates the session as a window would, until a condition holds.
func (d *desk) await(what string, holds func() bool) {
	d.t.Helper()
	deadline := time.After(time.Minute)
	for d.Update(); !holds(); d.Update() {
		select {
		case <-d.news:
		case <-deadline:
			d.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (d *desk) settle() {
	d.t.Helper()
	d.await("everything to load", func() bool {
		settled, err := d.Settled()
		return settled && err == nil
	})
}

func (d *desk) showsImage() bool { return d.Reading != nil && d.Reading.Scan != nil }

const paneSide = 160

func (d *desk) pane(p viewer.Pane) (*image.RGBA, viewer.Captions) {
	plane := d.Reading.Plane(p, paneSide, paneSide)
	picture, _ := new(slice.Painter).Paint(d.Reading.Picture(plane, 1))
	return picture, d.Reading.Captions(p, plane)
}

func (d *desk) captions(p viewer.Pane) viewer.Captions {
	return d.Reading.Captions(p, d.Reading.Plane(p, paneSide, paneSide))
}

func (d *desk) structuresInPane(p viewer.Pane) int {
	picture, _ := d.pane(p)
	return len(viewertest.Blobs(picture, picture.Rect, 20, viewertest.Coloured))
}

func phantom() *volume.Volume { return viewertest.Phantom(viewertest.Axial()) }

func (d *desk) analyse(id string) {
	tables, codes := viewertest.Analysis(viewertest.Axial())
	d.daemon.Finish(id, tables, codes)
}

// filled returns a volume of one value.
func filled(dims [3]int, value byte) *volume.Volume {
	v := volume.New(volume.IndexGrid(dims), volume.Uint8)
	for n := range v.Data {
		v.Data[n] = value
	}
	return v
}

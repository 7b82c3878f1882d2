package viewertest

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"voxroom/internal/analysis"
	"voxroom/internal/api"
	"voxroom/internal/volume"
)

// Daemon serves what a test puts into it, from memory. The zero value is running and empty.
type Daemon struct {
	// BeforeRead, if set, is called before voxels are read, and may hold them up.
	BeforeRead func(ctx context.Context, ref api.VolumeRef, offset int64)
	// Refuse, if set, may turn a structure down before it is saved.
	Refuse func(api.Structure) error

	mu           sync.Mutex
	rows         map[string]api.Series
	volumes      map[api.VolumeRef]*volume.Volume
	analyses     map[string]analysed
	measurements []api.Measurement
	structures   []api.Structure
	exports      []api.Export
	parcels      []api.Parcel
	stopped      bool
	changed      chan struct{} // closed at the next change
}

type analysed struct {
	tables *analysis.Analysis
	codes  []byte
}

var errNotFound = &api.Error{Status: http.StatusNotFound, Message: "not found"}

// locked runs f with the lock held and the maps made. A stopped daemon answers as an absent one.
func (d *Daemon) locked(f func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.rows == nil {
		d.rows, d.volumes, d.analyses = map[string]api.Series{}, map[api.VolumeRef]*volume.Volume{}, map[string]analysed{}
		d.changed = make(chan struct{})
	}
	if err := f(); !d.stopped {
		return err
	}
	return api.ErrNoDaemon
}

func (d *Daemon) change(f func()) {
	_ = d.locked(func() error { // a test may change a stopped daemon
		f()
		d.announce()
		return nil
	})
}

func (d *Daemon) announce() {
	close(d.changed)
	d.changed = make(chan struct{})
}

// Put lists a series, as its next revision if it has volumes.
func (d *Daemon) Put(row api.Series, volumes ...*volume.Volume) {
	d.change(func() {
		if row.Arrived.IsZero() {
			row.Arrived = time.Now()
		}
		if len(volumes) > 0 {
			row.Revision, row.Viewable, row.Volumes, row.Dims = d.rows[row.ID].Revision+1, true, len(volumes), volumes[0].Dims[:]
		}
		for index, v := range volumes {
			d.volumes[api.VolumeRef{Series: row.ID, Revision: row.Revision, Index: index}] = v
		}
		d.rows[row.ID] = row
	})
}

// Finish gives a series its analysis.
func (d *Daemon) Finish(id string, tables *analysis.Analysis, codes []byte) {
	d.change(func() {
		row := d.rows[id]
		row.State, row.Model, row.Analysis = api.Ready, tables.Model, id+time.Now().String()
		d.rows[id], d.analyses[row.Analysis] = row, analysed{tables, codes}
	})
}

// SetSpacing puts a spacing in a series' row.
func (d *Daemon) SetSpacing(_ context.Context, id string, mm volume.Vec) error {
	return d.locked(func() error {
		row := d.rows[id]
		row.Spacing = mm
		d.rows[id] = row
		d.announce()
		return nil
	})
}

// Remove takes a series off the worklist.
func (d *Daemon) Remove(id string) { d.change(func() { delete(d.rows, id) }) }

// SetRunning stops the daemon or starts it again.
func (d *Daemon) SetRunning(running bool) { d.change(func() { d.stopped = !running }) }

// Events sends a snapshot at every change.
func (d *Daemon) Events(ctx context.Context, handle func(api.Event)) error {
	for {
		event, changed := api.Event{Snapshot: true}, make(chan struct{})
		if err := d.locked(func() error {
			event.Series, changed = slices.Collect(maps.Values(d.rows)), d.changed
			return nil
		}); err != nil {
			return err
		}
		handle(event)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		}
	}
}

// Prioritise does nothing, as there is no queue.
func (d *Daemon) Prioritise(context.Context, string) error { return nil }

func (d *Daemon) volume(ref api.VolumeRef) (v *volume.Volume, err error) {
	err = d.locked(func() error {
		if v = d.volumes[ref]; v == nil {
			return errNotFound
		}
		return nil
	})
	return v, err
}

// Header returns a volume's header.
func (d *Daemon) Header(_ context.Context, ref api.VolumeRef) (volume.Header, error) {
	v, err := d.volume(ref)
	if err != nil {
		return volume.Header{}, err
	}
	return v.Header, nil
}

// Preview returns a volume's middle slice.
func (d *Daemon) Preview(_ context.Context, ref api.VolumeRef) (*volume.Volume, error) {
	v, err := d.volume(ref)
	if err != nil {
		return nil, err
	}
	one, k := *v, v.Dims[2]/2
	one.Dims[2], one.Geometry.Origins, one.Geometry.Holes, one.Data = 1, v.Geometry.Origins[k:k+1], nil, v.Slice(k)
	return &one, nil
}

// ReadVoxels copies samples.
func (d *Daemon) ReadVoxels(ctx context.Context, ref api.VolumeRef, offset int64, dst []byte) error {
	if d.BeforeRead != nil {
		d.BeforeRead(ctx, ref, offset)
	}
	v, err := d.volume(ref)
	if err == nil {
		copy(dst, v.Data[offset:])
	}
	return err
}

// Analysis returns an analysis's tables.
func (d *Daemon) Analysis(_ context.Context, id string) (tables *analysis.Analysis, err error) {
	err = d.locked(func() error {
		tables = new(*d.analyses[id].tables)
		return nil
	})
	return tables, err
}

// ReadCodes copies an analysis's codes.
func (d *Daemon) ReadCodes(_ context.Context, id string, dst []byte) error {
	return d.locked(func() error {
		copy(dst, d.analyses[id].codes)
		return nil
	})
}

// ReadClasses gives each code a class of its own.
func (d *Daemon) ReadClasses(ctx context.Context, id string, dst []byte) error {
	return d.ReadCodes(ctx, id, dst)
}

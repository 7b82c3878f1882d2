package viewertest

import (
	"context"
	"slices"
	"time"

	"voxroom/internal/api"
)

// RecordExport is like the client's.
func (d *Daemon) RecordExport(_ context.Context, _ string, export api.Export) error {
	return d.locked(func() error {
		d.exports = append(d.exports, export)
		return nil
	})
}

// Exports returns what has been recorded.
func (d *Daemon) Exports() (exports []api.Export) {
	d.change(func() { exports = slices.Clone(d.exports) })
	return exports
}

// SendToPACS is like the client's. The parcel waits until [Daemon.Attempt].
func (d *Daemon) SendToPACS(_ context.Context, series string, structures []string) (api.Parcel, error) {
	p := api.Parcel{ID: api.NewID(), Series: series, Structures: map[string]int{}, Queued: time.Now()}
	for _, id := range structures {
		p.Structures[id] = 1
	}
	return p, d.locked(func() error {
		d.parcels = append(d.parcels, p)
		return nil
	})
}

// Attempt fails to deliver the last parcel for a reason, or with none delivers it.
func (d *Daemon) Attempt(failure string) {
	d.change(func() {
		p := &d.parcels[len(d.parcels)-1]
		if p.Attempts, p.Error = p.Attempts+1, failure; failure == "" {
			p.Sent = time.Now()
		}
	})
}

// Outbox is like the client's.
func (d *Daemon) Outbox(_ context.Context, series string) (box api.Outbox, err error) {
	err = d.locked(func() error {
		box = api.Outbox{Destination: "PACS", Parcels: slices.DeleteFunc(slices.Clone(d.parcels), func(p api.Parcel) bool { return p.Series != series })}
		return nil
	})
	return box, err
}

// Withdraw is like the client's.
func (d *Daemon) Withdraw(_ context.Context, parcel string) error {
	return d.locked(func() error {
		d.parcels = slices.DeleteFunc(d.parcels, func(p api.Parcel) bool { return p.ID == parcel })
		return nil
	})
}

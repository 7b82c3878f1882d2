package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"voxroom/internal/api"
)

// Worklist is the store's rows in memory, with the progress of analyses laid over them.
type Worklist struct {
	mutex     sync.Mutex
	rows      map[string]api.Series
	progress  map[string]float64
	followers map[*follower]bool
}

// follower holds only which rows it has missed, so a stalled one cannot hold up others or grow.
type follower struct {
	missed map[string]bool
	wake   chan struct{}
}

func newWorklist() *Worklist {
	return &Worklist{rows: map[string]api.Series{}, progress: map[string]float64{}, followers: map[*follower]bool{}}
}

// Row returns one row.
func (w *Worklist) Row(id string) (api.Series, bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.row(id)
}

func (w *Worklist) row(id string) (api.Series, bool) {
	row, ok := w.rows[id]
	if progress, running := w.progress[id]; running && row.State == api.Queued {
		row.State, row.Progress = api.Analysing, progress
	}
	return row, ok
}

// Rows returns every row, oldest first.
func (w *Worklist) Rows() []api.Series {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.since(slices.Collect(maps.Keys(w.rows))).Series
}

func (w *Worklist) since(ids []string) api.Event {
	event := api.Event{Series: make([]api.Series, 0, len(ids))}
	type place struct {
		arrived    time.Time
		source, id string
	}
	places := make([]place, 0, len(ids))
	for _, id := range ids {
		if row, ok := w.rows[id]; ok {
			places = append(places, place{row.Arrived, row.Source, id})
		} else {
			event.Removed = append(event.Removed, id)
		}
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(a.arrived.Compare(b.arrived), cmp.Compare(a.source, b.source), cmp.Compare(a.id, b.id))
	})
	for _, place := range places {
		row, _ := w.row(place.id)
		event.Series = append(event.Series, row)
	}
	return event
}

// Follow sends a snapshot and then the changes, until the context ends or send fails. Changes that
// come while send blocks are merged.
func (w *Worklist) Follow(ctx context.Context, send func(api.Event) error) error {
	f := &follower{missed: map[string]bool{}, wake: make(chan struct{}, 1)}
	w.mutex.Lock()
	w.followers[f] = true
	event := w.since(slices.Collect(maps.Keys(w.rows)))
	w.mutex.Unlock()
	defer func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		delete(w.followers, f)
	}()

	event.Snapshot = true
	for {
		if event.Snapshot || len(event.Series)+len(event.Removed) > 0 {
			if err := send(event); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-f.wake:
		}
		w.mutex.Lock()
		event = w.since(slices.Collect(maps.Keys(f.missed)))
		f.missed = map[string]bool{}
		w.mutex.Unlock()
	}
}

// SetProgress shows a queued series as being analysed, until EndProgress.
func (w *Worklist) SetProgress(id string, progress float64) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	// Steps under 1% are not worth waking a viewer for.
	if last, running := w.progress[id]; !running || progress < last || progress >= last+0.01 {
		w.progress[id] = progress
		w.announce(id)
	}
}

// EndProgress undoes SetProgress.
func (w *Worklist) EndProgress(id string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	delete(w.progress, id)
	if w.rows[id].State == api.Queued {
		w.announce(id)
	}
}

// apply takes in rows; the changed IDs that are not among them have been removed.
func (w *Worklist) apply(rows []api.Series, changed []string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, id := range changed {
		delete(w.rows, id)
		w.announce(id)
	}
	for _, row := range rows {
		w.rows[row.ID] = row
	}
}

func (w *Worklist) announce(id string) {
	for f := range w.followers {
		f.missed[id] = true
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
}

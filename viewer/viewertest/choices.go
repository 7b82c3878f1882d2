package viewertest

import (
	"context"
	"maps"
	"slices"

	"voxroom/internal/api"
)

// Import returns the rows whose IDs are the paths.
func (d *Daemon) Import(_ context.Context, paths []string, _ func(float64)) (rows []api.Series, err error) {
	err = d.locked(func() error {
		rows = slices.DeleteFunc(slices.Collect(maps.Values(d.rows)), func(row api.Series) bool { return !slices.Contains(paths, row.ID) })
		return nil
	})
	return rows, err
}

// Catalogue lists one type.
func (d *Daemon) Catalogue(context.Context) (api.Catalogue, error) {
	return api.Catalogue{Types: []string{"phantom"}}, nil
}

// SetType queues a series, for a test to [Daemon.Finish].
func (d *Daemon) SetType(_ context.Context, id, name string) (api.Series, error) {
	return d.queue(id, func(row *api.Series) { row.Type, row.TypeChosen = name, name != "" })
}

// SetModel is like SetType.
func (d *Daemon) SetModel(_ context.Context, id, name string) (api.Series, error) {
	return d.queue(id, func(row *api.Series) { row.Model, row.ModelChosen = name, name != "" })
}

// AnalyseVolume gives a volume the representative one's analysis, under another ID.
func (d *Daemon) AnalyseVolume(_ context.Context, id string, index int) error {
	_, err := d.queue(id, func(row *api.Series) {
		row.State, row.Analyses = api.Ready, map[int]string{index: row.Analysis + " again"}
		d.analyses[row.Analyses[index]] = d.analyses[row.Analysis]
	})
	return err
}

func (d *Daemon) queue(id string, change func(*api.Series)) (row api.Series, err error) {
	err = d.locked(func() error {
		if row = d.rows[id]; !d.stopped {
			row.State = api.Queued
			change(&row)
			d.rows[id] = row
			d.announce()
		}
		return nil
	})
	return row, err
}

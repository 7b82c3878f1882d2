package viewertest

import (
	"context"
	"net/http"
	"reflect"
	"slices"

	"voxroom/internal/api"
)

// Measurements lists those of a series that are not deleted.
func (d *Daemon) Measurements(_ context.Context, series string) (list []api.Measurement, err error) {
	err = d.locked(func() error {
		list = slices.DeleteFunc(slices.Clone(d.measurements), func(m api.Measurement) bool { return m.Deleted || m.Series != series })
		return nil
	})
	return list, err
}

// SaveMeasurement keeps both sides of a conflict.
func (d *Daemon) SaveMeasurement(_ context.Context, m api.Measurement) (api.Measurement, error) {
	err := d.editMeasurement(m.ID, func(old *api.Measurement) error {
		if m.Version++; reflect.DeepEqual(*old, m) {
			return nil
		}
		if m.Version == old.Version+1 {
			*old = m
		} else {
			m.ID, m.ConflictOf, m.Version = api.NewID(), m.ID, 1
			d.measurements = append(d.measurements, m)
		}
		return nil
	})
	return m, err
}

// DeleteMeasurement refuses any version but the latest.
func (d *Daemon) DeleteMeasurement(_ context.Context, id string, version int) (deleted api.Work, err error) {
	err = d.editMeasurement(id, func(old *api.Measurement) error {
		if old.Version != version {
			return &api.Error{Status: http.StatusConflict, Message: "someone has changed it"}
		}
		old.Version, old.Deleted = version+1, true
		deleted = old.Work
		return nil
	})
	return deleted, err
}

func (d *Daemon) editMeasurement(id string, edit func(*api.Measurement) error) error {
	return d.locked(func() error {
		if d.stopped {
			return nil
		}
		n := slices.IndexFunc(d.measurements, func(m api.Measurement) bool { return m.ID == id })
		if n < 0 {
			n, d.measurements = len(d.measurements), append(d.measurements, api.Measurement{})
		}
		err := edit(&d.measurements[n])
		row := d.rows[d.measurements[n].Series]
		row.Edits++
		d.rows[row.ID] = row
		d.announce()
		return err
	})
}

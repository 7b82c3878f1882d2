package viewertest

import (
	"context"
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
	return saveWork(d, &d.measurements, measurementWork, m)
}

// DeleteMeasurement refuses any version but the latest.
func (d *Daemon) DeleteMeasurement(_ context.Context, id string, version int) (api.Work, error) {
	return deleteWork(d, &d.measurements, measurementWork, id, version)
}

func measurementWork(m *api.Measurement) *api.Work { return &m.Work }

package viewertest

import (
	"context"
	"slices"

	"voxroom/internal/api"
)

// Structures lists those of a series that are not deleted.
func (d *Daemon) Structures(_ context.Context, series string) (list []api.Structure, err error) {
	err = d.locked(func() error {
		list = slices.DeleteFunc(slices.Clone(d.structures), func(s api.Structure) bool { return s.Deleted || s.Series != series })
		return nil
	})
	return list, err
}

// Structure returns one that has been saved.
func (d *Daemon) Structure(_ context.Context, id string) (s api.Structure, err error) {
	err = d.locked(func() error {
		s = d.structures[slices.IndexFunc(d.structures, func(s api.Structure) bool { return s.ID == id })]
		return nil
	})
	return s, err
}

// SaveStructure keeps both sides of a conflict.
func (d *Daemon) SaveStructure(_ context.Context, s api.Structure) (api.Structure, error) {
	if d.Refuse != nil {
		if err := d.Refuse(s); err != nil {
			return s, err
		}
	}
	return saveWork(d, &d.structures, structureWork, s)
}

// DeleteStructure refuses any version but the latest.
func (d *Daemon) DeleteStructure(_ context.Context, id string, version int) (api.Work, error) {
	return deleteWork(d, &d.structures, structureWork, id, version)
}

func structureWork(s *api.Structure) *api.Work { return &s.Work }

package viewertest

import (
	"net/http"
	"reflect"
	"slices"

	"voxroom/internal/api"
)

func saveWork[T any](d *Daemon, all *[]T, work func(*T) *api.Work, item T) (T, error) {
	w := work(&item)
	err := editWork(d, all, work, w.ID, func(old *T) error {
		if w.Version++; reflect.DeepEqual(*old, item) {
			return nil
		}
		if w.Version == work(old).Version+1 {
			*old = item
		} else {
			w.ID, w.ConflictOf, w.Version = api.NewID(), w.ID, 1
			*all = append(*all, item)
		}
		return nil
	})
	return item, err
}

func deleteWork[T any](d *Daemon, all *[]T, work func(*T) *api.Work, id string, version int) (deleted api.Work, err error) {
	err = editWork(d, all, work, id, func(item *T) error {
		old := work(item)
		if old.Version != version {
			return &api.Error{Status: http.StatusConflict, Message: "someone has changed it"}
		}
		old.Version, old.Deleted = version+1, true
		deleted = *old
		return nil
	})
	return deleted, err
}

func editWork[T any](d *Daemon, all *[]T, work func(*T) *api.Work, id string, edit func(*T) error) error {
	return d.locked(func() error {
		if d.stopped {
			return nil
		}
		n := slices.IndexFunc(*all, func(item T) bool { return work(&item).ID == id })
		if n < 0 {
			n, *all = len(*all), append(*all, *new(T))
		}
		err := edit(&(*all)[n])
		row := d.rows[work(&(*all)[n]).Series]
		row.Edits++
		d.rows[row.ID] = row
		d.announce()
		return err
	})
}

package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"

	"voxroom/internal/api"
)

// transaction remembers its first error and does nothing after it, so that a change reads as a
// list of statements.
type transaction struct {
	tx        *sql.Tx
	now       int64
	err       error
	changed   map[string]bool // the series whose worklist rows need loading again
	discarded []string        // the bundles to remove once it is committed
	published []string        // and those to remove if it is not
}

// update runs a change, and tells the worklist once it is on disk.
func (s *Store) update(change func(*transaction)) error {
	s.writing.Lock()
	tx, err := s.db.Begin()
	if err != nil {
		s.writing.Unlock()
		return err
	}
	t := &transaction{tx: tx, now: s.now().UnixMilli(), changed: map[string]bool{}}
	change(t)
	var rows []api.Series
	changed := slices.Collect(maps.Keys(t.changed))
	if t.err == nil && len(changed) > 0 {
		rows, t.err = loadRows(tx, `WHERE s.id IN (SELECT value FROM json_each(?))`, t.json(changed))
	}
	if t.err != nil {
		_ = tx.Rollback() // it fails if SQLite has already rolled back
	} else if t.err = tx.Commit(); t.err == nil {
		s.Worklist.apply(rows, changed)
	} else if !IsFull(t.err) {
		t.published = nil // the commit may yet have reached the disk; the next Open will know
	}
	s.writing.Unlock()
	if t.err != nil {
		for _, bundle := range t.published {
			_ = os.RemoveAll(s.bundleDir(bundle)) // or else the next Open does
		}
		return t.err
	}
	for _, bundle := range t.discarded {
		t.fail(os.RemoveAll(s.bundleDir(bundle)))
	}
	close(*s.changed.Swap(new(make(chan struct{}))))
	return t.err
}

func (t *transaction) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *transaction) exec(query string, args ...any) {
	if t.err == nil {
		_, t.err = t.tx.Exec(query, args...)
	}
}

// scan reads the one row of a query into the pointers in into, and reports whether there is one.
func (t *transaction) scan(into []any, query string, args ...any) bool {
	if t.err != nil {
		return false
	}
	err := t.tx.QueryRow(query, args...).Scan(into...)
	if !errors.Is(err, sql.ErrNoRows) {
		t.fail(err)
	}
	return err == nil
}

// scalar returns a query's one value, or zero if it gives no row.
func scalar[T any](t *transaction, query string, args ...any) (value T) {
	t.scan([]any{&value}, query, args...)
	return value
}

// column returns a query's one column.
func column[T any](t *transaction, query string, args ...any) (values []T) {
	if t.err == nil {
		values, t.err = collect(t.tx, func(v *T) []any { return []any{v} }, query, args...)
	}
	return values
}

func (t *transaction) json(value any) string {
	text, err := json.Marshal(value)
	t.fail(err)
	return string(text)
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// each scans every row of a query into the pointers in into, and calls visit.
func each(q querier, into []any, visit func(), query string, args ...any) error {
	rows, err := q.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// collect returns a value for each row of a query; fields gives the pointers that take its columns.
func collect[T any](q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var value, zero T
	values := []T{}
	err := each(q, fields(&value), func() { values, value = append(values, value), zero }, query, args...)
	return values, err
}

// fromJSON scans a column of JSON into what target points to.
type fromJSON struct{ target any }

func (j fromJSON) Scan(value any) error {
	if text, ok := value.(string); ok {
		return json.Unmarshal([]byte(text), j.target)
	}
	return nil
}

func notFound(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

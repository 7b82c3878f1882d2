package schedule

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"voxroom/config"
	"voxroom/daemon/store"
	"voxroom/ingest"
	"voxroom/internal/api"
)

const (
	// importSlots is how many uploads have their files read at once.
	importSlots = 2
	// troubleTime is how long an import waits out a fault of the machine.
	troubleTime = 10 * time.Second
)

// Import takes a tar archive of files as if they had been dropped, and returns the rows of their
// series once those are built or set aside. If the context ends first, what is not built is forgotten.
func (s *Scheduler) Import(ctx context.Context, by store.Actor, archive io.Reader) (rows []api.Series, err error) {
	// The volumes need about as much room again as all the files.
	upload, err := s.store.Unpack(ctx, archive, func(file, all int64) error { return s.makeRoom(file + all) })
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, upload.Close()) }()
	// Only at the body's end does the server begin to notice a client that leaves.
	if _, err := io.Copy(io.Discard, archive); err != nil {
		return nil, err
	}
	readings, err := s.readUpload(ctx, upload)
	if err != nil {
		return nil, err
	}
	if err := upload.Record(by, readings); err != nil {
		return nil, err
	}
	check := time.NewTicker(troubleTime)
	defer check.Stop()
	for {
		changed := s.store.Changed()
		if rows, err = upload.Series(); err != nil || !slices.ContainsFunc(rows, func(row api.Series) bool { return row.State == api.Receiving }) {
			return rows, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-changed:
		case <-check.C:
			if problem, found := s.board.About(string(store.Assemble)); found {
				return nil, &api.Error{Status: http.StatusServiceUnavailable, Message: problem.Text}
			}
		}
	}
}

func (s *Scheduler) readUpload(ctx context.Context, upload *store.Upload) ([]store.Reading, error) {
	if err := s.importing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.importing.Release(1)
	var entries []ingest.Entry
	for files := range slices.Chunk(upload.Files, batchSize) {
		var paths []string
		for _, file := range files {
			paths = append(paths, file.Path)
		}
		found, err := s.indexPaths(ctx, config.Drop{}, paths, 0)
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
	}
	ingest.Adopt(entries)
	return readingsOf(upload.Files, entries), nil
}

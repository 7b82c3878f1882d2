// Package labels turns label files (NIfTI, HDF5, DICOM SEG) into structures of a scan. It parses
// them in a confined worker.
package labels

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"voxroom/config"
	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/internal/api"
	"voxroom/internal/job/child"
	"voxroom/internal/volume"
)

// Kind names this package's worker.
const Kind = "labels"

// MaxLabels bounds the structures of one file. It is below the 256 values of an 8-bit picture.
const MaxLabels = 200

// Nameless begins the names of structures whose file gives them none.
const Nameless = "unnamed"

// Request names a label file and the scan that it is meant for.
type Request struct {
	File     input.Path
	HDF5     config.HDF5Hints
	Scan     volume.Header
	Identity volume.Identity
	// Trust takes the user's word that labels belong to the scan where the file cannot show it.
	// It never overrides a file that names another patient or frame of reference.
	Trust      bool
	FileNames  bool       // takes the user's word that the file's name names no patient
	MayBeEmpty bool       // takes a file that marks nothing
	Earlier    int        // counts the scan's structures, whose colours are taken
	Scratch    input.Path // set by Read
}

// Read returns a file's labels as new structures, less their series, revision and volume.
func Read(ctx context.Context, r Request) (found api.Labels, err error) {
	path, err := filepath.Abs(string(r.File))
	if err != nil {
		return found, err
	}
	if info, err := os.Stat(path); err != nil {
		return found, errors.Unwrap(err)
	} else if !info.Mode().IsRegular() {
		return found, errors.New("not a file")
	}
	scratch, err := os.MkdirTemp("", "voxroom-labels-")
	if err != nil {
		return found, err
	}
	defer os.RemoveAll(scratch)
	r.File, r.Scratch = input.Path(path), input.Path(scratch)
	access := &child.Access{Read: []string{path}, Write: []string{scratch}}
	for _, half := range ingest.Companions(input.File{Path: r.File}) {
		access.Read = append(access.Read, string(half.Path))
	}
	worker, err := child.Start[Request, bool, api.Labels](child.Command{Kind: Kind, Confine: access, Memory: input.MaxVolumeBytes * 3 / 2, Silence: 2 * time.Minute})
	if err != nil {
		return found, err
	}
	defer worker.Close()
	return worker.Do(ctx, r, nil)
}

// Serve is the worker's side.
func Serve(ctx context.Context) error {
	return child.Serve(ctx, func(_ context.Context, r Request, alive func(bool)) (api.Labels, error) {
		j := &job{Request: r, alive: func() { alive(true) }, opener: &input.Opener{Scratch: string(r.Scratch), Allocate: volume.Allocate}}
		defer j.opener.Close()
		err := j.run()
		return j.found, err
	})
}

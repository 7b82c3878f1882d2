// Package read runs package ingest in worker processes, so that a file that crashes or hangs a
// parser or a codec costs that file only.
package read

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/internal/job/child"
	"voxroom/internal/volume"
)

// The limits on a worker.
const (
	defaultSilence = 30 * time.Second
	// defaultMemory is 1.5 times the largest volume.
	defaultMemory = input.MaxVolumeBytes * 3 / 2
)

// NIfTISuffix follows the base of a volume written by a Reader with NIfTI set.
const NIfTISuffix = ".nii"

// Reader indexes files and assembles series. Its zero value is ready, and safe for concurrent use.
type Reader struct {
	Options    ingest.Options
	Executable string        // of the worker; "" means this program
	Scratch    string        // where temporary folders go; "" means the system's place
	Memory     int64         // a worker's limit in bytes; 0 means 12 GiB
	Silence    time.Duration // after which a worker counts as hung; 0 means 30 s
	// NIfTI makes Assemble write each 3D volume as a .nii file, in place of volume files.
	NIfTI bool
}

// Stored is a volume on disk.
type Stored struct {
	Base   string // for volume.Open
	Header volume.Header
}

// Assembled is a series on disk. If it has no volumes, Problems says why.
type Assembled struct {
	Volumes []Stored
	// Representative is the volume to analyse: the first of the largest. It is Flat only if all are.
	Representative int
	// Report holds the series' warnings and the files left out, including entries that came with a status.
	ingest.Report
	// Died is set if there are no volumes because the worker died, which may not happen again.
	Died bool
}

// AllWarnings returns the series' warnings, then its volumes', each once.
func (a *Assembled) AllWarnings() []string {
	warnings := slices.Clone(a.Warnings)
	for _, v := range a.Volumes {
		for _, warning := range v.Header.Warnings {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}

// Index returns the entries of the files, at least one for each, from a fresh worker confined to
// them. Each entry's Path is as given. An error says nothing about any file.
func (r Reader) Index(ctx context.Context, paths []string) ([]ingest.Entry, error) {
	scratch, err := os.MkdirTemp(r.Scratch, "voxroom-index-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	w := r.newWorker(paths, scratch)
	defer w.close()
	return w.index(ctx, paths, scratch)
}

// Assemble writes the volumes of entries that share a key into dir, which must be empty, from a
// fresh worker confined to their files. Bad files are no error: they are in Problems.
func (r Reader) Assemble(ctx context.Context, entries []ingest.Entry, dir string) (Assembled, error) {
	var paths []string
	for _, entry := range entries {
		paths = append(paths, string(entry.Path))
	}
	w := r.newWorker(slices.Compact(paths), dir)
	defer w.close()
	return w.assemble(ctx, entries, dir)
}

// worker is a process that is started again whenever a file has killed it.
type worker struct {
	Reader
	command child.Command
	// here, unless nil, gets each job first.
	here    *server
	process *child.Worker[request, progress, result]
}

func (r Reader) newWorker(readable []string, writable string) *worker {
	access := &child.Access{Read: slices.Clone(readable), Write: []string{writable}}
	for _, path := range readable {
		for _, companion := range ingest.Companions(input.File{Path: input.Path(path)}) {
			access.Read = append(access.Read, string(companion.Path))
		}
	}
	return &worker{Reader: r, command: child.Command{
		Executable: r.Executable, Kind: Kind, Confine: access,
		Memory: cmp.Or(r.Memory, defaultMemory), Silence: cmp.Or(r.Silence, defaultSilence),
	}}
}

func (w *worker) do(ctx context.Context, r request, report func(progress)) (done result, err error) {
	r.Options = w.Options
	if w.here != nil {
		done, finished, err := w.here.tryHere(ctx, r)
		if finished {
			return done, err
		}
		if w.close(); ctx.Err() != nil {
			return result{}, ctx.Err()
		}
		if err := empty(string(r.Dir)); err != nil {
			return result{}, err
		}
	}
	if w.process == nil {
		if w.process, err = child.Start[request, progress, result](w.command); err != nil {
			return done, err
		}
	}
	if done, err = w.process.Do(ctx, r, report); err != nil {
		w.close()
	}
	return done, err
}

func (w *worker) close() {
	if w.here != nil {
		w.here.opener.Close()
		w.here = nil
	}
	if w.process != nil {
		w.process.Close()
		w.process = nil
	}
}

// filesFault reports whether a worker's death can be a file's doing.
func filesFault(err error) bool { return child.Died(err) && !errors.Is(err, child.ErrKilled) }

// blame returns the entry of a file that killed a worker. It leaves out the worker's last words,
// which may quote the file.
func blame(file input.File, death error) ingest.Entry {
	switch {
	case errors.Is(death, child.ErrMemory):
		return ingest.Unread(file, input.Refuse("reading it needs more memory than the limit"))
	case errors.Is(death, child.ErrHung):
		return ingest.Unread(file, errors.New("the file is corrupt: it hung the reader"))
	}
	return ingest.Unread(file, errors.New("the file is corrupt: it crashed the reader"))
}

func (w *worker) index(ctx context.Context, paths []string, scratch string) ([]ingest.Entry, error) {
	job := request{Dir: input.Path(scratch)}
	for _, path := range paths {
		job.Files = append(job.Files, input.File{Path: input.Path(path)})
	}
	done, err := w.do(ctx, job, nil)
	if filesFault(err) {
		var culprits []ingest.Entry
		done.Entries, culprits, err = w.oneByOne(ctx, job)
		done.Entries = append(done.Entries, culprits...)
	}
	ingest.Adopt(done.Entries)
	return done.Entries, err
}

// oneByOne indexes files in turn, going on in a new worker after each that kills one.
func (w *worker) oneByOne(ctx context.Context, job request) (entries, culprits []ingest.Entry, err error) {
	// A worker that dies with no file at all must not get every file blamed.
	if _, err := w.do(ctx, request{Dir: job.Dir}, nil); err != nil {
		return nil, nil, err
	}
	job.OneByOne = true
	for queue := job.Files; len(queue) > 0; {
		job.Files = queue
		_, err := w.do(ctx, job, func(p progress) {
			if p.File != nil && len(queue) > 0 {
				entries, queue = append(entries, p.File.Entries...), append(queue[1:], p.File.Members...)
			}
		})
		if filesFault(err) && len(queue) > 0 {
			culprits, queue = append(culprits, blame(queue[0], err)), queue[1:]
		} else if err != nil {
			return nil, nil, err
		}
	}
	return entries, culprits, nil
}

func (w *worker) assemble(ctx context.Context, entries []ingest.Entry, dir string) (Assembled, error) {
	if len(entries) == 0 {
		return Assembled{}, nil
	}
	job := request{Dir: input.Path(dir), Entries: entries, NIfTI: w.NIfTI}
	done, err := w.do(ctx, job, nil)
	if filesFault(err) && len(entries) > 1 && entries[0].Format == ingest.DICOM {
		if job.Entries, err = w.withoutCulprits(ctx, entries, dir); err != nil {
			return Assembled{}, err
		}
		done, err = w.do(ctx, job, nil)
	}
	if filesFault(err) {
		done = result{Report: ingest.Report{Void: true, Incomplete: true, Problems: []ingest.Problem{blame(entries[0].File, err).Problem}}}
	} else if err != nil {
		return Assembled{}, err
	}
	if done.Report.Void {
		return Assembled{Report: done.Report, Died: err != nil}, empty(dir)
	}
	a := Assembled{Volumes: done.Volumes, Report: done.Report}
	for i := range a.Volumes {
		v, best := &a.Volumes[i], &a.Volumes[a.Representative].Header
		v.Base = filepath.Join(dir, filepath.Base(v.Base))
		if best.Flat && !v.Header.Flat || best.Flat == v.Header.Flat && v.Header.Voxels() > best.Voxels() {
			a.Representative = i
		}
	}
	return a, nil
}

// withoutCulprits returns the entries with those that kill a worker marked as such.
func (w *worker) withoutCulprits(ctx context.Context, entries []ingest.Entry, dir string) ([]ingest.Entry, error) {
	job := request{Dir: input.Path(dir), Decode: true}
	place := map[input.File]int{}
	for i, entry := range entries {
		if entry.Status == "" {
			job.Files, place[entry.File] = append(job.Files, entry.File), i
		}
	}
	_, culprits, err := w.oneByOne(ctx, job)
	entries = slices.Clone(entries)
	for _, culprit := range culprits {
		entries[place[culprit.File]].Problem = culprit.Problem
	}
	return entries, errors.Join(err, empty(dir))
}

// empty removes what an abandoned attempt left in its folder.
func empty(dir string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		err = errors.Join(err, os.Remove(filepath.Join(dir, file.Name())))
	}
	return err
}

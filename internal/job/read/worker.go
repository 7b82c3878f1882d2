package read

import (
	"context"
	"runtime/debug"
	"time"

	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/internal/job/child"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

// Kind names this package's worker.
const Kind = "read"

// request is one job: files to index, or else entries to assemble.
type request struct {
	Options ingest.Options
	Dir     input.Path // for the volumes, and for unpacking

	Files []input.File `json:",omitempty"`
	// OneByOne reports each file's entries as progress, so that a crash can be traced to its file.
	OneByOne bool
	// Decode makes indexing read each file's pixels too.
	Decode bool

	Entries []ingest.Entry `json:",omitempty"`
	NIfTI   bool
}

// indexed is what one file gave.
type indexed struct {
	Entries []ingest.Entry `json:",omitempty"`
	Members []input.File   `json:",omitempty"`
}

// progress is a sign of life, or the next file's outcome.
type progress struct {
	File *indexed `json:",omitempty"`
}

type result struct {
	Entries []ingest.Entry `json:",omitempty"`
	Volumes []Stored       `json:",omitempty"`
	Report  ingest.Report
}

// Serve is the worker's side.
func Serve(ctx context.Context) error {
	debug.SetGCPercent(300) // volumes lie outside the heap, which is small and mostly garbage
	return child.Serve(ctx, new(server).work)
}

// server is a worker's state. All its requests have the same options and folder.
type server struct {
	opener  input.Opener
	session *ingest.Session
	out     output
}

func (s *server) work(_ context.Context, r request, report func(progress)) (result, error) {
	if s.session == nil {
		s.out.dir = string(r.Dir)
		s.opener.Scratch, s.opener.Allocate = s.out.dir, s.out.allocate
		s.session = ingest.NewSession(r.Options, &s.opener)
	}
	session, out := s.session, &s.out
	out.nifti, out.volumes = r.NIfTI, nil
	defer out.discard()
	defer heartbeat(&s.opener, report)()

	switch {
	case r.Entries != nil:
		found, err := session.Assemble(r.Entries, out.write)
		return result{Volumes: out.volumes, Report: found}, err
	case r.OneByOne:
		for _, file := range r.Files {
			entries, members := session.Index(file)
			if r.Decode {
				_, _ = session.Assemble(entries, func(*volume.Volume) error { return nil }) // only a crash matters
			}
			report(progress{File: &indexed{entries, members}})
		}
		return result{}, nil
	default:
		return result{Entries: indexAll(session, r.Files)}, nil
	}
}

// tryHere does a job in this process, which spares starting another. It gives up where a file needs
// a C library or panics a parser: Go code alone cannot take the process down.
func (s *server) tryHere(ctx context.Context, r request) (done result, finished bool, err error) {
	s.opener.GoOnly = true
	defer context.AfterFunc(ctx, s.opener.Halt)()
	defer func() { finished = recover() == nil && !s.opener.Halted() && ctx.Err() == nil }()
	done, err = s.work(ctx, r, func(progress) {})
	return done, true, err
}

// heartbeat reports, until stopped, each second in which work moved on.
func heartbeat(opener *input.Opener, report func(progress)) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for seen := int64(0); ; {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				if steps := opener.Steps(); steps != seen {
					seen = steps
					report(progress{})
				}
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

func indexAll(session *ingest.Session, files []input.File) (entries []ingest.Entry) {
	for len(files) > 0 {
		found := make([]indexed, len(files))
		parallel.Each(len(files), func(i int) { found[i].Entries, found[i].Members = session.Index(files[i]) })
		files = nil
		for _, f := range found {
			entries, files = append(entries, f.Entries...), append(files, f.Members...)
		}
	}
	return entries
}

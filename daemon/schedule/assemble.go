package schedule

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"voxroom/config"
	"voxroom/daemon/store"
	"voxroom/daemon/watch"
	"voxroom/ingest"
	"voxroom/internal/api"
	"voxroom/internal/job/child"
)

// namedFiles is how many files a reason names.
const namedFiles = 3

// assemble builds a series whose quiet period is over.
func (s *Scheduler) assemble(ctx context.Context, job *store.Job) error {
	entries, files, err := s.store.Sources(job.Series)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return s.store.Abandon(job)
	}
	if !slices.ContainsFunc(entries, func(e ingest.Entry) bool { return e.Status == "" }) {
		var problems []ingest.Problem
		for _, entry := range entries {
			problems = append(problems, entry.Problem)
		}
		return s.setAside(job, problems, len(entries))
	}
	if s.filesToCome(job, files) || !s.unchanged(files) {
		return errLater
	}
	// The last of them may have been recorded since the entries were read.
	if outdated, err := s.store.Outdated(job); err != nil || outdated {
		return cmp.Or(err, errLater)
	}

	var size int64
	for _, file := range files {
		size += file.Size
	}
	const compression = 3 // as is usual for scans
	release, err := s.admit(ctx, size, compression*size)
	if err != nil {
		return err
	}
	defer release()
	draft, err := s.store.NewDraft()
	if err != nil {
		return err
	}
	defer draft.Discard()
	var drop config.Drop
	if in := s.intakes[files[0].Drop]; in != nil {
		drop = in.drop
	}
	built, err := s.reader(drop).Assemble(ctx, entries, draft.Dir)
	switch {
	case !s.unchanged(files):
		return errLater
	case err != nil:
		return failure{err}
	case built.Died && job.Attempts+1 < maxAttempts:
		return failure{child.ErrCrashed}
	case len(built.Volumes) == 0:
		return s.setAside(job, built.Problems, len(entries))
	}

	assembly := store.Assembly{
		Representative: built.Representative, Warnings: built.AllWarnings(), Source: sourceOf(entries, files[0].Drop),
		Identity: entries[slices.IndexFunc(entries, func(e ingest.Entry) bool { return e.Status == "" })].Identity,
		Whole:    len(built.Problems)+len(built.Warnings) == 0,
	}
	if built.Incomplete {
		_, assembly.Lacking = explain(built.Problems, len(entries))
	} else if len(built.Problems) > 0 {
		_, skipped := explain(built.Problems, len(entries))
		assembly.Warnings = append(assembly.Warnings, "not shown: "+skipped)
	}
	for _, stored := range built.Volumes {
		assembly.Bases = append(assembly.Bases, stored.Base)
	}
	if err := s.store.PublishAssembly(job, draft, assembly); err != nil {
		return err
	}
	slog.Info("assembled", "series", job.Series, "files", len(files), "volumes", len(built.Volumes))
	nudge(s.tidy)
	return nil
}

// filesToCome reports whether files that came beside a series' own during its quiet period are
// still unread. Some may be its own.
func (s *Scheduler) filesToCome(job *store.Job, files []watch.File) bool {
	last := ""
	for _, file := range files {
		if folder, in := filepath.Dir(file.Path), s.intakes[file.Drop]; folder != last && in != nil {
			if last = folder; in.backlog.holds(folder, job.Settled) {
				return true
			}
		}
	}
	return false
}

// unchanged reports whether all files are as the ledger has them, and has any other looked at again.
func (s *Scheduler) unchanged(files []watch.File) bool {
	for _, file := range files {
		if !file.Unchanged() {
			if in := s.intakes[file.Drop]; in != nil {
				in.watcher.Doubt(file.Path)
			}
			return false
		}
	}
	return true
}

func (s *Scheduler) setAside(job *store.Job, problems []ingest.Problem, files int) error {
	state, reason := explain(problems, files)
	if state == api.Failed {
		slog.Warn("unreadable; 'voxroom list' has the reason", "series", job.Series)
	}
	return s.store.GiveUp(job, state, reason)
}

// explain sums up why some of a series' files gave nothing. Damage hides what was only skipped.
func explain(problems []ingest.Problem, files int) (api.State, string) {
	state := api.Skipped
	if bad := slices.DeleteFunc(slices.Clone(problems), func(p ingest.Problem) bool { return p.Status == ingest.Skipped }); len(bad) > 0 {
		state, problems = api.Failed, bad
	}
	var reasons []string
	names := map[string][]string{}
	for _, p := range problems {
		if names[p.Reason] == nil {
			reasons = append(reasons, p.Reason)
		}
		names[p.Reason] = append(names[p.Reason], strings.ToValidUTF8(p.Name(), "\uFFFD"))
	}
	if len(reasons) == 0 {
		return state, "it holds no images"
	}
	for i, reason := range reasons {
		if all := slices.Compact(slices.Sorted(slices.Values(names[reason]))); len(all) > namedFiles {
			reasons[i] += fmt.Sprintf(" (%s and %d more)", strings.Join(all[:namedFiles], ", "), len(all)-namedFiles)
		} else if files > 1 {
			reasons[i] += fmt.Sprintf(" (%s)", strings.Join(all, ", "))
		}
	}
	return state, strings.Join(reasons[:min(len(reasons), namedFiles)], "; ")
}

// sourceOf names a series' file and data set or, if it is DICOM and has several, the folder of the first.
func sourceOf(entries []ingest.Entry, drop string) string {
	switch first := entries[0]; {
	case first.Dataset != "":
		return store.Relative(drop, first.String()) + ":" + strings.ToValidUTF8(string(first.Dataset), "\uFFFD")
	case first.Format == ingest.DICOM && len(entries) > 1 && first.Folder() != drop:
		return store.Relative(drop, first.Folder())
	default:
		return store.Relative(drop, first.String())
	}
}

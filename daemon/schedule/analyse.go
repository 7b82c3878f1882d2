package schedule

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"voxroom/daemon/library"
	"voxroom/daemon/store"
	"voxroom/internal/api"
	"voxroom/internal/job/analyse"
	"voxroom/internal/job/analyser"
	"voxroom/internal/job/child"
)

// analysisSilence is generous, as the worker yields the CPU to everything else.
const analysisSilence = 10 * time.Minute

// runAnalyses analyses one series at a time.
func (s *Scheduler) runAnalyses(ctx context.Context) {
	defer s.analyser.Close()
	arrays, incomplete := s.store.Folders()
	s.analyser.Limits.Confine = &child.Access{Read: []string{arrays, s.store.ModelsFolder()}, Write: []string{incomplete}}
	_ = s.analyser.Probe(ctx) // Using keeps the error
	s.showGPU()
	s.dispatch(ctx, store.Analyse, 1, func(ctx context.Context, job *store.Job) error {
		err := s.analyse(ctx, job)
		if library.Gone(err) {
			return errLater // the store has taken the job off the queue, or the next plan does without what is gone
		} else if errors.As(err, new(library.Unreadable)) {
			return failure{err}
		}
		return err
	})
}

func (s *Scheduler) analyse(ctx context.Context, job *store.Job) error {
	s.library.Refresh(ctx, s.settings.ModelsDir())
	plan, err := s.library.Plan(job.Series)
	switch {
	case err != nil:
		return err
	case plan.Series.Volume.Revision != job.Volume.Revision:
		return errLater
	case plan.Series.Volume != job.Volume:
		return s.analyseOther(ctx, job, plan)
	case plan.Fresh():
		return s.store.PublishAnalysis(job, nil, plan.Analysed)
	}
	return s.carryOut(ctx, job, plan)
}

// analyseOther gives another volume of a series the codebook of the representative one, which must
// thus have been analysed by the model as it is now.
func (s *Scheduler) analyseOther(ctx context.Context, job *store.Job, plan *library.Plan) error {
	if !plan.Fresh() {
		if row, _ := s.store.Worklist.Row(job.Series); !plan.Series.Queued && strings.HasPrefix(row.Reason, store.AnalysisFailed) {
			return s.store.GiveUp(job, api.Failed, row.Reason)
		}
		return cmp.Or(s.store.AnalyseFirst(job), errLater)
	}
	plan.Channels[slices.Index(plan.Channels, plan.Series.Volume)] = job.Volume
	plan.Codebook, plan.Twin, plan.Review = plan.Series.Analysis, "", nil
	return s.carryOut(ctx, job, plan)
}

func (s *Scheduler) carryOut(ctx context.Context, job *store.Job, plan *library.Plan) error {
	request, size, err := s.requestFor(job.Volume, plan)
	if err != nil {
		return err
	}
	// The codes take a byte a voxel at most; resampling holds the volumes as floats.
	release, err := s.admit(ctx, size/2, 4*size)
	if err != nil {
		return err
	}
	defer release()
	draft, err := s.store.NewDraft()
	if err != nil {
		return err
	}
	defer draft.Discard()
	request.Out = draft.Dir

	show := func(progress float64) { s.store.Worklist.SetProgress(job.Series, progress) }
	show(0)
	defer s.store.Worklist.EndProgress(job.Series)
	defer s.showGPU()
	start := time.Now()
	result, err := s.analyser.Run(ctx, request, show)
	if err != nil {
		return failure{err}
	}
	plan.Backend = result.Backend
	if err = s.store.PublishAnalysis(job, draft, plan.Analysed); err == nil {
		slog.Info("analysed", "series", job.Series, "backend", result.Backend, "took", time.Since(start).Round(time.Millisecond))
	}
	return err
}

// requestFor checks the arrays that a plan takes, and returns their places and the volumes' size.
func (s *Scheduler) requestFor(own api.VolumeRef, plan *library.Plan) (request analyse.Request, size int64, err error) {
	request = analyse.Request{Model: plan.Model, ModelsDir: plan.ModelsDir, Threads: s.settings.Threads}
	for _, ref := range plan.Channels {
		base, bytes, err := s.store.CheckedVolume(ref)
		if err != nil {
			return request, 0, err
		}
		if request.Channels, size = append(request.Channels, base), size+bytes; ref == own {
			request.Volume = base
		}
	}
	if plan.Codebook != "" {
		request.Like, err = s.store.CheckedAnalysis(plan.Codebook)
	} else if plan.Twin != "" {
		request.Twin, err = s.store.CheckedAnalysis(plan.Twin)
	}
	return request, size, err
}

// showGPU makes a problem of falling back to the CPU, on a machine that has a card to use.
func (s *Scheduler) showGPU() {
	_, why := s.analyser.Using()
	if _, err := os.Stat("/dev/nvidiactl"); err != nil || errors.Is(why, analyser.ErrNotInstalled) {
		why = nil
	}
	s.board.Track("", api.Problem{
		Code: "gpu", Text: "the CPU is doing the GPU's work", Remedy: "check the driver with nvidia-smi; the GPU is tried again every 10 minutes, and on reload",
	}, why)
}

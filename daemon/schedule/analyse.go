package schedule

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"voxroom/config"
	"voxroom/daemon/store"
	"voxroom/internal/api"
	"voxroom/internal/job/analyse"
	"voxroom/internal/job/analyser"
	"voxroom/internal/job/child"
	"voxroom/internal/volume"
)

// analysisSilence is generous, as the worker yields the CPU to everything else.
const analysisSilence = 10 * time.Minute

// analysisStage analyses one series at a time.
type analysisStage struct {
	*Scheduler
	hashes map[string]string // of the models in use, by name
	loaded map[*config.Model]string
}

func (s *Scheduler) runAnalyses(ctx context.Context) {
	defer s.analyser.Close()
	stage := &analysisStage{Scheduler: s}
	if !stage.awaitModels(ctx) {
		return
	}
	_ = s.analyser.Probe(ctx) // Using keeps the error
	s.showGPU()
	s.dispatch(ctx, store.Analyse, 1, stage.analyse)
}

func (a *analysisStage) analyse(ctx context.Context, job *store.Job) error {
	if !a.awaitModels(ctx) {
		return ctx.Err()
	}
	base, size, err := a.checkedVolume(job.Volume)
	if errors.Is(err, store.ErrDamaged) || errors.Is(err, store.ErrNotFound) {
		return errLater // the store has taken the job off the queue
	} else if err != nil {
		return err
	}
	// The codes take a byte a voxel at most; resampling holds the volume as floats.
	release, err := a.admit(ctx, size/2, 4*size)
	if err != nil {
		return err
	}
	defer release()
	draft, err := a.store.NewDraft()
	if err != nil {
		return err
	}
	defer draft.Discard()

	show := func(progress float64) { a.store.Worklist.SetProgress(job.Series, progress) }
	show(0)
	defer a.store.Worklist.EndProgress(job.Series)
	defer a.showGPU()
	start := time.Now()
	result, err := a.analyser.Run(ctx, analyse.Request{Volume: base, Out: draft.Dir, ModelsDir: a.settings.Models, Threads: a.settings.Threads}, show)
	if err != nil {
		return failure{err}
	}
	err = a.store.PublishAnalysis(job, draft, store.Analysed{
		Type: result.Type, Confidence: result.Confidence, Model: result.Model, ModelHash: a.hashes[result.Model], Backend: result.Backend,
	})
	if err == nil {
		slog.Info("analysed", "series", job.Series, "backend", result.Backend, "took", time.Since(start).Round(time.Millisecond))
	}
	return err
}

// checkedVolume returns the base of a volume's files, once they have matched their checksums.
func (s *Scheduler) checkedVolume(ref api.VolumeRef) (base string, size int64, err error) {
	for _, suffix := range []string{volume.HeaderSuffix, volume.SamplesSuffix} {
		array, err := s.store.OpenVolume(ref, suffix)
		if err != nil {
			return "", 0, err
		}
		if err := errors.Join(array.Check(), array.Close()); err != nil {
			return "", 0, err
		}
		base, size = strings.TrimSuffix(array.Path(), suffix), array.Size()
	}
	return base, size, nil
}

// awaitModels waits for a broken model file to be mended, as another model would give another
// result. It returns false if the context ends first.
func (a *analysisStage) awaitModels(ctx context.Context) bool {
	for ctx.Err() == nil && !a.loadModels() {
		sleep(ctx, troubleRest)
	}
	return ctx.Err() == nil
}

// loadModels checks the model files, notes a change in the audit trail, and confines the worker
// to them and the store's arrays.
func (a *analysisStage) loadModels() (ok bool) {
	arrays, incomplete := a.store.Folders()
	access := &child.Access{Read: []string{arrays, a.settings.Models}, Write: []string{incomplete}}
	hashes, loaded, digest := map[string]string{}, map[*config.Model]string{}, sha256.New()
	models, err := config.LoadModels(a.settings.Models)
	if err == nil {
		for _, name := range models.Names() {
			model, _ := models.Named(name)
			// The built-in models are the same values each time, and are hashed only once.
			if loaded[model] = a.loaded[model]; loaded[model] == "" && err == nil {
				loaded[model], err = model.Hash()
			}
			hashes[name] = loaded[model]
			fmt.Fprintln(digest, name, hashes[name])
			if network := model.NetworkPath(); network != "" {
				access.Read = append(access.Read, filepath.Dir(network), network)
			}
		}
	}
	a.board.Track("", api.Problem{
		Code: "models", Text: "scans can be viewed but are not analysed, as a model is faulty", Remedy: "mend or remove the file; analysis then resumes by itself",
	}, err)
	if err != nil {
		return false
	}
	a.loaded = loaded
	if !maps.Equal(hashes, a.hashes) {
		a.analyser.Close()
		a.analyser.Limits.Confine = access
		if err := a.store.RecordModels(fmt.Sprintf("%x", digest.Sum(nil)[:8])); err != nil {
			a.report(string(store.Analyse), err)
			return false
		}
		a.hashes = hashes
	}
	return true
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

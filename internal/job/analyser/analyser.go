// Package analyser is the parent's side of the analysis worker. It keeps one long-lived worker,
// on the GPU where it can.
package analyser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"voxroom/internal/job/analyse"
	"voxroom/internal/job/child"
)

// Backend says where to analyse.
type Backend string

// The backends.
const (
	Auto Backend = "auto" // the GPU, and the CPU if that fails
	CPU  Backend = "cpu"
	CUDA Backend = "cuda"
)

const (
	cudaExecutable = "voxroom-cuda"
	// gpuRest is how long the CPU does all jobs after the GPU has failed.
	gpuRest = 10 * time.Minute
)

// ErrNotInstalled means that there is no CUDA worker beside this program.
var ErrNotInstalled = errors.New(cudaExecutable + " is not installed beside this program")

type worker = child.Worker[analyse.Request, float64, analyse.Result]

// Analyser runs one analysis at a time. Only Using may be called from another goroutine.
type Analyser struct {
	Backend Backend
	// Limits holds the worker's limits and confinement. Its Executable, if set, is the CPU's worker.
	// Close the Analyser after changing it.
	Limits child.Command

	worker *worker
	onGPU  bool

	mutex    sync.Mutex
	gpuFault error
	gpuAgain time.Time
}

// Using returns the backend that does the jobs and, if Auto had to fall back to the CPU, why.
func (a *Analyser) Using() (Backend, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.Backend == CPU || a.gpuFault != nil {
		return CPU, a.gpuFault
	}
	if _, err := a.cudaPath(); err != nil {
		return CPU, err
	}
	return CUDA, nil
}

// Probe finds out whether the GPU works without waiting for a job, and says why not.
func (a *Analyser) Probe(ctx context.Context) error {
	if a.Backend == CPU {
		return nil
	}
	// A worker that has passed its check of itself gets as far as refusing an empty request.
	_, err := a.attempt(ctx, true, analyse.Request{}, nil)
	if a.onGPU && a.worker != nil || ctx.Err() != nil || errors.Is(err, child.ErrKilled) {
		err = nil
	}
	a.judgeGPU(err)
	return err
}

// Run does one job. progress, which may be nil, starts again from 0 if the CPU takes over.
func (a *Analyser) Run(ctx context.Context, request analyse.Request, progress func(float64)) (analyse.Result, error) {
	if a.Backend != Auto || time.Now().Before(a.gpuAgain) {
		return a.attempt(ctx, a.Backend == CUDA, request, progress)
	}
	result, gpuErr := a.attempt(ctx, true, request, progress)
	if gpuErr == nil {
		a.judgeGPU(nil)
	}
	if gpuErr == nil || ctx.Err() != nil || errors.Is(gpuErr, syscall.ENOSPC) {
		return result, gpuErr
	}
	died := a.worker == nil
	result, err := a.attempt(ctx, false, request, progress)
	// A job that both refuse is at fault itself.
	if (err == nil || died) && !errors.Is(gpuErr, child.ErrKilled) {
		a.judgeGPU(gpuErr)
	}
	return result, err
}

func (a *Analyser) judgeGPU(fault error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	// Values out of half precision's range are one job's trouble, and the next may have the GPU.
	if a.gpuFault = fault; fault != nil && !errors.Is(fault, syscall.ERANGE) {
		a.gpuAgain = time.Now().Add(gpuRest)
	}
}

func (a *Analyser) attempt(ctx context.Context, onGPU bool, request analyse.Request, progress func(float64)) (result analyse.Result, err error) {
	command := a.Limits
	command.Kind = analyse.Kind
	if onGPU {
		if command.Executable, err = a.cudaPath(); err != nil {
			return result, err
		}
		if command.Confine != nil {
			command.Confine = &child.Access{Read: command.Confine.Read, Write: command.Confine.Write, GPU: true}
		}
	}
	if a.worker != nil && (a.onGPU != onGPU || !a.worker.Alive()) {
		a.Close()
	}
	if a.worker == nil {
		a.onGPU = onGPU
		if a.worker, err = child.Start[analyse.Request, float64, analyse.Result](command); err != nil {
			return result, err
		}
	}
	if result, err = a.worker.Do(ctx, request, progress); !a.worker.Alive() {
		a.Close()
	}
	if err != nil && onGPU {
		err = fmt.Errorf("%s: %w", cudaExecutable, err)
	}
	return result, err
}

func (a *Analyser) cudaPath() (path string, err error) {
	if path = a.Limits.Executable; path == "" {
		if path, err = os.Executable(); err != nil {
			return "", err
		}
	}
	path = filepath.Join(filepath.Dir(path), cudaExecutable)
	if _, err := os.Stat(path); err != nil {
		return "", ErrNotInstalled
	}
	return path, nil
}

// Close ends the worker. The next job starts another.
func (a *Analyser) Close() {
	if a.worker != nil {
		a.worker.Close()
		a.worker = nil
	}
}

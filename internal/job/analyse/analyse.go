// Package analyse is the job that analyses stored volumes with a model: files in, files out. It
// reads no scanner's format, so that the CUDA worker links no parser.
package analyse

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"time"

	"voxroom/config"
	"voxroom/internal/job/child"
	"voxroom/internal/nn"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

// Kind names this package's worker.
const Kind = "analyse"

// Request is one job.
type Request struct {
	Volume string // the base of the volume's files
	// Channels are the bases of the model's inputs, if it has several. Volume is one, on the first's grid.
	Channels []string
	Out      string // a folder that exists
	// Model is a model's name, a model file or a bare ONNX file.
	Model     string
	ModelsDir string
	// Like is the folder of the analysis of another volume of the series, whose codebook to use, or "".
	Like string
	// Twin is the folder of this model's analysis of the same channels, or "". It spares running the network.
	Twin     string
	Threads  int // 0 means all cores
	Features bool
	// DryRun only tries the model on a small volume of its own.
	DryRun bool
}

// Result sums up a finished job.
type Result struct {
	Backend string
	Seconds map[string]float64 // by stage
}

// Serve is the worker's side. backend gives the backend for a job's number of threads, and rest
// is called after each job.
func Serve(ctx context.Context, backend func(threads int) nn.Backend, rest func()) error {
	return child.Serve(ctx, func(ctx context.Context, request Request, progress func(float64)) (Result, error) {
		defer debug.FreeOSMemory() // the worker may now idle for hours
		defer rest()
		return Run(ctx, backend(request.Threads), request, progress)
	})
}

// Run does one job. progress goes from 0 to 1, and may be nil.
func Run(ctx context.Context, backend nn.Backend, request Request, progress func(float64)) (_ Result, err error) {
	models, err := config.LoadModels(request.ModelsDir)
	if err != nil {
		return Result{}, err
	}
	model, err := models.Find(request.Model)
	if err != nil {
		return Result{}, err
	}
	options := pipeline.Options{Threads: request.Threads, KeepFeatures: request.Features, Progress: progress}
	if request.DryRun {
		return Result{}, dryRun(ctx, backend, model, options)
	}
	bases := request.Channels
	if bases == nil {
		bases = []string{request.Volume}
	}
	var volumes []*volume.Volume
	for _, base := range bases {
		v, release, openErr := volume.Open(base)
		if openErr != nil {
			return Result{}, openErr
		}
		defer func() { err = errors.Join(err, release()) }()
		volumes = append(volumes, v)
	}
	if request.Like != "" {
		if options.Like, err = ReadAnalysis(request.Like); err != nil {
			return Result{}, err
		}
	}
	var result *pipeline.Result
	if request.Twin != "" {
		result, err = readResult(request.Twin)
	} else {
		result, err = pipeline.Run(ctx, backend, volumes, model, options)
	}
	if err != nil {
		return Result{}, err
	}

	start, own := time.Now(), volumes[slices.Index(bases, request.Volume)]
	if len(volumes) > 1 {
		err = averageCodes(result, own)
	}
	if err == nil {
		addPresets(result, model, own)
		err = write(request.Out, result)
	}
	result.Seconds["store"] = time.Since(start).Seconds()
	return Result{Backend: result.Analysis.Backend, Seconds: result.Seconds}, err
}

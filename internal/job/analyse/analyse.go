// Package analyse is the job that classifies a stored volume and analyses it with its type's model:
// files in, files out. It reads no scanner's format, so that the CUDA worker links no parser.
package analyse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"voxroom/classifier"
	"voxroom/config"
	"voxroom/internal/job/child"
	"voxroom/internal/nn"
	"voxroom/internal/nn/onnx"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

// Kind names this package's worker.
const Kind = "analyse"

// The files of a job. Arrays lie on the analysis's grid.
const (
	AnalysisFile = "analysis.json"
	CodesFile    = "codes.raw"
	ClassesFile  = "classes.raw"  // if the model has classes
	FeaturesFile = "features.raw" // if asked for; float32, the feature fastest
)

// Request is one job.
type Request struct {
	Volume string // the base of the volume's files
	Out    string // a folder that exists
	// Model is a model's name, a model file or a bare ONNX file. Empty means that of the volume's type.
	Model     string
	ModelsDir string
	Threads   int // 0 means all cores
	Features  bool
}

// Result sums up a finished job.
type Result struct {
	Type       string
	Confidence float64
	Model      string
	Backend    string
	Seconds    map[string]float64 // by stage
}

// Serve is the worker's side. backend gives the backend for a job's number of threads.
func Serve(ctx context.Context, backend func(threads int) nn.Backend) error {
	return child.Serve(ctx, func(ctx context.Context, request Request, progress func(float64)) (Result, error) {
		defer debug.FreeOSMemory() // the worker may now idle for hours
		return Run(ctx, backend(request.Threads), request, progress)
	})
}

// Run does one job. progress goes from 0 to 1, and may be nil.
func Run(ctx context.Context, backend nn.Backend, request Request, progress func(float64)) (_ Result, err error) {
	v, release, err := volume.Open(request.Volume)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, release()) }()

	start := time.Now()
	kind := classifier.BuiltIn().Classify(v)
	classifying := time.Since(start)
	model, err := chooseModel(request, kind.Type)
	if err != nil {
		return Result{}, err
	}
	result, err := pipeline.Run(ctx, backend, []*volume.Volume{v}, model, pipeline.Options{Threads: request.Threads, KeepFeatures: request.Features, Progress: progress})
	if err != nil {
		return Result{}, err
	}
	start = time.Now()
	if err := write(request.Out, result); err != nil {
		return Result{}, err
	}
	result.Seconds["classify"], result.Seconds["store"] = classifying.Seconds(), time.Since(start).Seconds()
	return Result{Type: kind.Type, Confidence: kind.Confidence, Model: model.Name, Backend: backend.Name(), Seconds: result.Seconds}, nil
}

// Model returns the model that a request names.
func Model(request Request) (*config.Model, error) { return chooseModel(request, classifier.Other) }

// CheckModel reports a request whose model could not be loaded.
func CheckModel(request Request) error {
	model, err := chooseModel(request, classifier.Other)
	if err == nil {
		_, err = onnx.Read(model.NetworkFiles())
	}
	return err
}

func chooseModel(request Request, volumeType string) (*config.Model, error) {
	choice := request.Model
	switch extension := filepath.Ext(choice); strings.ToLower(extension) {
	case ".toml":
		return config.LoadModelFile(choice)
	case ".onnx":
		name := strings.TrimSuffix(filepath.Base(choice), extension)
		return &config.Model{Name: name, Network: choice, Normalisation: config.Normalisation{Method: config.None}}, nil
	}
	models, err := config.LoadModels(request.ModelsDir)
	if err != nil {
		return nil, err
	}
	if choice == "" {
		return models.ForType(volumeType), nil
	}
	if model, ok := models.Named(choice); ok {
		return model, nil
	}
	return nil, fmt.Errorf("no model is called %q; name a .toml or .onnx file, or one of %s", choice, strings.Join(models.Names(), ", "))
}

// write publishes each file whole, and the description last.
func write(dir string, result *pipeline.Result) error {
	description, err := json.Marshal(result.Analysis)
	if err != nil {
		return err
	}
	for _, file := range []struct {
		name string
		data []byte
	}{{CodesFile, result.Codes}, {ClassesFile, result.Classes}, {FeaturesFile, volume.AsBytes(result.Features)}, {AnalysisFile, description}} {
		if len(file.data) == 0 {
			continue
		}
		if err := renameio.WriteFile(filepath.Join(dir, file.name), file.data, 0o640, renameio.WithTempDir(dir)); err != nil {
			return err
		}
	}
	return nil
}

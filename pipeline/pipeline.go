// Package pipeline analyses a volume after Cheng et al., "Deep-Learning-Assisted Volume
// Visualization": deep features for each voxel, one-byte codes, a spectral order of the features and
// a spectral tree over the codes.
//
// Features are never stored. The network runs on some slices to fit the codebook, and then on all,
// and each plane of features becomes codes as soon as it appears.
package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"voxroom/config"
	"voxroom/internal/analysis"
	"voxroom/internal/nn"
	"voxroom/internal/nn/onnx"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
	"voxroom/pipeline/spots"
	"voxroom/pipeline/vq"
)

// maxKeptFeatures limits [Options.KeepFeatures], in values.
const maxKeptFeatures = 1 << 29

// sampleShare is the part of the progress that stands for sampling.
const sampleShare = 0.15

// Options adjust a run. Only Like changes its result.
type Options struct {
	// Like, unless nil, is the same model's analysis of another volume of the series. The run takes its
	// range of input, codebook and tree, so that a code means the same in both.
	Like         *analysis.Analysis
	Threads      int // 0 means all cores
	KeepFeatures bool
	Progress     func(done float64) // from 0 to 1; may be nil
}

// Result is an analysis and its arrays, which lie on the analysis's grid.
type Result struct {
	Analysis *analysis.Analysis
	Codes    []uint8
	Classes  []uint8   // nil if the network has none
	Features []float32 // if they were kept; the feature is fastest
	Seconds  map[string]float64
}

// run is the state of one analysis.
type run struct {
	input
	backend           nn.Backend
	net               *nn.Network
	engine            *nn.Engine
	plan              *nn.Plan // for the survey's box
	coder, classifier nn.Coder
	like              *analysis.Analysis
	spots             []spots.Spot
	progress          func(float64)
}

// Run analyses a scan, given as one volume for each of the model's channels. The others are aligned
// with the first by patient position, and the result lies on the first's working grid.
func Run(ctx context.Context, backend nn.Backend, volumes []*volume.Volume, model *config.Model, options Options) (*Result, error) {
	result := &Result{Seconds: map[string]float64{}}
	r := &run{backend: backend, like: options.Like, progress: options.Progress}
	defer r.close()
	for _, stage := range []struct {
		name string
		do   func() error
	}{
		{"load", func() error { return r.load(model, len(volumes)) }},
		{"prepare", func() error { return r.prepare(volumes, model, result, options) }},
		{"codebook", func() error {
			centroids, err := r.fit(ctx, result.Analysis)
			if err != nil {
				return err
			}
			return r.loadCoders(centroids, model.Imbalance, options.KeepFeatures)
		}},
		{"codes", func() error { return r.encode(ctx, result) }},
		{"tree", func() error { r.codeSpots(result); r.tally(result); return r.organise(result) }},
	} {
		start := time.Now()
		if err := stage.do(); err != nil {
			return nil, err
		}
		result.Seconds[stage.name] = time.Since(start).Seconds()
	}
	return result, nil
}

func (r *run) close() {
	for _, coder := range []nn.Coder{r.coder, r.classifier} {
		if coder != nil {
			coder.Free()
		}
	}
	if r.engine != nil {
		r.engine.Close()
	}
}

func (r *run) load(model *config.Model, channels int) (err error) {
	if r.net, err = onnx.Read(model.NetworkFiles()); err != nil {
		return err
	}
	classes := 0
	if r.net.Classes != nn.Input {
		classes = r.net.Channels(r.net.Classes)
	}
	switch {
	case r.net.InputChannels != channels:
		return fmt.Errorf("model %s: its network takes %d channels, and is given %d", model.Name, r.net.InputChannels, channels)
	case classes > analysis.MaxCodes:
		return fmt.Errorf("model %s: its network gives %d classes; the limit is %d", model.Name, classes, analysis.MaxCodes)
	case len(model.Classes) > 0 && len(model.Classes) != classes:
		return fmt.Errorf("model %s names %d classes, but its network gives %d", model.Name, len(model.Classes), classes)
	}
	r.engine, err = nn.NewEngine(r.net, r.backend)
	return err
}

func (r *run) prepare(volumes []*volume.Volume, model *config.Model, result *Result, options Options) (err error) {
	reading := *model
	if r.like != nil {
		reading.SkipOutside = r.like.Outside >= 0 // without that code, nothing can be skipped
	}
	if r.input, err = newInput(volumes, &reading, parallel.Threads(options.Threads)); err != nil {
		return err
	}
	if r.like != nil {
		r.scale.low, r.scale.high = r.like.InputRange[0], r.like.InputRange[1]
	}
	r.findSpots(model)
	voxels := r.working.grid.Voxels()
	if options.KeepFeatures {
		count := voxels * r.net.Channels(r.net.Features)
		if count > maxKeptFeatures {
			return fmt.Errorf("pipeline: the features would take %d MB, and can be kept only up to %d MB", count>>18, maxKeptFeatures>>18)
		}
		result.Features = make([]float32, count)
	}

	a := &analysis.Analysis{Model: model.Name, Backend: r.backend.Name(), Grid: r.working.grid, Outside: -1, Classes: model.Classes}
	a.InputRange = [2]float32{r.scale.low, r.scale.high}
	// Presets in Hounsfield units would mislead on a scan that is not.
	if model.Normalisation.Method != config.Hounsfield || r.scale.air == airHU {
		a.Windows = model.Windows
	}
	result.Analysis, result.Codes = a, make([]uint8, voxels)
	if r.net.Classes != nn.Input {
		result.Classes = make([]uint8, voxels)
		for class := len(a.Classes); class < r.net.Channels(r.net.Classes); class++ {
			a.Classes = append(a.Classes, fmt.Sprint("class ", class))
		}
	}
	if a.ModelHash, err = model.Hash(); err != nil {
		return err
	}
	box := r.survey.box
	r.plan, err = nn.NewPlan(r.net, [3]int{r.survey.end - r.survey.first, box.Dy(), box.Dx()}, nn.TileBudget)
	return err
}

// fit fills in the codebook, and returns the centroids of the voxels inside. The last codes are kept
// for the spots, and then for the voxels outside.
func (r *run) fit(ctx context.Context, a *analysis.Analysis) (centroids []float32, err error) {
	if r.like != nil {
		a.Codebook, a.Outside = r.like.Codebook, r.like.Outside
		return slices.Concat(a.Inside()...), nil
	}
	s, err := r.newSampler()
	if err != nil {
		return nil, err
	}
	defer s.close()
	var empty []float32
	count := analysis.MaxCodes - len(r.spots)
	if r.survey.skipping {
		if empty, err = s.emptyFeatures(ctx); err != nil {
			return nil, err
		}
		count--
	}
	if r.scale.gain() == 0 && !r.scale.raw {
		count = 1 // a blank volume's features vary only with the network's padding
	}
	sample, err := s.sample(ctx)
	if err != nil {
		return nil, err
	}
	centroids = vq.Fit(sample, count, r.threads)
	a.Codebook = slices.Collect(slices.Chunk(centroids, sample.Dim))
	for range r.spots {
		a.Codebook = append(a.Codebook, make([]float32, sample.Dim))
	}
	if r.survey.skipping {
		a.Outside, a.Codebook = len(a.Codebook), append(a.Codebook, empty)
	}
	return centroids, nil
}

// reporting makes deliver move the progress over a range in the course of some slices.
func (r *run) reporting(from, to float64, sliceCount int, deliver func(nn.Output) error) func(nn.Output) error {
	done, total := 0, sliceCount*len(r.plan.Tiles)
	return func(out nn.Output) error {
		if done++; r.progress != nil {
			r.progress(from + (to-from)*float64(done)/float64(total))
		}
		return deliver(out)
	}
}

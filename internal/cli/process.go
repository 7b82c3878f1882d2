package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"voxroom/ingest/nifti"
	"voxroom/internal/job/analyse"
	"voxroom/internal/job/analyser"
	"voxroom/internal/job/read"
	"voxroom/internal/volume"
)

type processedSeries struct {
	Source     string             `json:"source"`
	Series     string             `json:"series,omitempty"` // DICOM's UID
	Type       string             `json:"type"`
	Confidence float64            `json:"confidence"`
	Model      string             `json:"model"`
	Note       string             `json:"note,omitempty"`     // why a model that comes first was not used
	Channels   map[string]string  `json:"channels,omitempty"` // the source of each, if there are several
	Research   bool               `json:"research,omitempty"` // the classes are research output
	Backend    string             `json:"backend"`
	Codes      string             `json:"codes"`
	Classes    *string            `json:"classes"`
	Analysis   string             `json:"analysis"`
	Warnings   []string           `json:"warnings"`
	Seconds    map[string]float64 `json:"seconds"`
}

type processor struct {
	out, features string
	threads       int
	models        choosing
	done          map[string]bool // the sets of channels
	analyser      analyser.Analyser
	rows          []processedSeries
}

func newProcess() *cobra.Command {
	var backend string
	var asJSON bool
	p := &processor{rows: []processedSeries{}, done: map[string]bool{}}
	cmd := &cobra.Command{
		Use:   "process PATH... --out DIR",
		Short: "Analyse each series under the paths, without a daemon",
		Long: "Runs the daemon's pipeline once on the representative volume of each series. Writes the codes, and any classes,\n" +
			"as NIfTI files on the input's grid, and the codebook, feature order and tree as JSON. No existing file in DIR is replaced.\n" +
			"Series that are the channels of one model give one result between them.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := p.start(backend, paths); err != nil {
				return err
			}
			defer p.analyser.Close()
			var failures []error
			problems, err := p.models.walk(cmd.Context(), read.Reader{Scratch: p.out}, paths, func(s *chosen) error {
				if h := s.Volumes[s.Representative].Header; h.Flat && (h.Dims[2] > 1 || p.models.asked == "") {
					cmd.PrintErrf("skipped: %q: 2D, not a volume; a single image is analysed only with --model\n", s.Source)
					return nil
				}
				if len(s.Channels) > 1 {
					set := fmt.Sprint(s.Model.Name, s.Channels[0].ID)
					if p.done[set] {
						return nil
					}
					p.done[set] = true
				}
				// One bad series should not cost the others.
				if err := p.process(cmd.Context(), s, cmd.ErrOrStderr()); err != nil {
					failures = append(failures, fmt.Errorf("%q: %w", s.Source, err))
				} else if row := p.rows[len(p.rows)-1]; !asJSON {
					fmt.Fprintf(cmd.OutOrStdout(), "%s: type %s, model %s, on %s\n", row.Codes, row.Type, row.Model, row.Backend)
				}
				return cmd.Context().Err()
			})
			if err != nil {
				return err
			}
			printProblems(cmd, problems)
			if asJSON {
				failures = append(failures, printJSON(cmd, p.rows))
			}
			return errors.Join(append(failures, read.Failed(problems))...)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&p.out, "out", "", "`folder` for the results")
	p.models.addFlags(flags)
	flags.StringVar(&backend, "backend", string(analyser.Auto), "cpu, cuda, or auto for the GPU where it works")
	flags.IntVar(&p.threads, "threads", 0, "CPU threads (default: all cores)")
	flags.StringVar(&p.features, "features", "", "also write the features of one small volume to this 4D NIfTI `file`")
	flags.BoolVar(&asJSON, "json", false, "print the result as JSON")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

// start checks the options, so that a mistake shows before any scan is read.
func (p *processor) start(backend string, paths []string) error {
	p.analyser.Backend = analyser.Backend(backend)
	if b := p.analyser.Backend; b != analyser.Auto && b != analyser.CPU && b != analyser.CUDA {
		return usageError{fmt.Errorf("--backend is cpu, cuda or auto, not %q", backend)}
	}
	if err := checkThreads(p.threads); err != nil {
		return err
	}
	if p.features != "" && replacesInput(p.features, paths) {
		return usageError{fmt.Errorf("--features would replace the input %q", p.features)}
	}
	if err := p.models.start(); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(p.out, 0o777), os.MkdirAll(filepath.Dir(p.features), 0o777))
}

func checkThreads(threads int) error {
	const most = 1024
	if threads < 0 || threads > most {
		return usageError{fmt.Errorf("--threads is from 1 to %d", most)}
	}
	return nil
}

func (p *processor) process(ctx context.Context, s *chosen, stderr io.Writer) (err error) {
	if p.features != "" && len(p.rows) > 0 {
		return errors.New("--features takes the features of one volume, and already has them; name one series")
	}
	job, err := os.MkdirTemp(p.out, ".analysis-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(job)) }()
	request := p.models.request(s, job)
	request.Threads, request.Features = p.threads, p.features != ""

	bar := newProgressBar(stderr, filepath.Base(s.Source))
	result, err := p.analyser.Run(ctx, request, bar.show)
	bar.clear()
	if err != nil {
		return err
	}
	result.Seconds["classify"] = s.examining.Seconds()
	row := processedSeries{
		Source: s.Source, Series: s.Entries[0].Identity.SeriesUID, Type: s.Type, Confidence: s.Confidence,
		Model: s.Model.Name, Note: s.Note, Research: s.Model.Research, Channels: map[string]string{},
		Backend: result.Backend, Warnings: append([]string{}, s.AllWarnings()...), Seconds: result.Seconds,
	}
	if len(s.Channels) > 1 {
		for i, name := range s.Model.ChannelNames() {
			row.Channels[name] = s.sources[i]
		}
	}
	if s.Note != "" {
		fmt.Fprintf(stderr, "note: %q: %s\n", s.Source, s.Note)
	}
	if s.Model.Research {
		fmt.Fprintf(stderr, "note: %q: the classes of %s are research output, not for diagnosis\n", s.Source, s.Model.Name)
	}
	for _, warning := range row.Warnings {
		fmt.Fprintf(stderr, "warning: %q: %s\n", s.Source, warning)
	}
	if err := p.export(&row, job, filepath.Join(p.out, seriesName(s.Series)), s.own.Grid); err != nil {
		return err
	}
	p.rows = append(p.rows, row)
	return nil
}

// export turns a job's files into the user's, whose names start with base.
func (p *processor) export(row *processedSeries, job, base string, grid volume.Grid) error {
	a, err := analyse.ReadAnalysis(job)
	if err != nil {
		return err
	}
	const codes, classes, tables = "_codes.nii", "_classes.nii", "_analysis.json"
	if base, err = freeBase(base, codes, classes, tables); err != nil {
		return err
	}
	labels := func(from, to string) error {
		data, err := os.ReadFile(filepath.Join(job, from))
		if err != nil {
			return err
		}
		return nifti.Write(to, a.OnGrid(data, grid))
	}
	row.Codes, row.Analysis = base+codes, base+tables
	err = labels(analyse.CodesFile, row.Codes)
	if err == nil && a.Classes != nil {
		row.Classes = new(base + classes)
		err = labels(analyse.ClassesFile, *row.Classes)
	}
	if err == nil && p.features != "" {
		err = exportFeatures(filepath.Join(job, analyse.FeaturesFile), p.features, a.Grid)
	}
	if err != nil {
		return err
	}
	description, err := os.ReadFile(filepath.Join(job, analyse.AnalysisFile))
	if err != nil {
		return err
	}
	return renameio.WriteFile(row.Analysis, description, 0o666, renameio.WithTempDir(p.out))
}

// exportFeatures makes the feature the slowest axis, as NIfTI has it.
func exportFeatures(from, to string, grid volume.Grid) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	features, voxels := volume.Samples[float32](data), grid.Voxels()
	dim, planar := len(features)/voxels, make([]float32, len(features))
	const block = 256 // voxels, which stay in cache while each feature is read
	for first := 0; first < voxels; first += block {
		for d := range dim {
			for voxel := first; voxel < min(first+block, voxels); voxel++ {
				planar[d*voxels+voxel] = features[voxel*dim+d]
			}
		}
	}
	return nifti.WriteChannels(to, grid, planar)
}

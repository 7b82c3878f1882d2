package cli

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"voxroom/ingest/nifti"
	"voxroom/internal/explore/strokes"
	"voxroom/internal/job/analyse"
	"voxroom/internal/job/analyser"
	"voxroom/internal/job/read"
	"voxroom/internal/volume"
)

type scribbler struct {
	marks, out string
	models     choosing
	request    analyse.Request
}

func newScribble() *cobra.Command {
	s := &scribbler{}
	cmd := &cobra.Command{
		Use:   "scribble PATH --marks M.nii.gz --out L.nii.gz",
		Short: "Label a whole scan from a few strokes",
		Long: "Learns from the marks on one series, and gives every voxel a class. Marks are 0 for none, else a class number;\n" +
			"mark what lies around a structure as well as the structure. The result has the same numbers, on the scan's grid.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error { return s.run(cmd, paths[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&s.marks, "marks", "", "NIfTI `file` of strokes, on the scan's voxels")
	flags.StringVar(&s.out, "out", "", "NIfTI `file` for the labels")
	s.models.addFlags(flags)
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("marks"), cmd.MarkFlagRequired("out")))
	return cmd
}

func (s *scribbler) run(cmd *cobra.Command, path string) (err error) {
	if !strings.HasSuffix(s.out, ".nii") && !strings.HasSuffix(s.out, ".nii.gz") {
		return usageError{fmt.Errorf("--out must end in .nii or .nii.gz, unlike %q", s.out)}
	}
	if sameFile(s.out, s.marks) || sameFile(s.out, path) {
		return usageError{fmt.Errorf("--out would replace the input %q", s.out)}
	}
	if err := s.models.start(); err != nil {
		return err
	}
	painted, err := nifti.ReadFile(s.marks)
	if err != nil {
		return fmt.Errorf("--marks %q: %w", s.marks, err)
	}
	if err := os.MkdirAll(filepath.Dir(s.out), 0o777); err != nil {
		return err
	}
	if s.request.Out, err = os.MkdirTemp(filepath.Dir(s.out), ".voxroom-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.request.Out)) }()

	if err := s.readScan(cmd, path); err != nil {
		return err
	}
	scan, release, err := volume.Open(s.request.Volume)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	marks, err := strokes.ReadMarks(painted, scan.Grid())
	if err != nil {
		return fmt.Errorf("--marks %q: %w", s.marks, err)
	}
	classifier, err := s.analyse(cmd, scan)
	if err != nil {
		return err
	}
	labels, err := labelByStrokes(classifier, marks, scan.Grid())
	if err != nil {
		return err
	}
	return nifti.Write(s.out, labels)
}

// readScan keeps the representative volume of the only series under path. The marks may lie
// in the scan's folder, and do not count as one.
func (s *scribbler) readScan(cmd *cobra.Command, path string) error {
	isScan := func(series read.Series) bool {
		return !series.Volumes[series.Representative].Header.Flat && !sameFile(series.Source, s.marks)
	}
	skipped, err := read.Reader{Scratch: s.request.Out}.Only(cmd.Context(), path, isScan, func(series read.Series) error {
		if sameFile(series.Source, s.out) {
			return fmt.Errorf("--out would replace %q, which may be the scan: name the scan's own file, or write elsewhere", s.out)
		}
		for _, warning := range series.AllWarnings() {
			cmd.PrintErrf("warning: %q: %s\n", series.Source, warning)
		}
		base := filepath.Join(s.request.Out, "scan")
		if err := moveVolume(series.Volumes[series.Representative].Base, base); err != nil {
			return err
		}
		choice, err := s.models.alone(series, base)
		if err != nil {
			return err
		}
		if choice.Note != "" && s.models.asked != "" {
			cmd.PrintErrf("note: %q: %s\n", series.Source, choice.Note)
		}
		s.request = s.models.request(choice, s.request.Out)
		return nil
	})
	printProblems(cmd, skipped)
	if err != nil {
		return fmt.Errorf("%q: %w", path, err)
	}
	return nil
}

func (s *scribbler) analyse(cmd *cobra.Command, scan *volume.Volume) (*strokes.Classifier, error) {
	worker, bar := analyser.Analyser{Backend: analyser.Auto}, newProgressBar(cmd.ErrOrStderr(), "analysing")
	defer worker.Close()
	_, err := worker.Run(cmd.Context(), s.request, bar.show)
	if bar.clear(); err != nil {
		return nil, err
	}
	a, err := analyse.ReadAnalysis(s.request.Out)
	if err != nil {
		return nil, err
	}
	codes, err := os.ReadFile(filepath.Join(s.request.Out, analyse.CodesFile))
	if err != nil {
		return nil, err
	}
	return strokes.New(scan, a, codes, strokes.Options{})
}

// labelByStrokes paints the marks' numbers as classes 1, 2, …, and turns the result back into those numbers.
func labelByStrokes(classifier *strokes.Classifier, marks strokes.Marks, grid volume.Grid) (*volume.Volume, error) {
	numbers := slices.Sorted(maps.Keys(marks))
	for i, number := range numbers {
		classifier.Paint(uint8(i+1), marks[number])
	}
	segmentation, err := classifier.Segment()
	if err != nil {
		return nil, err
	}
	classes := segmentation.Labels([3]int{}, grid.Dims)
	if slices.Max(numbers) <= math.MaxUint8 {
		return renumber[uint8](volume.New(grid, volume.Uint8), classes, numbers), nil
	}
	return renumber[int32](volume.New(grid, volume.Int32), classes, numbers), nil
}

func renumber[T uint8 | int32](v *volume.Volume, classes []uint8, numbers []int) *volume.Volume {
	samples := volume.Samples[T](v.Data)
	for i, class := range classes {
		samples[i] = T(numbers[class-1])
	}
	return v
}

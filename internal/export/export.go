// Package export writes structures as files for other programs: NIfTI labels, STL, PNG, CSV and
// DICOM SEG. The command line, the viewer and the daemon's outbox all use it.
package export

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"voxroom/internal/api"
	"voxroom/internal/explore/mesh"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// Format is a kind of file, named as in the audit trail.
type Format string

// The formats.
const (
	NIfTI Format = "nifti"
	STL   Format = "stl"
	PNG   Format = "png"
	CSV   Format = "csv"
	SEG   Format = "seg"
)

// Formats lists them all.
var Formats = []Format{NIfTI, STL, PNG, CSV, SEG}

// NeedsSamples reports whether a format shows the volume's values, and not only its geometry.
func (f Format) NeedsSamples() bool { return f == PNG || f == CSV }

// Structure is a stored structure with its voxels.
type Structure struct {
	api.Structure
	Voxels *structure.Mask
}

// Set is structures of one volume. In every file they are numbered from 1, in their order.
type Set struct {
	Series     api.Series
	Volume     *volume.Volume // with any spacing that a user entered
	Structures []Structure
}

// Add adds a structure as the store keeps it.
func (s *Set) Add(stored api.Structure) error {
	if len(s.Structures) > 0 && stored.Ref() != s.Structures[0].Ref() || stored.Revision != s.Series.Revision {
		return errors.New("the structures must be of one volume of the series as it now stands")
	}
	one := Structure{stored, new(structure.Mask)}
	s.Structures = append(s.Structures, one)
	return one.Voxels.UnmarshalBinary(stored.Mask)
}

// SlicesNeeded returns the slices, from first up to end, whose samples the formats show.
func (s *Set) SlicesNeeded(formats []Format) (first, end int) {
	var box structure.Box
	switch {
	case slices.Contains(formats, PNG):
		box.High = s.Volume.Dims
	case slices.ContainsFunc(formats, Format.NeedsSamples):
		for _, one := range s.Structures {
			box = box.Union(one.Voxels.Bounds())
		}
	}
	return box.Low[2], min(box.High[2], s.Volume.Dims[2])
}

// Auditor keeps the audit trail. An [api.Client] is one.
type Auditor interface {
	RecordExport(ctx context.Context, series string, export api.Export) error
}

// Options says what to write.
type Options struct {
	Formats []Format
	Finish  mesh.Finish
	// Draw makes a structure's picture, for PNG. It is called from several goroutines.
	Draw func(*Set, Structure) (image.Image, error)
}

// Write puts the set into a new folder in dir, which appears whole or not at all, and returns it.
// It writes nothing that the audit trail does not have.
func (s *Set) Write(ctx context.Context, trail Auditor, dir string, o Options) (folder string, err error) {
	if err := s.Check(o.Formats...); err != nil {
		return "", err
	}
	name := s.Series.ID
	if s.Series.Volumes > 1 {
		name += fmt.Sprint("-volume", s.Structures[0].Volume+1)
	}
	var ids []string
	for _, one := range s.Structures {
		ids = append(ids, one.ID)
	}
	return inNewFolder(dir, name, func(out draft) error {
		for _, format := range o.Formats {
			if err := trail.RecordExport(ctx, s.Series.ID, api.Export{Format: string(format), Structures: ids}); err != nil {
				return err
			}
			if err := s.write(ctx, out, format, o); err != nil {
				return err
			}
		}
		return nil
	})
}

// Check says why the set cannot be written in the formats, if it cannot.
func (s *Set) Check(formats ...Format) error {
	if len(s.Structures) == 0 {
		return errors.New("there is no structure to export")
	}
	for _, one := range s.Structures {
		if one.Voxels.Dims() != s.Volume.Dims {
			return errors.New("the series changed meanwhile: try again")
		} else if one.Voxels.Count() == 0 {
			return fmt.Errorf("the structure %q is empty", one.Name)
		}
	}
	if slices.Contains(formats, SEG) {
		return CanSEG(&s.Volume.Header, s.Series.Identity)
	}
	return nil
}

func (s *Set) write(ctx context.Context, out draft, format Format, o Options) error {
	switch format {
	case NIfTI:
		return s.writeLabels(out)
	case CSV:
		return out.file("structures.csv", s.writeTable)
	case SEG:
		return out.file("segmentation.dcm", s.WriteSEG)
	case STL:
		return s.writeEach(ctx, out, ".stl", func(w io.Writer, one Structure) error {
			surface, err := mesh.FromMask(one.Voxels, &s.Volume.Header, o.Finish)
			if err != nil {
				return err
			}
			return writeSTL(w, surface, s.Series.ID, s.Volume.Geometry.Known)
		})
	case PNG:
		return s.writeEach(ctx, out, ".png", func(w io.Writer, one Structure) error {
			picture, err := o.Draw(s, one)
			if err != nil {
				return err
			}
			return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, picture)
		})
	}
	return fmt.Errorf("there is no format %q", format)
}

// writeEach writes a file for each structure.
func (s *Set) writeEach(ctx context.Context, out draft, suffix string, write func(io.Writer, Structure) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4)) // each may hold a large mesh
	for n, one := range s.Structures {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err := out.file(fileName(n+1, one.Name)+suffix, func(w io.Writer) error { return write(w, one) }); err != nil {
				return fmt.Errorf("%q: %w", one.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

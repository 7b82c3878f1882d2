package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"voxroom/internal/api"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/pipeline/train"
)

// saved lists the daemon's volumes, of the recipe's types, on which users have kept a structure
// named after a class. A class with no structure there may lie anywhere in the background.
func (f Finder) saved(ctx context.Context) (sources []train.Source, err error) {
	rows, err := f.Daemon.List(ctx)
	if err != nil {
		return nil, err
	}
	types := slices.Concat(f.Recipe.Types, f.Recipe.NewTypes)
	for _, row := range rows {
		if row.Structures == 0 || !row.Viewable || len(types) > 0 && !slices.Contains(types, row.Type) {
			continue
		}
		all, err := f.Daemon.Structures(ctx, row.ID)
		if err != nil {
			return nil, err
		}
		byVolume := make([][]api.Structure, row.Volumes)
		for _, s := range all {
			switch {
			case f.classOf(s.Name) < 1:
			case s.Review || s.ConflictOf != "":
				f.Warn(row.ID, fmt.Sprintf("%q awaits review, and is left out", s.Name))
			default:
				byVolume[s.Volume] = append(byVolume[s.Volume], s)
			}
		}
		for _, structures := range byVolume {
			if structures != nil {
				sources = append(sources, train.Source{Patient: patientOf(row), Name: "series " + row.ID, Read: func() (*train.Scan, error) { return f.fetch(ctx, structures) }})
			}
		}
	}
	if sources == nil {
		return nil, errors.New("no series of the recipe's types has a saved structure that is named after one of its classes")
	}
	return sources, nil
}

// patientOf errs towards joining: two patients taken for one cost nothing, but one taken for two
// could be on both sides of the split.
func patientOf(row api.Series) string { return cmp.Or(row.Identity.PatientID, row.Study) }

func (f Finder) fetch(ctx context.Context, structures []api.Structure) (*train.Scan, error) {
	ref := structures[0].Ref()
	header, err := f.Daemon.Header(ctx, ref)
	if err != nil {
		return nil, err
	}
	v := &volume.Volume{Header: header, Data: volume.Allocate(header.Bytes())}
	scan := &train.Scan{Volumes: []*volume.Volume{v}, Masks: make([]*structure.Mask, len(f.Recipe.Classes))}
	for _, listed := range structures {
		s, err := f.Daemon.StructureVersion(ctx, listed.ID, listed.Version)
		if err != nil {
			return nil, err
		}
		mask, class := new(structure.Mask), f.classOf(s.Name)
		if err := mask.UnmarshalBinary(s.Mask); err != nil {
			return nil, err
		}
		if scan.Masks[class] != nil {
			mask = mask.Union(scan.Masks[class])
		}
		scan.Masks[class] = mask
	}
	return scan, f.Daemon.ReadVoxels(ctx, ref, 0, v.Data)
}

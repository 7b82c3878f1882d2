package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"voxroom/internal/api"
	"voxroom/internal/job/choose"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/pipeline/train"
)

// saved lists the daemon's series, of the recipe's types, on which users have kept a structure
// named after a class. A class with no structure there may lie anywhere in the background.
func (f Finder) saved(ctx context.Context) (sources []train.Source, err error) {
	rows, err := f.Daemon.List(ctx)
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row api.Series) bool { return !row.Viewable || row.Type == "" })
	for _, row := range rows {
		if types := f.Recipe.Serves(); row.Structures == 0 || len(types) > 0 && !slices.Contains(types, row.Type) {
			continue
		}
		name := "series " + row.ID
		structures, err := f.Daemon.Structures(ctx, row.ID)
		if err != nil {
			return nil, err
		}
		kept := map[string]bool{}
		for _, s := range structures {
			kept[s.ID] = true
		}
		structures = slices.DeleteFunc(structures, func(s api.Structure) bool {
			doubtful := s.Review || kept[s.ConflictOf] || s.Volume != row.Representative
			if doubtful && f.classOf(s.Name) > 0 {
				f.Warn(name, fmt.Sprintf("%q is left out: it awaits review, is a copy, or is not on the volume that is analysed first", s.Name))
			}
			return doubtful || f.classOf(s.Name) < 1
		})
		if len(structures) == 0 {
			continue
		}
		channels, obstacle, err := f.channelsOf(ctx, row, rows)
		if err != nil {
			return nil, err
		} else if obstacle != "" {
			f.Warn(name, "left out: "+obstacle)
			continue
		}
		// Two patients taken for one cost nothing, but one taken for two could be on both sides of the split.
		patient := cmp.Or(row.Identity.PatientID, row.Study)
		sources = append(sources, train.Source{Patient: patient, Name: name, Read: func() (*train.Scan, error) { return f.fetch(ctx, channels, structures) }})
	}
	if sources == nil {
		return nil, errors.New("no series of the recipe's types has a saved structure that is named after one of its classes")
	}
	return sources, nil
}

func representative(row api.Series) api.VolumeRef {
	return api.VolumeRef{Series: row.ID, Revision: row.Revision, Index: row.Representative}
}

// channelsOf returns the volumes that the daemon would give the model, if the row is one of them.
func (f Finder) channelsOf(ctx context.Context, row api.Series, rows []api.Series) (channels []api.VolumeRef, obstacle string, err error) {
	if f.Recipe.Inputs() == 1 {
		return []api.VolumeRef{representative(row)}, "", nil
	}
	var study []*choose.Series
	refs := map[string]api.VolumeRef{}
	for _, other := range rows {
		if other.Study == row.Study {
			v, err := f.Daemon.Volume(ctx, representative(other))
			if err != nil {
				return nil, "", err
			}
			refs[other.ID] = representative(other)
			study = append(study, &choose.Series{Profile: choose.ProfileOf(v), ID: other.ID, Study: other.Study, Identity: other.Identity, Type: other.Type})
		}
	}
	for _, s := range study {
		found, why := choose.Chooser{}.Gather(&f.Recipe.Model, s, study)
		if s.ID == row.ID {
			obstacle = why
		}
		if slices.ContainsFunc(found, func(c *choose.Series) bool { return c.ID == row.ID }) {
			for _, c := range found {
				channels = append(channels, refs[c.ID])
			}
			return channels, "", nil
		}
	}
	return nil, obstacle, nil
}

func (f Finder) fetch(ctx context.Context, channels []api.VolumeRef, structures []api.Structure) (*train.Scan, error) {
	scan := &train.Scan{Masks: make([]*structure.Mask, len(f.Recipe.Classes))}
	var drawnOn *volume.Header
	for _, ref := range channels {
		v, err := f.Daemon.Volume(ctx, ref)
		if err != nil {
			return nil, err
		}
		if scan.Volumes = append(scan.Volumes, v); ref == structures[0].Ref() {
			drawnOn = &v.Header
		}
	}
	for _, listed := range structures {
		s, err := f.Daemon.Structure(ctx, listed.ID)
		if err != nil {
			return nil, err
		} else if drawnOn == nil || s.Ref() != listed.Ref() {
			return nil, errors.New("late slices have changed it; give the command again")
		}
		mask, class := new(structure.Mask), f.classOf(listed.Name)
		if err := mask.UnmarshalBinary(s.Mask); err != nil {
			return nil, err
		}
		if mask = mask.Carry(drawnOn, &scan.Volumes[0].Header); scan.Masks[class] != nil {
			mask = mask.Union(scan.Masks[class])
		}
		scan.Masks[class] = mask
	}
	return scan, nil
}

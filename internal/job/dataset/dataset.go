// Package dataset finds and reads the scans that a recipe names: files, and the series on which
// users have saved structures.
package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"voxroom/config"
	"voxroom/internal/api"
	"voxroom/internal/job/read"
	"voxroom/internal/volume"
	"voxroom/pipeline/train"
)

// Finder turns a recipe's [[scans]] into sources.
type Finder struct {
	Recipe *config.Recipe
	Folder string // that relative paths start from
	Daemon *api.Client
	Warn   func(source, warning string)
}

// Sources lists the scans. It checks that their files exist, and reads none.
func (f Finder) Sources(ctx context.Context) (sources []train.Source, err error) {
	for _, scans := range f.Recipe.Scans {
		var found []train.Source
		if scans.Saved {
			found, err = f.saved(ctx)
		} else {
			found, err = f.files(ctx, scans)
		}
		if err != nil {
			return nil, err
		}
		sources = append(sources, found...)
	}
	return sources, nil
}

func within(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

func (f Finder) files(ctx context.Context, scans config.RecipeScans) (sources []train.Source, err error) {
	if scans.Each == "" {
		source, err := f.source(ctx, scans, scans.Patient, f.Folder)
		return []train.Source{source}, err
	}
	parent := within(f.Folder, scans.Each)
	entries, err := os.ReadDir(parent)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		folder := filepath.Join(parent, entry.Name())
		if info, err := os.Stat(folder); strings.HasPrefix(entry.Name(), ".") || err == nil && !info.IsDir() {
			continue
		}
		source, err := f.source(ctx, scans, entry.Name(), folder)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	if sources == nil {
		return nil, fmt.Errorf("%q holds no folder; each needs one for every patient", parent)
	}
	return sources, nil
}

func (f Finder) source(ctx context.Context, scans config.RecipeScans, patient, folder string) (train.Source, error) {
	var paths []string
	for _, name := range append(slices.Clone(scans.Images), scans.Labels) {
		paths = append(paths, within(folder, name))
		if _, err := os.Stat(paths[len(paths)-1]); err != nil {
			return train.Source{}, err
		}
	}
	images, labelFile := paths[:len(paths)-1], paths[len(paths)-1]
	return train.Source{Patient: patient, Name: images[0], Read: func() (*train.Scan, error) {
		scan := &train.Scan{}
		var first volume.Identity
		for i, path := range images {
			v, identity, err := f.readImage(ctx, path)
			if i == 0 {
				first = identity
			} else if err == nil && identity.PatientID != first.PatientID {
				err = errors.New("its patient ID differs from the first channel's")
			}
			if err != nil {
				return nil, fmt.Errorf("channel %d: %w", i+1, err)
			}
			scan.Volumes = append(scan.Volumes, v)
		}
		if scans.Labels == "" {
			return scan, nil
		}
		if err := f.readLabels(ctx, scan, first, labelFile, scans.Only); err != nil {
			return nil, fmt.Errorf("labels %q: %w", labelFile, err)
		}
		return scan, nil
	}}, nil
}

// readImage returns the representative volume of the only series under path.
func (f Finder) readImage(ctx context.Context, path string) (v *volume.Volume, identity volume.Identity, err error) {
	_, err = read.Reader{}.Only(ctx, path, func(read.Series) bool { return true }, func(series read.Series) (err error) {
		for _, warning := range series.AllWarnings() {
			f.Warn(path, warning)
		}
		stored := series.Volumes[series.Representative]
		v, identity = &volume.Volume{Header: stored.Header}, series.Entries[0].Identity
		v.Data, err = os.ReadFile(stored.Base + volume.SamplesSuffix)
		return err
	})
	return v, identity, err
}

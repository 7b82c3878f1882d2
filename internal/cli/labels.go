package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"voxroom/ingest/input"
	"voxroom/internal/api"
	"voxroom/internal/job/labels"
)

type labelImporter struct {
	request labels.Request
	volume  int
	dryRun  bool
}

func newLabels() *cobra.Command {
	l := &labelImporter{}
	cmd := &cobra.Command{
		Use:   "labels ID FILE...",
		Short: "Import label files (NIfTI, HDF5, DICOM SEG) as structures of a series",
		Long: "Import label files as structures of a series, placed by patient position: one for each segment or number.\n" +
			"If any file belongs to another patient or frame of reference, or cannot be read, nothing is imported.",
		Args: cobra.MinimumNArgs(2),
	}
	flags := cmd.Flags()
	flags.BoolVar(&l.request.Trust, "trust", false, "vouch for files that cannot show that they are this scan's; their structures are flagged for review")
	flags.BoolVar(&l.request.FileNames, "file-names", false, "name structures by their files' whole names, which must name no patient (default: by their terms of anatomy)")
	flags.IntVar(&l.volume, "volume", 0, "which of the series' volumes, from 1 (default: the one that is analysed)")
	flags.BoolVar(&l.dryRun, "dry-run", false, "save nothing; with --json, print the masks too")
	flags.StringVar(&l.request.HDF5.Dataset, "hdf5-dataset", "", "the labels' data set in an HDF5 `file`")
	flags.StringVar(&l.request.HDF5.Axes, "hdf5-axes", "", "its `axes`, slowest first, such as zyx")
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		found, err := l.run(cmd.Context(), client, args[0], args[1:])
		return found, func(w io.Writer) {
			for _, warning := range found.Warnings {
				cmd.PrintErrln("warning:", warning)
			}
			for _, s := range found.Structures {
				printCells(w, s.ID, s.Name)
			}
		}, err
	})
}

func (l *labelImporter) run(ctx context.Context, client *api.Client, id string, files []string) (all api.Labels, err error) {
	if key, remedy := l.request.HDF5.Fault(); key != "" {
		return all, usageError{fmt.Errorf("--hdf5-axes: %s", remedy)}
	}
	row, err := client.Series(ctx, id)
	if err != nil {
		return all, err
	}
	ref := api.VolumeRef{Series: row.ID, Revision: row.Revision, Index: row.Representative}
	if !row.Viewable {
		return all, fmt.Errorf("the series %s has no images to lay labels on: it is %s", id, row.State)
	} else if l.volume < 0 || l.volume > row.Volumes {
		return all, usageError{fmt.Errorf("--volume must be from 1 to %d", row.Volumes)}
	} else if l.volume > 0 {
		ref.Index = l.volume - 1
	}
	if l.request.Scan, err = client.Header(ctx, ref); err != nil {
		return all, err
	}
	kept, err := client.Structures(ctx, id)
	if err != nil {
		return all, err
	}
	all = api.Labels{Structures: []api.Structure{}, Warnings: []string{}}
	namesakes := map[string]int{}
	for _, file := range files {
		l.request.File, l.request.Identity, l.request.Earlier = input.Path(file), row.Identity, len(kept)+len(all.Structures)
		found, err := labels.Read(ctx, l.request)
		if err != nil {
			return all, fmt.Errorf("%q: %w", file, err)
		}
		all.Warnings = append(all.Warnings, found.Warnings...)
		if slices.ContainsFunc(found.Structures, func(s api.Structure) bool { return !found.Named && strings.HasPrefix(s.Name, labels.Nameless) }) {
			all.Warnings = append(all.Warnings, "a file's name has no term of anatomy, and was not used because it may name a patient")
		}
		for _, s := range found.Structures {
			if namesakes[s.Name]++; namesakes[s.Name] > 1 && !found.Named {
				s.Name += fmt.Sprintf(" (%d)", namesakes[s.Name])
			}
			s.Series, s.Revision, s.Volume = ref.Series, ref.Revision, ref.Index
			if known, err := alreadyKept(ctx, client, kept, s); err != nil {
				return all, err
			} else if known {
				all.Warnings = append(all.Warnings, fmt.Sprintf("%q is there already, voxel for voxel", s.Name))
			} else {
				all.Structures = append(all.Structures, s)
			}
		}
	}
	for n := 0; n < len(all.Structures) && !l.dryRun; n++ {
		if all.Structures[n], err = client.SaveStructure(ctx, all.Structures[n]); err != nil {
			return all, fmt.Errorf("%d of %d structures were saved; the same command adds the rest: %w", n, len(all.Structures), err)
		}
	}
	return all, nil
}

func alreadyKept(ctx context.Context, client *api.Client, kept []api.Structure, s api.Structure) (bool, error) {
	for _, namesake := range slices.DeleteFunc(slices.Clone(kept), func(k api.Structure) bool { return k.Name != s.Name || k.Ref() != s.Ref() }) {
		stored, err := client.Structure(ctx, namesake.ID)
		if err != nil || bytes.Equal(stored.Mask, s.Mask) {
			return err == nil, err
		}
	}
	return false, nil
}

package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
	"voxroom/internal/explore/mesh"
	"voxroom/internal/explore/quantify"
	"voxroom/internal/export"
	"voxroom/internal/volume"
	"voxroom/viewer/sheet"
)

type exporter struct {
	out, spacing        string
	formats, structures []string
	window              []float64
	stepped             bool
}

func newExport() *cobra.Command {
	e := &exporter{}
	cmd := &cobra.Command{
		Use:   "export ID --out DIR",
		Short: "Write a series' structures as NIfTI labels, STL, PNG, CSV and DICOM SEG",
		Long: "Write a series' structures into a new folder in DIR, named after the series' ID. Nothing is replaced.\n" +
			"The SEG names the patient; no other file does. Each export is entered in the audit trail.",
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&e.out, "out", "", "`folder` in which the new one is made")
	flags.StringSliceVar(&e.formats, "format", nil, "any of nifti, stl, png, csv and seg (default: all that the scan allows)")
	flags.StringArrayVar(&e.structures, "structure", nil, "a structure's `name` or ID; repeatable (default: all)")
	flags.StringVar(&e.spacing, "spacing", "", "a voxel's `size` for this export, where the scan gives none: \"5 nm\", \"0.5 x 0.5 x 2 mm\"")
	flags.Float64SliceVar(&e.window, "window", nil, "the pictures' `level,width` (default: the scan's own)")
	flags.BoolVar(&e.stepped, "no-smoothing", false, "leave the voxels' steps in the surfaces")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		files, err := e.run(cmd, client, args[0])
		return map[string][]string{"files": files}, func(w io.Writer) {
			for _, file := range files {
				printCells(w, file)
			}
		}, err
	})
}

func (e *exporter) options() (o export.Options, spacing volume.Vec, err error) {
	for _, name := range e.formats {
		format := export.Format(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(export.Formats, format) {
			return o, spacing, fmt.Errorf("--format %q is none of %v", name, export.Formats)
		} else if !slices.Contains(o.Formats, format) {
			o.Formats = append(o.Formats, format)
		}
	}
	if e.window != nil && (len(e.window) != 2 || e.window[1] <= 0 || !volume.Finite(e.window[0]+e.window[1])) {
		return o, spacing, fmt.Errorf("--window takes a level and a width, such as 40,400, and not %v", e.window)
	}
	if o.Finish = mesh.Finish(!e.stepped); e.spacing != "" {
		spacing, err = quantify.ParseSpacing(e.spacing)
	}
	return o, spacing, err
}

func (e *exporter) run(cmd *cobra.Command, client *api.Client, id string) (files []string, err error) {
	options, spacing, err := e.options()
	if err != nil {
		return nil, usageError{err}
	}
	ctx := cmd.Context()
	row, chosen, err := chooseStructures(cmd, client, id, e.structures)
	if err != nil {
		return nil, err
	}
	for _, ofVolume := range chosen {
		set, err := fetchSet(ctx, client, row, ofVolume)
		if err != nil {
			return nil, err
		}
		if e.spacing != "" && set.Volume.Geometry.Scaled {
			return nil, usageError{fmt.Errorf("--spacing is for scans that give none, and this one's is %.4g mm", set.Volume.Grid().Spacing())}
		}
		o := options
		if o.Formats == nil {
			noSEG := export.CanSEG(&set.Volume.Header, row.Identity)
			if noSEG != nil && set.Volume.Sources != nil {
				cmd.PrintErrln("warning: no SEG:", noSEG)
			}
			o.Formats = slices.DeleteFunc(slices.Clone(export.Formats), func(f export.Format) bool { return f == export.SEG && noSEG != nil })
		}
		o.Draw = sheet.Drawer(e.chooseWindow(ctx, client, set), false)
		if first, end := set.SlicesNeeded(o.Formats); first < end {
			size := set.Volume.SliceBytes()
			set.Volume.Data = volume.Allocate(set.Volume.Bytes()) // only the pages that are filled take memory
			if err := client.ReadVoxels(ctx, ofVolume[0].Ref(), int64(first*size), set.Volume.Data[first*size:end*size]); err != nil {
				return nil, err
			}
		}
		if set.Volume = quantify.WithSpacing(quantify.WithSpacing(set.Volume, spacing), row.Spacing); !set.Volume.Geometry.Scaled {
			cmd.PrintErrln("warning: the scan gives no spacing, so sizes are in voxels; see --spacing")
		}
		folder, err := set.Write(ctx, client, e.out, o)
		if err != nil {
			return nil, err
		}
		written, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, file := range written {
			files = append(files, filepath.Join(folder, file.Name()))
		}
	}
	return files, nil
}

// chooseWindow returns the flag's window, else the model's if the files give none, else one of no width.
func (e *exporter) chooseWindow(ctx context.Context, client *api.Client, set *export.Set) volume.Window {
	if e.window != nil {
		return volume.Window{Center: e.window[0], Width: e.window[1]}
	}
	if set.Volume.Windows == nil && set.Series.Analysis != "" {
		if a, err := client.Analysis(ctx, set.Series.Analysis); err == nil && len(a.Windows) > 0 {
			return a.Windows[0]
		}
	}
	return volume.Window{}
}

// chooseStructures returns a series, and the structures with the given names or IDs, or else all,
// in a list for each volume that has any.
func chooseStructures(cmd *cobra.Command, client *api.Client, id string, wanted []string) (row api.Series, chosen [][]api.Structure, err error) {
	if row, err = client.Series(cmd.Context(), id); err != nil {
		return row, nil, err
	}
	all, err := client.Structures(cmd.Context(), id)
	if err != nil {
		return row, nil, err
	} else if len(all) == 0 {
		return row, nil, fmt.Errorf("the series %s has no structures: keep some in the viewer, or import them with 'voxroom labels'", id)
	}
	is := func(s api.Structure, name string) bool { return s.ID == name || s.Name == name }
	for _, name := range wanted {
		if !slices.ContainsFunc(all, func(s api.Structure) bool { return is(s, name) }) {
			var names []string
			for _, s := range all {
				names = append(names, s.Name)
			}
			return row, nil, fmt.Errorf("the series has no structure %q, but %q", name, names)
		}
	}
	for _, s := range all {
		if len(wanted) > 0 && !slices.ContainsFunc(wanted, func(name string) bool { return is(s, name) }) {
			continue
		}
		if s.Review {
			cmd.PrintErrf("warning: %q is flagged for review\n", s.Name)
		}
		if n := slices.IndexFunc(chosen, func(list []api.Structure) bool { return list[0].Volume == s.Volume }); n >= 0 {
			chosen[n] = append(chosen[n], s)
		} else {
			chosen = append(chosen, []api.Structure{s})
		}
	}
	return row, chosen, nil
}

// fetchSet returns structures of one volume with their masks, and the volume without its samples.
func fetchSet(ctx context.Context, client *api.Client, row api.Series, listed []api.Structure) (*export.Set, error) {
	header, err := client.Header(ctx, listed[0].Ref())
	if err != nil {
		return nil, err
	}
	set := &export.Set{Series: row, Volume: &volume.Volume{Header: header}}
	for _, s := range listed {
		stored, err := client.Structure(ctx, s.ID)
		if err == nil {
			err = set.Add(stored)
		}
		if err != nil {
			return nil, err
		}
	}
	return set, nil
}

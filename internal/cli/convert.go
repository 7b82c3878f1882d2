package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"voxroom/config"
	"voxroom/ingest"
	"voxroom/internal/job/read"
	"voxroom/internal/volume"
)

type convertedVolume struct {
	File     string   `json:"file"`
	Warnings []string `json:"warnings"`
	Source   string   `json:"source"`
	Series   string   `json:"series,omitempty"` // DICOM's UID
	Label    string   `json:"label,omitempty"`
}

type unconverted struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

type conversion struct {
	Volumes []convertedVolume `json:"volumes"`
	Skipped []unconverted     `json:"skipped"`
	Damaged []unconverted     `json:"damaged"`
}

func newConvert() *cobra.Command {
	var out string
	var asJSON bool
	var hints config.HDF5Hints
	cmd := &cobra.Command{
		Use:   "convert PATH... --out DIR",
		Short: "Write each 3D volume under the paths as a NIfTI file",
		Long: "Reads DICOM, NIfTI and HDF5 files, folders and zip archives, and writes one uncompressed .nii for each\n" +
			"3D volume (time point, echo, channel). 2D images are skipped. No existing file is replaced.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if key, remedy := hints.Fault(); key != "" {
				return usageError{fmt.Errorf("--hdf5-%s: %s", strings.TrimSuffix(key, "_mm"), remedy)}
			}
			if err := os.MkdirAll(out, 0o777); err != nil {
				return err
			}
			c := conversion{Volumes: []convertedVolume{}, Skipped: []unconverted{}, Damaged: []unconverted{}}
			reader := read.Reader{Options: ingest.Options{HDF5: hints}, Scratch: out, NIfTI: true}
			problems, err := reader.Walk(cmd.Context(), paths, func(s read.Series) error { return c.add(s, out) })
			if err != nil {
				return err
			}
			for _, p := range problems {
				list := &c.Skipped
				if p.Status == ingest.Damaged {
					list = &c.Damaged
				}
				*list = append(*list, unconverted{p.String(), p.Reason})
			}
			if asJSON {
				return errors.Join(printJSON(cmd, c), read.Failed(problems))
			}
			c.print(cmd)
			return read.Failed(problems)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "folder for the NIfTI files")
	flags.BoolVar(&asJSON, "json", false, "print the result as JSON")
	flags.StringVar(&hints.Dataset, "hdf5-dataset", "", "the one HDF5 data set to read, such as /raw")
	flags.StringVar(&hints.Axes, "hdf5-axes", "", "stored axes of HDF5 data sets that name none, slowest first, such as zyxc")
	flags.Float64SliceVar(&hints.Spacing, "hdf5-spacing", nil, "voxel size x,y,z in mm of HDF5 data sets that give none")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

// add moves a series' files from the worker's folder to their names in out.
func (c *conversion) add(s read.Series, out string) error {
	name, flat := seriesName(s), map[string]int{}
	for i, v := range s.Volumes {
		if v.Header.Flat {
			reason := strings.Join(slices.Concat([]string{"2D, not a volume"}, v.Header.Warnings), "; ")
			if flat[reason]++; flat[reason] == 1 {
				c.Skipped = append(c.Skipped, unconverted{s.Source, reason})
			}
			continue
		}
		numbered := name
		if len(s.Volumes) > 1 {
			numbered += fmt.Sprintf("_%0*d", len(strconv.Itoa(len(s.Volumes))), i+1)
		}
		base, err := freeBase(filepath.Join(out, numbered), read.NIfTISuffix)
		if err != nil {
			return err
		}
		file := base + read.NIfTISuffix
		if err := os.Rename(v.Base+read.NIfTISuffix, file); err != nil {
			return err
		}
		warnings := append(append([]string{}, s.Warnings...), v.Header.Warnings...)
		c.Volumes = append(c.Volumes, convertedVolume{file, append(warnings, exportWarnings(&v.Header)...), s.Source, s.Entries[0].Identity.SeriesUID, v.Header.Label})
	}
	return nil
}

// exportWarnings names what a NIfTI file cannot hold.
func exportWarnings(h *volume.Header) (warnings []string) {
	if !h.Geometry.Regular() {
		grid := h.Grid()
		warning := fmt.Sprintf("resampled to %d even slices, %.4g mm apart", grid.Dims[2], grid.Steps[2].Dot(h.Geometry.Normal()))
		if len(h.Geometry.Holes) > 0 {
			warning += "; missing slices are left blank, at the lowest value"
		}
		warnings = append(warnings, warning)
	}
	if !h.Geometry.Scaled {
		warnings = append(warnings, "the voxel size is unknown: the file's 1 × 1 × 1 is a stand-in")
	}
	if h.Inverted {
		warnings = append(warnings, "MONOCHROME1: low values are meant to be shown white")
	}
	if h.Lossy {
		warnings = append(warnings, "the source was compressed with loss")
	}
	return warnings
}

func (c *conversion) print(cmd *cobra.Command) {
	for _, v := range c.Volumes {
		fmt.Fprintln(cmd.OutOrStdout(), v.File)
		for _, warning := range v.Warnings {
			cmd.PrintErrf("warning: %s: %s\n", filepath.Base(v.File), warning)
		}
	}
	for _, s := range c.Skipped {
		cmd.PrintErrf("skipped: %q: %s\n", s.Path, s.Reason)
	}
	for _, d := range c.Damaged {
		cmd.PrintErrf("damaged: %q: %s\n", d.Path, d.Reason)
	}
}

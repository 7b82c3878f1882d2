package export

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"

	"voxroom/internal/explore/quantify"
)

// writeTable writes a row for each structure, and below it one for each of its connected objects.
// The units suit the whole scan, so that a column has only one.
func (s *Set) writeTable(w io.Writer) error {
	// Without this mark, Excel reads names and units in the machine's own code page.
	if _, err := io.WriteString(w, "\uFEFF"); err != nil {
		return err
	}
	grid := s.Volume.Grid()
	bulk := quantify.VolumeUnit(float64(grid.Voxels())*grid.VoxelVolume(), grid.Known)
	length := quantify.LengthUnit(float64(grid.Dims[0])*grid.Spacing()[0], grid.Known)
	rows := [][]string{{
		"series", "number", "name", "object", "voxels", "volume", "volume_unit", "mean", "sd", "value_unit",
		"longest_diameter", "diameter_unit", "colour", "label_file", "needs_review",
	}}
	files := s.labelFiles()
	for n, one := range s.Structures {
		add := func(object string, f quantify.Figures) {
			rows = append(rows, []string{
				asText(s.Series.ID), strconv.Itoa(n + 1), asText(one.Name), object, strconv.Itoa(f.Voxels),
				figure(f.Volume / bulk.Size), bulk.Name, figure(f.Mean), figure(f.SD), asText(s.Volume.Unit),
				figure(f.Diameter / length.Size), length.Name, fmt.Sprintf("#%x", one.Colour), files[n], strconv.FormatBool(one.Review),
			})
		}
		add("all", quantify.Whole(s.Volume, one.Voxels))
		for object, f := range quantify.Objects(s.Volume, one.Voxels) {
			add(strconv.Itoa(object+1), f)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func figure(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return strconv.FormatFloat(value, 'g', 7, 64)
}

var (
	// A spreadsheet set to another separator starts a cell in the middle of ours.
	formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[-=+@＝＋－＠])`)
	numberOrDate = regexp.MustCompile(`^[\s$€£(.]*\d[\d\s.,:/%)+eE-]*$`)
)

// asText puts an apostrophe before what a spreadsheet would run as a formula, or take for a number or a date.
func asText(text string) string {
	if numberOrDate.MatchString(text) {
		return "'" + text
	}
	return formulaStart.ReplaceAllString(text, "$1'$2")
}

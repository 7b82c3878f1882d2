package viewer

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"voxroom/internal/volume"
)

// PersonName writes a DICOM name for people: "Family, Given Middle", then its other scripts.
func PersonName(name string) string {
	var scripts []string
	for script := range strings.SplitSeq(name, "=") {
		family, rest, _ := strings.Cut(script, "^")
		if written := join(", ", strings.TrimSpace(family), strings.Join(strings.Fields(strings.ReplaceAll(rest, "^", " ")), " ")); written != "" {
			scripts = append(scripts, written)
		}
	}
	return strings.Join(scripts, " / ")
}

// Date writes a DICOM date with the month in letters, which no country misreads.
func Date(dicom string) string {
	if day, err := time.Parse("20060102", dicom); err == nil {
		return day.Format("2 Jan 2006")
	}
	return dicom
}

// Number writes a value with three significant digits, or more before the point.
func Number(value float64) string {
	size := math.Abs(value)
	text := strconv.FormatFloat(value, 'g', 3, 64)
	if size >= 100 && size < 1e10 {
		text = strconv.FormatFloat(value, 'f', 0, 64)
	}
	if size == 0 {
		return "0"
	}
	return strings.Replace(text, "-", "−", 1)
}

// Length writes a length of patient space in a unit that suits it.
func Length(mm float64, known volume.Known) string {
	switch {
	case !known.Scaled:
		return Number(mm) + " voxels"
	case mm < 0.9995e-3:
		return Number(mm*1e6) + " nm"
	case mm < 0.09995:
		return Number(mm*1e3) + " µm"
	}
	return Number(mm) + " mm"
}

// Bulk writes the volume of so many voxels of a grid, in a unit that suits it.
func Bulk(voxels int, g volume.Grid) string {
	mm3 := float64(voxels) * g.VoxelVolume()
	switch {
	case !g.Scaled:
		return strconv.Itoa(voxels) + " voxels"
	case mm3 < 1e-12:
		return Number(mm3*1e18) + " nm³"
	case mm3 < 1e-3:
		return Number(mm3*1e9) + " µm³"
	case mm3 < 100:
		return Number(mm3) + " mm³"
	}
	return Number(mm3/1000) + " mL"
}

// Plural writes a count of things.
func Plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}

// dot separates the facts on one line.
const dot = "  ·  "

// Dotted writes the facts that are not empty on one line.
func Dotted(facts ...string) string { return join(dot, facts...) }

// join joins the parts that are not empty, on one line whatever a file put in them.
func join(separator string, parts ...string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, strings.Join(present(parts...), separator))
}

func present(parts ...string) []string {
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}

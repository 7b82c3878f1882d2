package viewer

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"voxroom/internal/explore/quantify"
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

// Bulk writes the volume of so many voxels of a grid, in a unit that suits it.
func Bulk(voxels int, g volume.Grid) string {
	return quantify.Bulk(float64(voxels)*g.VoxelVolume(), g.Known)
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

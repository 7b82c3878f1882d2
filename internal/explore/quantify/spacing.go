package quantify

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"voxroom/internal/volume"
)

var (
	// One number, or three, and one unit. A comma between digits is a decimal point unless it parts three numbers.
	spacingText = regexp.MustCompile(`^([\d.,x×*;\s]+?)\s*(nm|[uµμ]m|microns?|mm|cm)$`)
	separators  = regexp.MustCompile(`\s*[x×*;]\s*|,?\s+`)
	millimetres = map[string]float64{"nm": 1e-6, "um": 1e-3, "µm": 1e-3, "μm": 1e-3, "micron": 1e-3, "microns": 1e-3, "mm": 1, "cm": 10}
)

// ParseSpacing reads a voxel's size as a person types it, "5 nm" or "0.5 x 0.5 x 2 mm", and returns
// the millimetres between columns, rows and slices.
func ParseSpacing(text string) (spacing volume.Vec, err error) {
	refusal := fmt.Errorf("%q is no voxel size: give one number or three, and nm, µm, mm or cm, as in \"5 nm\" or \"0.5 x 0.5 x 2 mm\"", text)
	match := spacingText.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), " ")))
	if match == nil {
		return spacing, refusal
	}
	numbers := separators.Split(match[1], -1)
	if len(numbers) == 1 && strings.Count(match[1], ",") == 2 {
		numbers = strings.Split(match[1], ",")
	}
	if len(numbers) != 1 && len(numbers) != 3 {
		return spacing, refusal
	}
	for axis := range spacing {
		size, err := strconv.ParseFloat(strings.Replace(numbers[axis%len(numbers)], ",", ".", 1), 64)
		if spacing[axis] = size * millimetres[match[2]]; err != nil {
			return volume.Vec{}, refusal
		}
		if spacing[axis] < 1e-9 || spacing[axis] > 1e3 {
			return volume.Vec{}, fmt.Errorf("%q is no voxel size: each side must be between 0.001 nm and a metre", text)
		}
	}
	return spacing, nil
}

// WithSpacing returns the volume with an entered spacing, in mm, if its file gave none. It shares
// the samples. A spacing of zero is none.
func WithSpacing(v *volume.Volume, spacing volume.Vec) *volume.Volume {
	grid := volume.SpacedGrid(v.Dims, spacing)
	if v.Geometry.Scaled || !grid.Scaled {
		return v
	}
	spaced := *v
	spaced.Geometry, spaced.Thickness = grid.Geometry(), spacing[2]
	return &spaced
}

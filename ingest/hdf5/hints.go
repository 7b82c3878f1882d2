package hdf5

import (
	"fmt"
	"slices"
	"strings"

	"voxroom/internal/volume"
)

// Hints supplies what HDF5 files leave out. A file's own attributes come first.
type Hints struct {
	// Dataset is the one data set to read, such as "/raw". Empty means every one that is a volume.
	Dataset string `json:"dataset,omitempty" toml:"dataset"`
	// Spacing is the size of a voxel along x, y and z, in mm. Empty means unknown.
	Spacing []float64 `json:"spacing,omitempty" toml:"spacing_mm"`
	// Axes names the stored axes, slowest first, from t, c, z, y and x. Empty means "…zyx".
	Axes string `json:"axes,omitempty" toml:"axes"`
}

// Validate reports hints that no file could follow.
func (h Hints) Validate() error {
	if len(h.Spacing) != 0 && (len(h.Spacing) != 3 || slices.ContainsFunc(h.Spacing, func(x float64) bool { return x <= 0 || !volume.Finite(x) })) {
		return fmt.Errorf("the HDF5 spacing %v is not three positive lengths: x, y and z in mm", h.Spacing)
	}
	if h.Axes != "" && (!validAxes(strings.ToLower(h.Axes)) || !strings.ContainsAny(h.Axes, "zZ")) {
		return fmt.Errorf("the HDF5 axes %q must name z, y and x, and may name t and c, each once", h.Axes)
	}
	return nil
}

func validAxes(axes string) bool {
	for _, axis := range axes {
		if !strings.ContainsRune("tczyx", axis) || strings.Count(axes, string(axis)) > 1 {
			return false
		}
	}
	return strings.Contains(axes, "x") && strings.Contains(axes, "y")
}

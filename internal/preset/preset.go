// Package preset is how a model has its scans shown. A model file states it, and each analysis carries a copy.
package preset

import (
	"encoding/hex"
	"slices"
	"strings"
)

// View is how a scan opens. The zero View shows, from the front, the nodes of the tree that stand out.
type View struct {
	// Mode says what the 3D view draws. It is one of Modes; empty means [Standouts].
	Mode string `json:"mode,omitempty" toml:"mode,omitempty"`
	// From is the side of the patient on which the camera stands. It is one of Sides; empty means the front.
	From string `json:"from,omitempty" toml:"from,omitempty"`
	// Tilt raises the camera from there, in degrees.
	Tilt float64 `json:"tilt,omitempty" toml:"tilt,omitempty"`
	// Cut is the slice at which the 3D view is cut open. It is one of Cuts; empty means none.
	Cut string `json:"cut,omitempty" toml:"cut,omitempty"`
	// Inverted shows high values dark, on the slices and in a projection.
	Inverted bool `json:"inverted,omitempty" toml:"inverted,omitempty"`
}

// What the 3D view may draw. Only Standouts opens with nodes of the tree shown, in 3D or on the slices.
const (
	Standouts  = "standouts"  // the nodes of the tree that are brighter than the rest
	Structures = "structures" // the named structures that are Shown
	Grey       = "grey"       // the values themselves, shaded
	MIP        = "mip"        // the highest value along each ray
)

// The values that a View's fields may have.
var (
	Modes = []string{Standouts, Structures, Grey, MIP}
	Sides = []string{"front", "back", "left", "right", "above", "below"}
	Cuts  = []string{"axial", "coronal", "sagittal"}
)

// Structure is a named set of voxels: those of some of the network's classes, those of an organ, or those in a range of values.
type Structure struct {
	Name    string  `json:"name" toml:"name"`
	Colour  string  `json:"colour" toml:"colour"`             // "#rrggbb"
	Opacity float64 `json:"opacity" toml:"opacity,omitempty"` // in 3D: above 0, and up to 1
	// Shown structures are drawn in 3D on opening, in place of the image or as a MIP's tint. Research output never is.
	Shown bool `json:"shown,omitempty" toml:"shown,omitempty"`

	Classes []string `json:"classes,omitempty" toml:"classes,omitempty"`
	// Organ, one of Organs, is found by its shape in the image.
	Organ string `json:"organ,omitempty" toml:"organ,omitempty"`
	// Low and High bound the range; nil leaves that end open.
	Low  *float64 `json:"low,omitempty" toml:"low,omitempty"`
	High *float64 `json:"high,omitempty" toml:"high,omitempty"`
	// Scale, one of Scales, says what Low and High are in a model file. In an analysis it is empty:
	// they are real-world values.
	Scale string `json:"scale,omitempty" toml:"scale,omitempty"`
}

// Brain is the organ of an MR of the head.
const Brain = "brain"

// Organs lists those that can be found without a network.
var Organs = []string{Brain}

// The scales of a range.
const (
	Hounsfield = "hounsfield" // left out of the analysis of a scan that is not in HU
	Percentile = "percentile" // of the values of the body
	OfMaximum  = "maximum"    // per cent of the highest value
)

// Scales lists the scales. With none, a range is in the scan's own values.
var Scales = []string{Hounsfield, Percentile, OfMaximum}

// Holds reports whether a real-world value is at least Low and under High.
func (s *Structure) Holds(value float64) bool {
	return s.Classes == nil && s.Organ == "" && value == value && (s.Low == nil || value >= *s.Low) && (s.High == nil || value < *s.High)
}

// ClassTable tells, for each value of a class array, whether it belongs. names are the analysis's Classes.
func (s *Structure) ClassTable(names []string) (table [256]bool) {
	for number, name := range names {
		table[number] = slices.Contains(s.Classes, name)
	}
	return table
}

// RGB returns red, green and blue from 0 to 1, and whether Colour is well formed.
func (s *Structure) RGB() (rgb [3]float32, ok bool) {
	digits, marked := strings.CutPrefix(s.Colour, "#")
	bytes, err := hex.DecodeString(digits)
	if !marked || err != nil || len(bytes) != len(rgb) {
		return rgb, false
	}
	for i, b := range bytes {
		rgb[i] = float32(b) / 255
	}
	return rgb, true
}

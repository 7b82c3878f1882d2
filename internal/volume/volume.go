// Package volume holds voxels together with their place in the patient.
//
// Patient space is DICOM's: LPS in millimetres, so x runs to the patient's left, y to the back and
// z to the head. Voxel space counts columns, rows and slices, with whole numbers at voxel centres.
package volume

import (
	"errors"
	"fmt"
)

// Volume is one 3D stack of values.
type Volume struct {
	Header
	// Data holds the stored samples, little-endian: channel fastest, then column, row and slice.
	Data []byte
}

// Header is all that is known of a volume besides its samples. It names no patient.
type Header struct {
	Dims     [3]int     `json:"dims"` // columns, rows, slices
	Type     SampleType `json:"sampleType"`
	Channels int        `json:"channels"` // 1, or 3 for 8-bit RGB
	Geometry Geometry   `json:"geometry"`
	// Rescale turns each slice's samples into real-world values. Nil means that they already are.
	Rescale []Rescale `json:"rescale,omitempty"`
	// Sources names the DICOM image behind each slice; nil for other formats.
	Sources []SourceImage `json:"sources,omitempty"`

	// Label tells the volume from the others of its series: "t=2", "echo 1".
	Label string `json:"label,omitempty"`
	// Flat marks 2D pictures and cine loops, whose slices are frames and have no third dimension.
	Flat      bool     `json:"flat,omitempty"`
	Modality  string   `json:"modality,omitempty"`  // DICOM's code; empty if the file does not say
	Unit      string   `json:"unit,omitempty"`      // of real-world values, such as "HU"
	Thickness float64  `json:"thickness,omitempty"` // nominal, in mm; 0 if unknown
	Padding   *float64 `json:"padding,omitempty"`   // real-world value of voxels outside the scan
	Inverted  bool     `json:"inverted,omitempty"`  // MONOCHROME1: low values are shown white
	Lossy     bool     `json:"lossy,omitempty"`
	Windows   []Window `json:"windows,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

// Rescale maps a stored sample to the real-world value Slope·sample + Intercept.
type Rescale struct {
	Slope     float64 `json:"slope"`
	Intercept float64 `json:"intercept"`
}

// SourceImage identifies the DICOM image, or frame of one, that a slice came from.
type SourceImage struct {
	ClassUID    string `json:"classUID"`
	InstanceUID string `json:"instanceUID"`
	Frame       int    `json:"frame,omitempty"` // from 1; 0 for a single-frame image
}

// Window is a range of real-world values to spread from black to white.
type Window struct {
	Name   string  `json:"name,omitempty" toml:"name"`
	Center float64 `json:"center" toml:"center"`
	Width  float64 `json:"width" toml:"width"`
}

// New returns a one-channel volume of zeros on the grid.
func New(grid Grid, sampleType SampleType) *Volume {
	v := &Volume{Header: Header{Dims: grid.Dims, Type: sampleType, Channels: 1, Geometry: grid.Geometry()}}
	v.Data = make([]byte, v.Bytes())
	return v
}

// Voxels returns the number of voxels.
func (h *Header) Voxels() int { return h.Dims[0] * h.Dims[1] * h.Dims[2] }

// SliceBytes returns the size of one slice's samples.
func (h *Header) SliceBytes() int { return h.Dims[0] * h.Dims[1] * h.Channels * h.Type.Size() }

// Bytes returns the size of all samples.
func (h *Header) Bytes() int { return h.SliceBytes() * h.Dims[2] }

// SliceRescale returns the map from slice k's samples to real-world values.
func (h *Header) SliceRescale(k int) Rescale {
	if h.Rescale == nil {
		return Rescale{Slope: 1}
	}
	return h.Rescale[k]
}

// Validate reports a header whose parts contradict each other.
func (h *Header) Validate() error {
	switch {
	case min(h.Dims[0], h.Dims[1], h.Dims[2]) < 1:
		return fmt.Errorf("volume: size %v is empty", h.Dims)
	case h.Type.Size() == 0:
		return fmt.Errorf("volume: unknown sample type %q", h.Type)
	case h.Channels != 1 && (h.Channels != 3 || h.Type != Uint8):
		return fmt.Errorf("volume: %d channels of %s are neither grey nor 8-bit colour", h.Channels, h.Type)
	case h.Rescale != nil && len(h.Rescale) != h.Dims[2]:
		return errors.New("volume: not one rescale for each slice")
	case h.Sources != nil && len(h.Sources) != h.Dims[2]:
		return errors.New("volume: not one source image for each slice")
	}
	return h.Geometry.validate(h.Dims[2])
}

// Slice returns the stored samples of slice k, without copying.
func (v *Volume) Slice(k int) []byte {
	n := v.SliceBytes()
	return v.Data[k*n : (k+1)*n]
}

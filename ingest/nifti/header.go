// Package nifti reads NIfTI-1, NIfTI-2 and Analyze 7.5, and writes NIfTI-1.
//
// Volumes keep the file's own axis order: the column is the fastest axis.
package nifti

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

const (
	size1 = 348
	size2 = 540
)

// header1 is NIfTI-1's header, field for field. Analyze 7.5 agrees with it as far as the scale.
type header1 struct {
	Size         int32
	_            [36]byte
	Dim          [8]int16
	_            [12]byte
	Intent       int16
	Datatype     int16
	Bitpix       int16
	_            int16
	Pixdim       [8]float32
	Offset       float32
	Slope, Inter float32
	_            [3]byte
	Units        uint8
	High, Low    float32
	_            [16]byte
	Descrip      [80]byte
	_            [24]byte
	Qform, Sform int16
	Quatern      [6]float32
	Srow         [12]float32
	_            [16]byte
	Magic        [4]byte
}

// header2 is NIfTI-2's header. It can hold either version's values.
type header2 struct {
	Size         int32
	Magic        [4]byte
	_            [4]byte
	Datatype     int16
	_            int16
	Dim          [8]int64
	_            [24]byte
	Pixdim       [8]float64
	Offset       int64
	Slope, Inter float64
	High, Low    float64
	_            [32]byte
	Descrip      [80]byte
	_            [24]byte
	Qform, Sform int32
	Quatern      [6]float64 // b, c, d, then the origin
	Srow         [12]float64
	_            int32
	Units        int32
	Intent       int32
	_            [32]byte
}

func (h *header1) widen() header2 {
	wide := header2{
		Size: h.Size, Magic: h.Magic, Datatype: h.Datatype, Offset: int64(h.Offset), Descrip: h.Descrip,
		Slope: float64(h.Slope), Inter: float64(h.Inter), High: float64(h.High), Low: float64(h.Low),
		Qform: int32(h.Qform), Sform: int32(h.Sform), Units: int32(h.Units), Intent: int32(h.Intent),
	}
	convert(wide.Dim[:], h.Dim[:])
	convert(wide.Pixdim[:], h.Pixdim[:])
	convert(wide.Quatern[:], h.Quatern[:])
	convert(wide.Srow[:], h.Srow[:])
	return wide
}

func convert[To, From volume.Sample | int64](dst []To, src []From) {
	for i, x := range src {
		dst[i] = To(x)
	}
}

// The data types that are no plain sample type.
const (
	codeRGB    = 128
	codeInt64  = 1024
	codeUint64 = 1280
	codeRGBA   = 2304
)

var sampleTypes = map[int16]volume.SampleType{
	2: volume.Uint8, 4: volume.Int16, 8: volume.Int32, 16: volume.Float32, 64: volume.Float64,
	256: volume.Int8, 512: volume.Uint16, 768: volume.Uint32,
}

// Header describes a file's volumes.
type Header struct {
	// Paired is true if the samples lie in a second file, NAME.img.
	Paired bool

	fields     header2
	bigEndian  bool
	each       volume.Header // of every volume
	count      int
	voxelBytes int // as stored
}

// ErrNotNIfTI is the error for a file that does not start like a NIfTI or Analyze header.
var ErrNotNIfTI = errors.New("not a NIfTI file")

// ReadHeader reads the header, and no more, from a stream that [Unpack] returned.
func ReadHeader(r io.Reader) (*Header, error) {
	var start [4]byte
	_, err := io.ReadFull(r, start[:])
	little, big := binary.LittleEndian.Uint32(start[:]), binary.BigEndian.Uint32(start[:])
	if err != nil || little != size1 && little != size2 && big != size1 && big != size2 {
		return nil, ErrNotNIfTI
	}
	h := &Header{bigEndian: start[0] == 0}
	var order binary.ByteOrder = binary.LittleEndian
	if h.bigEndian {
		order = binary.BigEndian
	}
	r = io.MultiReader(bytes.NewReader(start[:]), r)
	if order.Uint32(start[:]) == size2 {
		err = binary.Read(r, order, &h.fields)
	} else {
		var narrow header1
		err = binary.Read(r, order, &narrow)
		h.fields = narrow.widen()
	}
	if err != nil {
		return nil, err
	}
	return h, h.interpret()
}

func (h *Header) interpret() error {
	f := &h.fields
	switch string(f.Magic[:]) {
	case "n+1\x00", "n+2\x00":
		// Some writers leave the offset 0; the samples then follow the extension flag.
		f.Offset = max(f.Offset, int64(f.Size)+4)
	case "ni1\x00", "ni2\x00":
		h.Paired = true
	default: // Analyze, whose orientation no two programs agree on
		h.Paired = true
		f.Qform, f.Sform, f.Units, f.Intent = 0, 0, 0, 0
	}
	if f.Offset < 0 || f.Offset > input.MaxVolumeBytes {
		return errors.New("the NIfTI header puts the samples at an impossible offset")
	}
	if f.Intent >= 3000 && f.Intent < 3100 {
		return input.Skip("a CIFTI matrix, not a volume")
	}
	if err := cmp.Or(h.readShape(), h.readType()); err != nil {
		return err
	}
	if err := input.CheckSize(h.each.Dims, h.voxelBytes, h.count); err != nil {
		return err
	}
	h.readScale()
	grid, warnings := f.grid(h.each.Dims)
	h.each.Geometry, h.each.Warnings = grid.Geometry(), warnings
	if h.each.Flat && grid.Scaled {
		h.each.Thickness = grid.Steps[2].Norm()
	}
	return h.each.Validate()
}

func (h *Header) readShape() error {
	rank := h.fields.Dim[0]
	if rank < 1 || rank > 7 {
		return fmt.Errorf("the NIfTI header gives %d dimensions", rank)
	}
	h.each.Dims, h.count = [3]int{1, 1, 1}, 1
	for axis, size := range h.fields.Dim[1 : rank+1] {
		switch {
		case size < 1:
			return fmt.Errorf("the NIfTI header gives a size of %d", size)
		case axis < 3:
			h.each.Dims[axis] = int(size)
		default:
			h.count = min(h.count*int(min(size, input.MaxVolumes+1)), input.MaxVolumes+1)
		}
	}
	if d := h.each.Dims; d[1] == 1 && (d[0] == 1 || d[2] == 1) {
		return input.Skip("a list of values, not an image")
	}
	h.each.Flat = h.each.Dims[2] == 1
	return nil
}

func (h *Header) readType() error {
	h.each.Channels = 1
	switch code := h.fields.Datatype; code {
	case codeRGB:
		h.each.Type, h.each.Channels, h.voxelBytes = volume.Uint8, 3, 3
	case codeRGBA:
		h.each.Type, h.each.Channels, h.voxelBytes = volume.Uint8, 3, 4
	case codeInt64, codeUint64:
		h.each.Type, h.voxelBytes = volume.Float64, 8
	default:
		h.each.Type = sampleTypes[code]
		if h.voxelBytes = h.each.Type.Size(); h.voxelBytes == 0 {
			return input.Refuse("NIfTI data type %d is not supported: only real numbers up to 64 bits and RGB are", code)
		}
	}
	return nil
}

func (h *Header) readScale() {
	f := &h.fields
	if h.each.Channels != 1 {
		return
	}
	if width := f.High - f.Low; width > 0 && volume.Finite(width) {
		h.each.Windows = []volume.Window{{Center: f.Low + width/2, Width: width}}
	}
	if f.Slope == 0 || !volume.Finite(f.Slope) {
		return
	}
	if !volume.Finite(f.Inter) {
		f.Inter = 0
	}
	h.each.SetRescale(volume.Rescale{Slope: f.Slope, Intercept: f.Inter})
}

package dicom

import (
	"errors"
	"fmt"
	"slices"

	"github.com/suyashkumar/dicom/pkg/tag"

	"voxroom/ingest/dicom/element"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// Segmentation is a DICOM SEG: binary, fractional or a label map. Its frames are parallel.
type Segmentation struct {
	Identity      volume.Identity
	SourceSeries  string // the UID of the series that it was made from, or empty
	Columns, Rows int
	Column, Row   volume.Vec // steps to the next column and row
	// Gap and Thickness are the frames' nominal ones, or 0.
	Gap, Thickness float64
	Origins        []volume.Vec // of each frame
	Segments       []Segment

	kind     string
	half     float64 // of a fractional segment's full value
	segments []int   // of each frame, unless it is a label map
	pixels   *pixelSource
}

// Segment is what a segmentation says of one of its structures.
type Segment struct {
	Number int
	Label  string
	Lab    []float64 // CIELab, each from 0 to 65535, or nil
}

// ParseSegmentation reads a segmentation's header.
func ParseSegmentation(opener *input.Opener, file input.File, h *input.Handle) (*Segmentation, error) {
	set, layout, err := element.Read(opener, h)
	switch {
	case err != nil:
		return nil, err
	case set.Code(tag.Modality) != "SEG" || !set.Has(tag.SegmentationType):
		return nil, input.Refuse("this DICOM file is no segmentation (SEG); its modality is %.16q", set.Code(tag.Modality))
	case layout.Pixels == nil:
		return nil, input.ErrCutShort
	}
	s := &Segmentation{
		Identity: identify(set), Columns: set.Int(tag.Columns, 0), Rows: set.Int(tag.Rows, 0),
		SourceSeries: set.Item(tag.ReferencedSeriesSequence).Code(tag.SeriesInstanceUID),
		kind:         set.Code(tag.SegmentationType), half: set.Number(tag.MaximumFractionalValue, 1) / 2,
	}
	for _, item := range set.Items(tag.SegmentSequence) {
		segment := Segment{Number: item.Int(tag.SegmentNumber, 0), Label: slices.Concat(item, set).Text(tag.SegmentLabel)}
		if lab := item.Numbers(tag.RecommendedDisplayCIELabValue); allFinite(lab, 3) {
			segment.Lab = lab
		}
		s.Segments = append(s.Segments, segment)
	}
	if err := s.placeFrames(set); err != nil {
		return nil, err
	}
	if set.Int(tag.BitsAllocated, 0) != 1 {
		if s.pixels, err = newPixelSource(opener, file, h.Version, set, layout); err == nil && s.pixels.channels != 1 {
			// A label map's palette only colours it.
			s.pixels.table, s.pixels.channels, s.pixels.sampleType = nil, 1, integerTypes[8*s.pixels.shape.SampleBytes][0]
		}
		return s, err
	}
	if layout.Pixels.Encapsulated || layout.BigEndian {
		return nil, input.Refuse("a binary segmentation must be little endian, and uncompressed or deflated")
	}
	if err := input.CheckSize([3]int{s.Columns, s.Rows, 1}, 1, 1); err != nil {
		return nil, err
	}
	// Frames padded to whole bytes, against the standard, would each be read a little further off.
	if have, want := layout.Pixels.Extents[0].Length, int64(len(s.Origins)*s.Columns*s.Rows+7)/8; have < want || have > want+1 {
		return nil, fmt.Errorf("the pixel data has %d bytes, where the header accounts for %d", have, want)
	}
	s.pixels = &pixelSource{layout: layout, opener: opener, file: file, version: h.Version}
	return s, nil
}

func (s *Segmentation) placeFrames(set element.Set) error {
	perFrame := set.Items(tag.PerFrameFunctionalGroupsSequence)
	if len(perFrame) == 0 || len(perFrame) != set.Int(tag.NumberOfFrames, 1) || min(s.Columns, s.Rows) < 1 {
		return errors.New("the header does not describe each frame")
	}
	shared := set.Item(tag.SharedFunctionalGroupsSequence).Flatten()
	for n, groups := range perFrame {
		attributes := append(groups.Flatten(), shared...)
		var p plane
		if err := p.readPlane(attributes); err != nil {
			return err
		} else if !p.placed {
			return input.Refuse("the segmentation does not say where its frames lie in the patient")
		}
		column, row := p.across.Scale(p.spacing[0]), p.down.Scale(p.spacing[1])
		if n == 0 {
			s.Column, s.Row, s.Gap, s.Thickness = column, row, p.gap, p.thickness
		} else if column.Sub(s.Column).Norm()+row.Sub(s.Row).Norm() > 1e-3*column.Norm() {
			return input.Refuse("the segmentation's frames differ in orientation or spacing")
		}
		s.Origins, s.segments = append(s.Origins, p.origin), append(s.segments, attributes.Int(tag.ReferencedSegmentNumber, 0))
		if s.kind != "LABELMAP" && s.segments[n] < 1 {
			return errors.New("a frame belongs to no segment")
		}
	}
	return nil
}

// ReadFrames visits the frames in the given order, each as its pixels' segment numbers, 0 for none.
// A fractional segment has the pixels that are more than half in it.
func (s *Segmentation) ReadFrames(order []int, visit func(frame int, numbers []float64) error) error {
	s.pixels.hold()
	defer s.pixels.release()
	numbers, stored := make([]float64, s.Columns*s.Rows), make([]byte, max(s.pixels.frameBytes(), s.Columns*s.Rows/8+2))
	for _, frame := range order {
		if err := s.readFrame(numbers, stored, frame); err != nil {
			return err
		}
		if err := visit(frame, numbers); err != nil {
			return err
		}
	}
	return nil
}

func (s *Segmentation) readFrame(numbers []float64, stored []byte, frame int) error {
	if s.pixels.sampleType == "" {
		return s.readBits(numbers, stored, frame)
	}
	if err := s.pixels.read(stored[:s.pixels.frameBytes()], frame, 1); err != nil {
		return err
	}
	if volume.Decode(numbers, stored, s.pixels.sampleType, volume.Rescale{Slope: 1}); s.kind != "LABELMAP" {
		for n, share := range numbers {
			if numbers[n] = 0; share > s.half {
				numbers[n] = float64(s.segments[frame])
			}
		}
	}
	return nil
}

// readBits reads a frame of single bits, which may begin in the middle of a byte.
func (s *Segmentation) readBits(numbers []float64, stored []byte, frame int) error {
	h, err := s.pixels.open()
	if err != nil {
		return err
	}
	first := frame * len(numbers)
	if _, err := h.ReadAt(stored[:(first%8+len(numbers)+7)/8], s.pixels.layout.Pixels.Extents[0].Offset+int64(first/8)); err != nil {
		return err
	}
	values := [2]float64{0, float64(s.segments[frame])}
	for n := range numbers {
		bit := uint(first%8 + n)
		numbers[n] = values[stored[bit/8]>>(bit%8)&1]
	}
	return nil
}

// SegmentOf returns the number of a frame's segment, or 0 in a label map, whose frames hold all.
func (s *Segmentation) SegmentOf(frame int) int { return s.segments[frame] }

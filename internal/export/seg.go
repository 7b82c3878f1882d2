package export

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lucasb-eyer/go-colorful"
	"github.com/suyashkumar/dicom"
	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/internal/volume"
)

const (
	segmentationClass = "1.2.840.10008.5.1.4.1.1.66.4"
	implementationUID = "2.25.8448261073248088550260579262606141318"
	// segSeriesNumber sorts after a scanner's own series.
	segSeriesNumber = "900"
)

// CanSEG says why a volume can have no DICOM SEG, if it cannot.
func CanSEG(h *volume.Header, id volume.Identity) error {
	switch {
	case h.Sources == nil:
		return errors.New("a DICOM SEG refers to its source images, and this scan did not come as DICOM")
	case !h.Geometry.Oriented || !h.Geometry.Scaled || h.Flat && h.Dims[2] > 1:
		return errors.New("a DICOM SEG places its frames in the patient, and this scan gives no positions")
	case id.StudyUID == "" || id.SeriesUID == "" ||
		slices.ContainsFunc(h.Sources, func(s volume.SourceImage) bool { return s.InstanceUID == "" || s.ClassUID == "" }):
		return errors.New("a DICOM SEG refers to its study, series and images, and this scan lacks one of their UIDs")
	}
	return nil
}

// segFrame is one slice of one structure.
type segFrame struct{ structure, slice int }

// WriteSEG writes the set as a binary DICOM segmentation (PS3.3 A.51), in a new series of the
// source's study. It has a frame for each slice that a structure touches, on that slice's own pixels.
func (s *Set) WriteSEG(w io.Writer) error {
	if err := s.Check(SEG); err != nil {
		return err
	}
	var frames []segFrame
	for n, one := range s.Structures {
		for row := range one.Voxels.Rows() {
			if frame := (segFrame{n, row.K}); len(frames) == 0 || frames[len(frames)-1] != frame {
				frames = append(frames, frame)
			}
		}
	}
	// Frames follow each other bit by bit, with no padding but at the very end, to a whole word.
	size := (len(frames)*s.Volume.Dims[0]*s.Volume.Dims[1] + 15) / 16 * 2
	if size >= math.MaxUint32 {
		return errors.New("a DICOM file holds less than 4 GiB of pixels: export fewer structures at a time")
	}
	if err := dicom.Write(w, dicom.Dataset{Elements: s.segHeader(frames).elements()}); err != nil {
		return err
	}
	// The library would want all pixels in memory, so the last element is written here.
	if _, err := w.Write(binary.LittleEndian.AppendUint32([]byte("\xe0\x7f\x10\x00OB\x00\x00"), uint32(size))); err != nil {
		return err
	}
	return s.writeBits(w, frames)
}

// writeBits packs 16 frames at a time, which always fill whole words. A byte's first pixel is its lowest bit.
func (s *Set) writeBits(w io.Writer, frames []segFrame) error {
	columns, rows := s.Volume.Dims[0], s.Volume.Dims[1]
	packed := make([]byte, 2*columns*rows)
	for batch := range slices.Chunk(frames, 16) {
		clear(packed)
		for n, frame := range batch {
			for j := range rows {
				at := (n*rows + j) * columns
				for _, run := range s.Structures[frame.structure].Voxels.Row(j, frame.slice) {
					for bit, end := at+int(run.Start), at+int(run.End); bit < end; bit = bit&^7 + 8 {
						packed[bit/8] |= byte((1<<min(end-bit, 8) - 1) << (bit % 8))
					}
				}
			}
		}
		if _, err := w.Write(packed[:(len(batch)*columns*rows+15)/16*2]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) segHeader(frames []segFrame) attributes {
	h, id, now := &s.Volume.Header, s.Series.Identity, time.Now()
	instance, dimensions, date, clock := newUID(), newUID(), now.Format("20060102"), now.Format("150405")
	var names []string
	for _, one := range s.Structures {
		names = append(names, one.Name)
	}
	a := attributes{
		tag.FileMetaInformationVersion: []byte{0, 1}, tag.MediaStorageSOPClassUID: segmentationClass, tag.MediaStorageSOPInstanceUID: instance,
		tag.TransferSyntaxUID: uid.ExplicitVRLittleEndian, tag.ImplementationClassUID: implementationUID,
		tag.SpecificCharacterSet: "ISO_IR 192", tag.SOPClassUID: segmentationClass, tag.SOPInstanceUID: instance,

		tag.PatientName: id.PatientName, tag.PatientID: id.PatientID, tag.PatientBirthDate: id.BirthDate, tag.PatientSex: id.Sex,
		tag.StudyInstanceUID: id.StudyUID, tag.StudyDate: id.StudyDate, tag.StudyTime: id.StudyTime, tag.StudyID: id.StudyID,
		tag.AccessionNumber: id.Accession, tag.ReferringPhysicianName: id.Referrer,

		tag.Modality: "SEG", tag.SeriesInstanceUID: newUID(), tag.SeriesNumber: segSeriesNumber, tag.SeriesDate: date, tag.SeriesTime: clock,
		tag.SeriesDescription: longString("voxroom: " + strings.Join(names, ", ")),
		tag.Manufacturer:      "voxroom", tag.ManufacturerModelName: "voxroom", tag.DeviceSerialNumber: "none", tag.SoftwareVersions: softwareVersion(),

		tag.InstanceNumber: "1", tag.ContentDate: date, tag.ContentTime: clock, tag.ImageType: []string{"DERIVED", "PRIMARY"},
		tag.ContentLabel: "STRUCTURES", tag.ContentDescription: "", tag.ContentCreatorName: longString(s.Structures[0].Editor + "^"),
		tag.SegmentationType: "BINARY", tag.SegmentSequence: s.segments(), tag.LossyImageCompression: "00",
		tag.SamplesPerPixel: []int{1}, tag.PhotometricInterpretation: "MONOCHROME2", tag.PixelRepresentation: []int{0},
		tag.BitsAllocated: []int{1}, tag.BitsStored: []int{1}, tag.HighBit: []int{0},
		tag.Columns: []int{h.Dims[0]}, tag.Rows: []int{h.Dims[1]}, tag.NumberOfFrames: strconv.Itoa(len(frames)),

		tag.DimensionOrganizationSequence: attributes{tag.DimensionOrganizationUID: dimensions},
		tag.DimensionIndexSequence: []attributes{
			dimension(dimensions, tag.SegmentIdentificationSequence, tag.ReferencedSegmentNumber),
			dimension(dimensions, tag.PlanePositionSequence, tag.ImagePositionPatient),
		},
		tag.SharedFunctionalGroupsSequence:   sharedGroups(h),
		tag.PerFrameFunctionalGroupsSequence: frameGroups(h, frames),
		tag.ReferencedSeriesSequence:         attributes{tag.SeriesInstanceUID: id.SeriesUID, tag.ReferencedInstanceSequence: instances(h)},
	}
	if id.FrameUID != "" { // without one, the source images alone place the frames
		a[tag.FrameOfReferenceUID], a[tag.PositionReferenceIndicator] = id.FrameUID, ""
	}
	if id.Issuer != "" {
		a[tag.IssuerOfPatientID] = id.Issuer
	}
	if id.StudyDescription != "" {
		a[tag.StudyDescription] = id.StudyDescription
	}
	if h.Lossy {
		a[tag.LossyImageCompression] = "01"
	}
	return a
}

func (s *Set) segments() (segments []attributes) {
	tissue := concept("SCT", "85756007", "Tissue") // a name does not say more
	for n, one := range s.Structures {
		l, a, b := colorful.Color{R: float64(one.Colour[0]) / 255, G: float64(one.Colour[1]) / 255, B: float64(one.Colour[2]) / 255}.Lab()
		scaled := func(share float64) int { return int(math.Round(min(max(share, 0), 1) * math.MaxUint16)) }
		segment := attributes{
			tag.SegmentNumber: []int{n + 1}, tag.SegmentLabel: cmp.Or(longString(one.Name), strconv.Itoa(n+1)),
			tag.SegmentedPropertyCategoryCodeSequence: tissue, tag.SegmentedPropertyTypeCodeSequence: tissue,
			tag.RecommendedDisplayCIELabValue: []int{scaled(l), scaled((100*a + 128) / 255), scaled((100*b + 128) / 255)},
			tag.SegmentAlgorithmType:          "MANUAL",
		}
		if one.Method != "brush" {
			segment[tag.SegmentAlgorithmType], segment[tag.SegmentAlgorithmName] = "SEMIAUTOMATIC", longString("voxroom "+one.Method)
		}
		segments = append(segments, segment)
	}
	return segments
}

func softwareVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return longString(build.Main.Version)
	}
	return "(devel)"
}

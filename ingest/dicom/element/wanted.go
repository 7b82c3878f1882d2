package element

import (
	"sync"

	"github.com/suyashkumar/dicom/pkg/tag"
)

// Private attributes, under the numbers that they have in their creator's first block.
var (
	SiemensImageHeader = tag.Tag{Group: 0x0029, Element: 0x1010}
	UIHGridSequence    = tag.Tag{Group: 0x0065, Element: 0x1051}
)

var (
	private = map[tag.Tag]struct{ creator, vr string }{
		SiemensImageHeader: {"SIEMENS CSA HEADER", "OB"},
		UIHGridSequence:    {"Image Private Header", "SQ"},
	}
	privateGroups = map[uint16]bool{SiemensImageHeader.Group: true, UIHGridSequence.Group: true}
)

// characterSet stands in for SpecificCharacterSet, on seeing which the library would decode text itself.
var characterSet = tag.Tag{Group: 0x0007, Element: 0x1005}

// wanted maps each standard attribute that is read, at any depth, to its VR. Those given as OB
// come back as bytes: tables, and text in the file's character set.
var wanted = sync.OnceValue(func() map[tag.Tag]string {
	vrs := map[tag.Tag]string{}
	for _, t := range []tag.Tag{
		tag.PatientName, tag.PatientID, tag.IssuerOfPatientID, tag.StudyDescription, tag.AccessionNumber,
		tag.StudyID, tag.ReferringPhysicianName, tag.SegmentLabel, tag.SeriesDescription, tag.WindowCenterWidthExplanation, tag.LUTData,
		tag.RedPaletteColorLookupTableData, tag.GreenPaletteColorLookupTableData, tag.BluePaletteColorLookupTableData,
	} {
		vrs[t] = "OB"
	}
	for _, t := range []tag.Tag{
		// Identity
		tag.MediaStorageSOPClassUID, tag.SpecificCharacterSet, tag.SOPClassUID, tag.SOPInstanceUID,
		tag.PatientBirthDate, tag.PatientSex, tag.StudyInstanceUID, tag.StudyDate, tag.StudyTime,
		tag.SeriesInstanceUID, tag.SeriesNumber, tag.Modality, tag.FrameOfReferenceUID,
		// Pixels
		tag.Rows, tag.Columns, tag.NumberOfFrames, tag.SamplesPerPixel, tag.PhotometricInterpretation,
		tag.PlanarConfiguration, tag.BitsAllocated, tag.BitsStored, tag.HighBit, tag.PixelRepresentation,
		tag.LossyImageCompression, tag.RedPaletteColorLookupTableDescriptor,
		// Values
		tag.RescaleSlope, tag.RescaleIntercept, tag.RescaleType, tag.Units, tag.DoseGridScaling, tag.DoseUnits,
		tag.ModalityLUTSequence, tag.LUTDescriptor, tag.PixelPaddingValue, tag.WindowCenter, tag.WindowWidth,
		// Geometry
		tag.ImagePositionPatient, tag.ImageOrientationPatient, tag.PixelSpacing, tag.ImagerPixelSpacing,
		tag.SliceThickness, tag.SpacingBetweenSlices, tag.GridFrameOffsetVector, tag.FrameIncrementPointer,
		tag.DetectorInformationSequence, tag.SliceVector, tag.TimeSlotVector, tag.AnatomicalOrientationType,
		// What tells repeats of a position apart
		tag.ImageType, tag.FrameType, tag.EchoNumbers, tag.EchoTime, tag.EffectiveEchoTime, tag.InversionTime,
		tag.DiffusionBValue, tag.DiffusionGradientOrientation, tag.StackID, tag.InstanceNumber,
		tag.TemporalPositionIdentifier, tag.TemporalPositionIndex, tag.AcquisitionNumber, tag.AcquisitionDate,
		tag.AcquisitionTime, tag.FrameAcquisitionDateTime, tag.FrameReferenceTime, tag.TriggerTime,
		tag.NominalCardiacTriggerDelayTime,
		// Functional groups
		tag.SharedFunctionalGroupsSequence, tag.PerFrameFunctionalGroupsSequence, tag.PlanePositionSequence,
		tag.PlaneOrientationSequence, tag.PixelMeasuresSequence, tag.PixelValueTransformationSequence,
		tag.FrameVOILUTSequence, tag.FrameContentSequence, tag.MREchoSequence, tag.MRImageFrameTypeSequence,
		tag.CTImageFrameTypeSequence, tag.MRDiffusionSequence, tag.DiffusionGradientDirectionSequence,
		tag.CardiacSynchronizationSequence,
		// Segmentations
		tag.SegmentationType, tag.MaximumFractionalValue, tag.SegmentSequence, tag.SegmentNumber,
		tag.RecommendedDisplayCIELabValue, tag.SegmentIdentificationSequence, tag.ReferencedSegmentNumber,
		tag.ReferencedSeriesSequence,
	} {
		vrs[t] = tag.MustFind(t).VRs[0]
	}
	return vrs
})

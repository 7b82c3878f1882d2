package dicom

import (
	"slices"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"

	"voxroom/ingest/dicom/element"
	"voxroom/ingest/input"
)

// isTomogram reports whether a nuclear-medicine image holds reconstructed slices, not projections.
func isTomogram(set element.Set) bool {
	kind := set.Codes(tag.ImageType)
	return len(kind) > 2 && strings.HasPrefix(kind[2], "RECON") && strings.HasSuffix(kind[2], "TOMO")
}

// spreadFrames places the frames of a file that gives no position for each. Where the header does
// not say how they follow the first, they are a loop or a stack of unknown orientation.
func spreadFrames(frames []*frame, set element.Set) error {
	first := frames[0]
	var offsets []float64 // along the normal
	switch {
	case first.placed && set.Has(tag.GridFrameOffsetVector):
		// Offsets count from the first frame, or else are z itself (PS3.3 C.8.8.3.2).
		if offsets = set.Numbers(tag.GridFrameOffsetVector); !allFinite(offsets, len(frames)) {
			return input.Refuse("the dose grid does not give one offset for each frame")
		}
	case first.placed && isTomogram(set) && first.gap > 0:
		// Here alone the sign of the spacing counts (PS3.3 C.8.4.15).
		gap, numbers, slots := set.Number(tag.SpacingBetweenSlices, 0), set.Numbers(tag.SliceVector), set.Numbers(tag.TimeSlotVector)
		for i, f := range frames {
			if offsets = append(offsets, gap*float64(i)); allFinite(numbers, len(frames)) {
				offsets[i] = gap * numbers[i]
			}
			if allFinite(slots, len(frames)) {
				f.when.temporal = int(slots[i])
			}
		}
	case isTomogram(set) && slices.ContainsFunc(set.Numbers(tag.TimeSlotVector), func(slot float64) bool { return slot > 1 }):
		return input.Refuse("a gated tomogram without position, orientation or spacing cannot be placed")
	default:
		loop := isLoop(set)
		for _, f := range frames {
			f.flat, f.placed = loop, loop && f.placed
		}
	}
	for i, offset := range offsets {
		frames[i].origin = first.origin.Add(first.normal().Scale(offset - offsets[0]))
	}
	return nil
}

// isLoop reports whether frames follow each other in time or in angle, and not in space.
func isLoop(set element.Set) bool {
	switch set.Code(tag.Modality) {
	case "NM":
		return !isTomogram(set)
	case "US", "IVUS", "XA", "RF", "ES", "XC", "RTIMAGE":
		return true
	}
	pointer := set.Numbers(tag.FrameIncrementPointer)
	if len(pointer) < 2 {
		return false
	}
	next := tag.Tag{Group: uint16(pointer[0]), Element: uint16(pointer[1])}
	return next == tag.FrameTime || next == tag.FrameTimeVector || next == tag.PageNumberVector
}

package export

import (
	"slices"
	"strconv"

	"github.com/suyashkumar/dicom/pkg/tag"

	"voxroom/internal/volume"
)

func dimension(organization string, group, attribute tag.Tag) attributes {
	return attributes{
		tag.DimensionOrganizationUID: organization,
		tag.FunctionalGroupPointer:   []int{int(group.Group), int(group.Element)},
		tag.DimensionIndexPointer:    []int{int(attribute.Group), int(attribute.Element)},
	}
}

// sharedGroups describes what all of a SEG's frames have in common.
func sharedGroups(h *volume.Header) attributes {
	g := &h.Geometry
	across, down, thickness := g.Column.Unit(), g.Row.Unit(), h.Thickness
	if thickness == 0 {
		thickness = h.Slabs()[0].Thickness()
	}
	measures := attributes{tag.PixelSpacing: decimals(g.Row.Norm(), g.Column.Norm()), tag.SliceThickness: decimals(thickness)}
	if g.Regular() {
		measures[tag.SpacingBetweenSlices] = decimals(h.Grid().Steps[2].Dot(g.Normal()))
	}
	return attributes{
		tag.PixelMeasuresSequence:    measures,
		tag.PlaneOrientationSequence: attributes{tag.ImageOrientationPatient: decimals(append(across[:], down[:]...)...)},
	}
}

// frameGroups gives each frame its structure, its position and its source image.
func frameGroups(h *volume.Header, frames []segFrame) (groups []attributes) {
	var used []int
	for _, frame := range frames {
		used = append(used, frame.slice)
	}
	slices.Sort(used)
	used = slices.Compact(used)
	slicesIn := map[volume.SourceImage]int{}
	for _, source := range h.Sources {
		slicesIn[source]++
	}
	for _, frame := range frames {
		source := h.Sources[frame.slice]
		image := reference(source)
		image[tag.PurposeOfReferenceCodeSequence] = concept("DCM", "121322", "Source image for image processing operation")
		image[tag.SpatialLocationsPreserved] = "YES"
		if slicesIn[source] > 1 { // the slice is one tile of a mosaic
			image[tag.SpatialLocationsPreserved] = "NO"
		}
		if source.Frame > 0 {
			image[tag.ReferencedFrameNumber] = strconv.Itoa(source.Frame)
		}
		position, _ := slices.BinarySearch(used, frame.slice)
		groups = append(groups, attributes{
			tag.DerivationImageSequence:       attributes{tag.SourceImageSequence: image, tag.DerivationCodeSequence: concept("DCM", "113076", "Segmentation")},
			tag.FrameContentSequence:          attributes{tag.DimensionIndexValues: []int{frame.structure + 1, position + 1}},
			tag.PlanePositionSequence:         attributes{tag.ImagePositionPatient: decimals(h.Geometry.Origins[frame.slice][:]...)},
			tag.SegmentIdentificationSequence: attributes{tag.ReferencedSegmentNumber: []int{frame.structure + 1}},
		})
	}
	return groups
}

// instances refers to each of the volume's files once.
func instances(h *volume.Header) (references []attributes) {
	seen := map[string]bool{}
	for _, source := range h.Sources {
		if !seen[source.InstanceUID] {
			seen[source.InstanceUID], references = true, append(references, reference(source))
		}
	}
	return references
}

func reference(source volume.SourceImage) attributes {
	return attributes{tag.ReferencedSOPClassUID: source.ClassUID, tag.ReferencedSOPInstanceUID: source.InstanceUID}
}

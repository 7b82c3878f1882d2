package synth

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/internal/volume"
)

// WriteDICOM writes a volume of 8- or 16-bit integers into dir, which it creates, as one file a
// slice, and returns their paths in the slices' order. Identity fields left empty get stand-ins.
func WriteDICOM(dir string, v *volume.Volume, id volume.Identity) ([]string, error) {
	return WriteFiles(dir, Slices(v, id), uid.ExplicitVRLittleEndian)
}

// WriteFiles writes data sets into dir, which it creates, and returns their paths.
func WriteFiles(dir string, sets []Elements, syntax string) (paths []string, err error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	for k, set := range sets {
		paths = append(paths, filepath.Join(dir, fmt.Sprintf("%05d.dcm", k+1)))
		if err := os.WriteFile(paths[k], set.File(syntax), 0o600); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// Slices returns a volume as classic images, one a slice.
func Slices(v *volume.Volume, id volume.Identity) []Elements {
	g, bits := &v.Geometry, 8*v.Type.Size()
	series := cmp.Or(id.SeriesUID, "2.25.200")
	common := Elements{
		tag.SpecificCharacterSet: "ISO_IR 192", tag.ImageType: `ORIGINAL\PRIMARY\AXIAL`, tag.SOPClassUID: "1.2.840.10008.5.1.4.1.1.2",
		tag.PatientName: cmp.Or(id.PatientName, "Phantom^Test"), tag.PatientID: cmp.Or(id.PatientID, "PHANTOM-1"),
		tag.PatientBirthDate: id.BirthDate, tag.PatientSex: id.Sex, tag.AccessionNumber: id.Accession,
		tag.StudyInstanceUID: cmp.Or(id.StudyUID, "2.25.100"), tag.StudyDate: cmp.Or(id.StudyDate, "20200102"),
		tag.StudyTime: cmp.Or(id.StudyTime, "120000"), tag.StudyDescription: id.StudyDescription,
		tag.SeriesInstanceUID: series, tag.SeriesNumber: cmp.Or(id.SeriesNumber, "1"), tag.SeriesDescription: id.Description,
		tag.Modality: cmp.Or(id.Modality, v.Modality, "CT"), tag.FrameOfReferenceUID: cmp.Or(id.FrameUID, "2.25.300"),
		tag.ImageOrientationPatient: []volume.Vec{g.Column.Unit(), g.Row.Unit()}, tag.PixelSpacing: []float64{g.Row.Norm(), g.Column.Norm()},
		tag.Columns: v.Dims[0], tag.Rows: v.Dims[1], tag.SamplesPerPixel: v.Channels, tag.PhotometricInterpretation: "MONOCHROME2",
		tag.BitsAllocated: bits, tag.BitsStored: bits, tag.HighBit: bits - 1, tag.PixelRepresentation: 0,
	}
	if v.Type == volume.Int8 || v.Type == volume.Int16 {
		common[tag.PixelRepresentation] = 1
	}
	if v.Channels == 3 {
		common[tag.PhotometricInterpretation] = "RGB"
	}
	sets := make([]Elements, v.Dims[2])
	for k := range sets {
		sets[k] = maps.Clone(common)
		maps.Copy(sets[k], Elements{
			tag.SOPInstanceUID: fmt.Sprintf("%s.%d", series, k+1), tag.InstanceNumber: k + 1, tag.ImagePositionPatient: g.Origins[k],
			tag.RescaleSlope: v.SliceRescale(k).Slope, tag.RescaleIntercept: v.SliceRescale(k).Intercept,
			tag.PixelData: Typed{map[int]string{8: "OB", 16: "OW"}[bits], v.Slice(k)},
		})
	}
	return sets
}

// Enhanced joins classic images into one enhanced multi-frame image, in the order given.
func Enhanced(images []Elements) Elements {
	whole := maps.Clone(images[0])
	var frames []Elements
	var pixels []byte
	for _, image := range images {
		groups := Elements{}
		for group, members := range map[tag.Tag][]tag.Tag{
			tag.PlanePositionSequence:            {tag.ImagePositionPatient},
			tag.PlaneOrientationSequence:         {tag.ImageOrientationPatient},
			tag.PixelMeasuresSequence:            {tag.PixelSpacing},
			tag.PixelValueTransformationSequence: {tag.RescaleSlope, tag.RescaleIntercept},
		} {
			item := Elements{}
			for _, member := range members {
				item[member] = image[member]
				delete(whole, member)
			}
			groups[group] = []Elements{item}
		}
		frames, pixels = append(frames, groups), append(pixels, image[tag.PixelData].(Typed).Value.([]byte)...)
	}
	whole[tag.SOPClassUID], whole[tag.NumberOfFrames] = "1.2.840.10008.5.1.4.1.1.2.1", len(images)
	whole[tag.PerFrameFunctionalGroupsSequence] = frames
	whole[tag.PixelData] = Typed{whole[tag.PixelData].(Typed).VR, pixels}
	return whole
}

// Zip returns an archive of the files, by name.
func Zip(files map[string][]byte) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, _ := w.Create(name) // writing to a buffer cannot fail
		_, _ = member.Write(files[name])
	}
	_ = w.Close()
	return archive.Bytes()
}

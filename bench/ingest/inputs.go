package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest/synth"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

// The forms in which a scan is stored. The packed ones are written by other programs than voxroom.
const (
	plain    = "dicom"
	lossless = "jpeg-lossless"
	jpeg2000 = "jpeg-2000"
	niftiGz  = "ct.nii.gz"
	hdf5Gz   = "ct.h5"
)

// prepare returns the path of a scan in the given form, which it writes unless an earlier run did.
func (b *bench) prepare(dims [3]int, form string) (string, error) {
	dir := filepath.Join(b.work, fmt.Sprintf("%dx%dx%d", dims[0], dims[1], dims[2]))
	path, partial := filepath.Join(dir, form), filepath.Join(dir, "partial-"+form)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	var source string
	var err error
	if form != plain {
		if source, err = b.prepare(dims, plain); err != nil {
			return "", err
		}
	}
	switch form {
	case plain:
		_, err = synth.WriteFiles(partial, scannerSlices(dims), uid.ExplicitVRLittleEndian)
	case lossless:
		err = transcode(source, partial, "--jpeg")
	case jpeg2000:
		err = transcode(source, partial, "--j2k")
	default:
		_, err = run(b.simpleITK(source, partial))
	}
	if err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

func transcode(from, to, codec string) error {
	files, err := os.ReadDir(from)
	if err = errors.Join(err, os.MkdirAll(to, 0o750)); err != nil {
		return err
	}
	errs := make([]error, len(files))
	parallel.Each(len(files), func(i int) {
		_, errs[i] = run(exec.Command("gdcmconv", codec, filepath.Join(from, files[i].Name()), filepath.Join(to, files[i].Name())))
	})
	return errors.Join(errs...)
}

// scannerSlices returns a CT whose headers are as long as a scanner's: some 190 elements in 5 KB,
// with sequences and private groups.
func scannerSlices(dims [3]int) []synth.Elements {
	code := []synth.Elements{{tag.CodeValue: "113691", tag.CodingSchemeDesignator: "DCM", tag.CodeMeaning: "IEC Body Dosimetry Phantom"}}
	reference := []synth.Elements{{tag.ReferencedSOPClassUID: "1.2.840.10008.5.1.4.1.1.2", tag.ReferencedSOPInstanceUID: "2.25.329800735698586629295641978511506172918"}}
	header := synth.Elements{
		tag.BitsStored: 12, tag.HighBit: 11, tag.WindowCenter: `40\-600`, tag.WindowWidth: `400\1500`, tag.WindowCenterWidthExplanation: `SOFT\LUNG`,
		tag.SeriesDate: "20200102", tag.AcquisitionDate: "20200102", tag.ContentDate: "20200102", tag.SeriesTime: "120301.250000",
		tag.Manufacturer: "Synthetic", tag.ManufacturerModelName: "Phantom 64", tag.InstitutionName: "Test Site", tag.StationName: "CT01",
		tag.DeviceSerialNumber: "60064", tag.SoftwareVersions: "1.0", tag.ProtocolName: "Thorax and abdomen", tag.BodyPartExamined: "CHEST",
		tag.PatientAge: "050Y", tag.PatientWeight: 75, tag.PatientPosition: "HFS", tag.StudyID: "1", tag.AcquisitionNumber: 2,
		tag.SliceThickness: 1, tag.KVP: 120, tag.DataCollectionDiameter: 500, tag.ReconstructionDiameter: 380, tag.GantryDetectorTilt: 0,
		tag.DistanceSourceToDetector: 1085.6, tag.DistanceSourceToPatient: 595, tag.TableHeight: 160, tag.RotationDirection: "CW",
		tag.ExposureTime: 500, tag.Exposure: 140, tag.FilterType: "FLAT", tag.GeneratorPower: 32, tag.FocalSpots: 1.2, tag.ConvolutionKernel: "B31f",
		tag.SingleCollimationWidth: 0.6, tag.TotalCollimationWidth: 38.4, tag.TableSpeed: 46, tag.SpiralPitchFactor: 0.6, tag.CTDIvol: 9.4,
		tag.CTDIPhantomTypeCodeSequence: code, tag.ProcedureCodeSequence: code, tag.ReferencedImageSequence: reference,
		tag.ReferencedStudySequence: reference, tag.SourceImageSequence: reference, tag.RescaleType: "HU",
	}
	for _, group := range []uint16{0x0009, 0x0019, 0x0021, 0x0029} {
		header[tag.Tag{Group: group, Element: 0x10}] = synth.Typed{VR: "LO", Value: "SYNTHETIC CT"}
		for element := range uint16(22) {
			header[tag.Tag{Group: group, Element: 0x1080 + element}] = synth.Typed{VR: "DS", Value: 1234.5678 * float64(element)}
		}
	}
	header[tag.Tag{Group: 0x0029, Element: 0x10F0}] = synth.Typed{VR: "OB", Value: []byte(strings.Repeat("protocol", 200))}

	sets := synth.Slices(synth.Phantom(synth.AxialGrid(dims, volume.Vec{0.7421875, 0.7421875, 1})), volume.Identity{
		StudyUID: "2.25.108340928374650192837465019283746501928", SeriesUID: "2.25.219283746501928374650192837465019283746",
		Description: "Thorax 1.0 B31f", StudyDescription: "Thorax and abdomen",
	})
	for k, set := range sets {
		maps.Copy(set, header)
		set[tag.AcquisitionTime], set[tag.SliceLocation], set[tag.XRayTubeCurrent] = fmt.Sprintf("%.6f", 120301+0.01*float64(k)), k, 150+k%90
	}
	return sets
}

// Package dicom builds volumes from DICOM files. [Parse] reads one file's header into frames, each
// with its place and rescale; a [Series] sorts the frames into stacks and reads their pixels.
package dicom

import (
	"cmp"
	"errors"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest/dicom/element"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// Instance is one file.
type Instance struct {
	Identity volume.Identity
	// Identified is true if the header was read as far as the series' identity.
	Identified bool

	file     input.File
	classUID string
	uid      string
	number   int
	unit     string
	pixels   *pixelSource
	frames   []*frame
}

// Parse reads a file's header. Even with an error, the instance has what was read of its identity.
func Parse(opener *input.Opener, file input.File, h *input.Handle) (*Instance, error) {
	set, layout, err := element.Read(opener, h)
	in := &Instance{
		Identity: identify(set), file: file,
		classUID: cmp.Or(set.Code(tag.SOPClassUID), set.Code(tag.MediaStorageSOPClassUID)),
		uid:      set.Code(tag.SOPInstanceUID), number: set.Int(tag.InstanceNumber, 0),
	}
	in.Identified = in.Identity.SeriesUID != "" || set.Has(tag.Rows)
	if err = cmp.Or(err, checkClass(in.classUID, set, layout)); err != nil {
		return in, err
	}
	if in.pixels, err = newPixelSource(opener, file, h.Version, set, layout); err != nil {
		return in, err
	}
	in.frames, err = in.readFrames(set)
	return in, err
}

// Frames returns the number of slices and pictures in the file.
func (in *Instance) Frames() int { return len(in.frames) }

func identify(set element.Set) volume.Identity {
	return volume.Identity{
		PatientName: strings.TrimRight(set.Text(tag.PatientName), "="), PatientID: set.Text(tag.PatientID), Issuer: set.Text(tag.IssuerOfPatientID),
		BirthDate: set.Code(tag.PatientBirthDate), Sex: set.Code(tag.PatientSex),
		StudyUID: set.Code(tag.StudyInstanceUID), StudyDate: set.Code(tag.StudyDate), StudyTime: set.Code(tag.StudyTime),
		StudyDescription: set.Text(tag.StudyDescription), Accession: set.Text(tag.AccessionNumber),
		StudyID: set.Text(tag.StudyID), Referrer: set.Text(tag.ReferringPhysicianName),
		SeriesUID: set.Code(tag.SeriesInstanceUID), SeriesNumber: set.Code(tag.SeriesNumber),
		Description: set.Text(tag.SeriesDescription), Modality: set.Code(tag.Modality), FrameUID: set.Code(tag.FrameOfReferenceUID),
	}
}

// checkClass tells objects that are no images from images that have lost their pixels.
func checkClass(classUID string, set element.Set, layout element.Layout) error {
	class, _ := uid.Lookup(classUID) // private classes have no name
	name := strings.TrimSuffix(class.Name, " Storage")
	switch {
	case name == "Media Storage Directory":
		return input.Skip("a DICOMDIR, which only lists other files")
	case name == "Segmentation":
		return input.Skip("a DICOM segmentation: open its scan and import it as labels")
	case strings.Contains(name, "Whole Slide"):
		return input.Refuse("whole-slide images are not supported")
	case layout.Pixels != nil:
		return nil
	case strings.Contains(class.Name, "Image Storage") || set.Has(tag.BitsAllocated) && name != "MR Spectroscopy":
		return errors.New("the file is cut short: it ends before its pixel data")
	case name == "":
		return input.Skip("a DICOM object with no image")
	}
	return input.Skip("%s: a DICOM object with no image", name)
}

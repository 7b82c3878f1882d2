package ingest

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"

	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// digest makes an opaque key. Stores keep keys, so what goes into one must not change.
func digest(parts ...string) string {
	var text []byte
	for _, part := range parts {
		text = append(append(strconv.AppendInt(text, int64(len(part)), 10), ':'), part...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// dicomKeys returns the keys of a study and a series. UIDs alone never decide: anonymisers reuse
// them across patients. Where they are blank, only files of one folder can belong together.
func dicomKeys(file input.File, id volume.Identity) (study, series string) {
	patient := []string{"patient", id.PatientID, id.Issuer, strings.TrimRight(id.PatientName, "^= "), id.BirthDate}
	study = digest(append(patient, id.StudyUID)...)
	if id.StudyUID == "" {
		study = digest(append(patient, file.Folder(), id.StudyDate, id.StudyTime, id.Accession)...)
	}
	if id.SeriesUID == "" {
		return study, digest(study, file.Folder(), id.Modality, id.SeriesNumber, id.Description, id.StudyDate, id.Sex)
	}
	return study, digest(study, id.SeriesUID, id.StudyDate, id.Sex)
}

// A number is never a channel, as it could be a patient's: p7_t1 and p7_flair, but not p_01 and p_02.
const channels = `(t1|t1w|t1n|t1c|t1ce|t1gd|t2|t2w|t2f|t2star|flair|pd|pdw|dwi|adc|swi|ct|pet|raw|seg|mask|label|labels)`

var (
	extension     = regexp.MustCompile(`(?i)\.(nii|hdr|img|h5|hdf5|hdf|mnc|mat)(\.gz)?$`)
	channelSuffix = regexp.MustCompile(`(?i)[-_. ]` + channels + `$`)
	channelName   = regexp.MustCompile(`(?i)[-_. /]` + channels + `$`) // of an HDF5 data set
)

// stem returns a file's name without its extensions.
func stem(file input.File) string { return extension.ReplaceAllString(file.Name(), "") }

// fileStudy returns the key of the files of one folder whose names differ only in the channel.
// Names that are nothing but a channel stay apart: t1.nii and ct.nii in a drop folder may be anyone's.
func fileStudy(file input.File) string {
	return digest("folder", file.Folder(), channelSuffix.ReplaceAllString(stem(file), ""))
}

// describe returns a file's name as valid text.
func describe(file input.File) string { return strings.ToValidUTF8(file.Name(), "\uFFFD") }

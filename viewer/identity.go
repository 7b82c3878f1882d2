package viewer

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"voxroom/internal/api"
)

// Names is every text about a series that could say whose it is. All drawing takes them from here,
// so that hiding identity cannot miss one.
type Names struct {
	Patient  string
	Record   string // patient ID
	Born     string // with the sex
	Date     string // of the study
	Study    string
	Series   string
	Source   string
	Warnings []string
	// ModelNote says why a model was not used, and can quote the descriptions of series.
	ModelNote string
}

// Names returns a series' texts. With identity hidden they hold no date and no free text, as
// descriptions, file names and messages about files often carry a name.
func (p Preferences) Names(row api.Series) Names {
	id := row.Identity
	if p.HideIdentity {
		names := Names{Patient: "Identity hidden", Series: join(" ", "Series", id.SeriesNumber)}
		if len(warnings(row)) > 0 {
			names.Warnings = []string{"Has warnings; show identity to read them"}
		}
		return names
	}
	names := Names{
		Patient:   join("", PersonName(id.PatientName)),
		Record:    join("", labelled("ID", id.PatientID)),
		Born:      join(dot, labelled("Born", Date(id.BirthDate)), id.Sex),
		Date:      join("", Date(id.StudyDate)),
		Study:     join("", id.StudyDescription),
		Series:    join(dot, id.SeriesNumber, id.Description),
		Source:    join("", row.Source),
		Warnings:  warnings(row),
		ModelNote: join("", row.ModelNote),
	}
	if id.Description == "" {
		names.Series = join("", labelled("Series", id.SeriesNumber))
	}
	if id.BirthDate == "" {
		names.Born = join("", labelled("Sex", id.Sex))
	}
	names.Series = cmp.Or(names.Series, path.Base(names.Source))
	if names.Patient == "" && names.Record == "" {
		names.Patient = folder(names.Source, names.Series)
	}
	names.Patient = cmp.Or(names.Patient, "No name")
	return names
}

// folder returns a source without the part that the series is named for. It stands for the patient
// where the path is all there is, as in NIfTI and HDF5, and so is the same for a study's series.
func folder(source, series string) string {
	if at := strings.LastIndex("/"+source, "/"+series); at >= 0 {
		return source[:at]
	}
	return source
}

// lacksFiles reports whether a row's reason names files that are missing from its images.
func lacksFiles(row api.Series) bool {
	return row.Reason != "" && row.State != api.Failed && row.State != api.Skipped && row.State != api.Evicted
}

func warnings(row api.Series) []string {
	if lacksFiles(row) {
		return append([]string{row.Reason}, row.Warnings...)
	}
	return row.Warnings
}

// Reason says why a series failed or was skipped.
func (p Preferences) Reason(row api.Series) string {
	if p.HideIdentity || row.Reason == "" {
		return string(row.State)
	}
	return join("", row.Reason)
}

// Facts describes a series without saying whose it is.
func Facts(row api.Series) string {
	sizes := make([]string, len(row.Dims))
	for n, size := range row.Dims {
		sizes[n] = strconv.Itoa(size)
	}
	facts := join(dot, row.Identity.Modality, strings.Join(sizes, "×"))
	if row.Volumes > 1 {
		facts += fmt.Sprintf("%s%d volumes", dot, row.Volumes)
	}
	return facts
}

// Status says how far a series has come.
func (p Preferences) Status(row api.Series) string {
	switch row.State {
	case api.Receiving:
		return "Receiving…"
	case api.Queued:
		return "Waiting for analysis"
	case api.Analysing:
		return fmt.Sprintf("Analysing %.0f%%", 100*row.Progress)
	case api.Ready:
		if count := len(warnings(row)); count > 0 {
			return Dotted(cmp.Or(row.Type, "Ready"), Plural(count, "warning"))
		}
		return cmp.Or(row.Type, "Ready")
	case api.Evicted:
		return "Cleared to save space"
	default:
		return p.Reason(row)
	}
}

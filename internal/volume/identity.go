package volume

// Identity says whose scan a series is. It is personal data: never log it.
// Fields that the file does not give are empty. Dates and times are DICOM's: YYYYMMDD and HHMMSS.
type Identity struct {
	PatientName string `json:"patientName,omitempty"`
	PatientID   string `json:"patientID,omitempty"`
	Issuer      string `json:"issuer,omitempty"`
	BirthDate   string `json:"birthDate,omitempty"`
	Sex         string `json:"sex,omitempty"`

	StudyUID         string `json:"studyUID,omitempty"`
	StudyDate        string `json:"studyDate,omitempty"`
	StudyTime        string `json:"studyTime,omitempty"`
	StudyDescription string `json:"studyDescription,omitempty"`
	Accession        string `json:"accession,omitempty"`
	StudyID          string `json:"studyID,omitempty"`
	Referrer         string `json:"referrer,omitempty"` // the referring physician's name

	SeriesUID    string `json:"seriesUID,omitempty"`
	SeriesNumber string `json:"seriesNumber,omitempty"`
	// Description is DICOM's series description, or the name of the file and data set.
	Description string `json:"description,omitempty"`
	Modality    string `json:"modality,omitempty"`
	FrameUID    string `json:"frameUID,omitempty"` // the frame of reference
}

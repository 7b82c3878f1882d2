package ingest

import (
	"errors"

	"voxroom/ingest/dicom"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// maxFramesKept bounds the headers, of about 1 KB a frame, that wait in a session to be assembled.
const maxFramesKept = 50_000

func (s *Session) indexDICOM(file input.File, h *input.Handle) Entry {
	instance, err := dicom.Parse(&s.opener, file, h)
	entry := Entry{Problem: Problem{File: file}}
	if err != nil {
		entry = Unread(file, err)
	} else if s.framesKept.Add(int64(instance.Frames())) <= maxFramesKept {
		s.headers.Store(file, instance)
	}
	entry.Format, entry.Identity = DICOM, instance.Identity
	// A header that ends before the series' UID would join strangers by what is left of it.
	if instance.Identified {
		entry.Study, entry.Key = dicomKeys(file, instance.Identity)
	}
	return entry
}

func (s *Session) assembleDICOM(entries []Entry, report *Report, emit func(*volume.Volume) error) error {
	if len(entries) > input.MaxSeriesFiles {
		return input.Refuse("the series is past the limit of %d files", input.MaxSeriesFiles)
	}
	instances, errs := make([]*dicom.Instance, len(entries)), make([]error, len(entries))
	input.Each(len(entries), func(i int) { instances[i], errs[i] = s.reparse(entries[i]) })
	var series dicom.Series
	for i, err := range errs {
		if err != nil {
			report.Problems = append(report.Problems, input.Blame(entries[i].File, err))
		} else {
			series.Instances = append(series.Instances, instances[i])
		}
	}
	err := series.Assemble(emit)
	report.Problems, report.Warnings = append(report.Problems, series.Problems...), series.Warnings
	return err
}

// reparse reads a header again, since another patient's file may have taken the name.
// One that this session read needs no second look: its pixels are read only from the same file.
func (s *Session) reparse(entry Entry) (*dicom.Instance, error) {
	if instance, kept := s.headers.LoadAndDelete(entry.File); kept {
		return instance.(*dicom.Instance), nil
	}
	h, err := s.opener.Open(entry.File)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	instance, err := dicom.Parse(&s.opener, entry.File, h)
	if err != nil {
		return nil, err
	}
	if _, key := dicomKeys(entry.File, instance.Identity); key != entry.Key {
		return nil, errors.New("the file was replaced by one of another series")
	}
	return instance, nil
}

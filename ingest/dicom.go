package ingest

import (
	"errors"
	"sync/atomic"

	"voxroom/ingest/dicom"
	"voxroom/ingest/input"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

// maxFramesKept bounds the headers, of about 1 KB a frame, that wait in a session to be assembled.
const maxFramesKept = 50_000

func (s *Session) indexDICOM(file input.File, h *input.Handle) Entry {
	instance, err := dicom.Parse(s.opener, file, h)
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

var errTooManyImages = input.Refuse("the series is past the limit of %d files or slices", input.MaxSeriesImages)

func (s *Session) assembleDICOM(entries []Entry, report *Report, emit func(*volume.Volume) error) error {
	if len(entries) > input.MaxSeriesImages {
		return errTooManyImages
	}
	instances, errs := make([]*dicom.Instance, len(entries)), make([]error, len(entries))
	var frames atomic.Int64
	parallel.Each(len(entries), func(i int) {
		if frames.Load() <= input.MaxSeriesImages {
			if instances[i], errs[i] = s.reparse(entries[i]); errs[i] == nil {
				frames.Add(int64(instances[i].Frames()))
			}
		}
	})
	if frames.Load() > input.MaxSeriesImages {
		return errTooManyImages
	}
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
	instance, err := dicom.Parse(s.opener, entry.File, h)
	if err != nil {
		return nil, err
	}
	if _, key := dicomKeys(entry.File, instance.Identity); key != entry.Key {
		return nil, errors.New("the file was replaced by one of another series")
	}
	return instance, nil
}

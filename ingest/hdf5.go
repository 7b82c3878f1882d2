package ingest

import (
	"strings"

	"voxroom/ingest/hdf5"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

func (s *Session) indexHDF5(file input.File, h *input.Handle) []Entry {
	datasets, err := hdf5.List(h, s.options.HDF5)
	if err != nil {
		datasets = []hdf5.Listed{{Err: err}}
	}
	entries := make([]Entry, len(datasets))
	for i, dataset := range datasets {
		entries[i] = Entry{
			Problem: Problem{File: file}, Format: HDF5, Dataset: input.Path(dataset.Name),
			Key: digest("hdf5", file.String(), dataset.Name), Study: fileStudy(file),
			Identity: volume.Identity{Description: describe(file)},
		}
		if dataset.Name != "" {
			entries[i].Identity.Description += ":" + strings.ToValidUTF8(dataset.Name, "\uFFFD")
		}
		if len(datasets) > 1 {
			// Each group, or each data set, may be another patient's: only channels of one name are joined.
			entries[i].Study = digest(entries[i].Study, channelName.ReplaceAllString(dataset.Name, ""))
		}
		if dataset.Err != nil {
			entries[i].Problem = input.Blame(file, dataset.Err)
		}
	}
	return entries
}

func (s *Session) assembleHDF5(entry Entry, emit func(*volume.Volume) error) error {
	h, err := s.opener.Open(entry.File)
	if err != nil {
		return err
	}
	defer h.Close()
	return hdf5.Read(h, string(entry.Dataset), s.options.HDF5, emit)
}

// Package hdf5 reads volumes from HDF5 and MINC2 files.
package hdf5

import (
	"errors"
	"io"
	"path"
	"slices"

	"voxroom/config"
	"voxroom/ingest/hdf5/libhdf5"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// Recognise looks for HDF5's signature, which may follow a user block of 512 bytes or twice as many, and so on.
func Recognise(r io.ReaderAt, size int64) bool {
	var signature [8]byte
	for at := int64(0); at+8 <= size; at = max(512, 2*at) {
		if _, err := r.ReadAt(signature[:], at); err == nil && string(signature[:]) == "\x89HDF\r\n\x1a\n" {
			return true
		}
	}
	return false
}

// Listed is a data set that is a volume, or one that would be and has an error.
type Listed struct {
	Name string
	Err  error
}

func openFile(h *input.Handle) (libhdf5.Object, error) {
	if err := h.AdmitC(); err != nil {
		return libhdf5.Object{}, err
	}
	name, err := h.DiskPath()
	if err != nil {
		return libhdf5.Object{}, err
	}
	return libhdf5.OpenFile(name)
}

// List returns at least one of a file's data sets, or else an error.
func List(h *input.Handle, hints config.HDF5Hints) (listed []Listed, err error) {
	file, err := openFile(h)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, links, err := file.List()
	if err != nil {
		return nil, err
	}
	chosen := path.Join("/", hints.Dataset)
	switch {
	case slices.Contains(names, mincImage):
		names, links = []string{mincImage}, nil
	case hints.Dataset != "":
		if names, links = []string{chosen}, slices.DeleteFunc(links, func(link string) bool { return link != chosen }); len(links) > 0 {
			names = nil
		} else if object, err := file.Open(chosen); err != nil {
			return nil, input.Refuse("the file has no data set %q, which the settings name", chosen)
		} else {
			object.Close()
		}
	}
	for _, name := range names {
		h.Step()
		a, err := openArray(file, name, hints)
		if err == nil {
			a.Close()
		}
		if !errors.Is(err, errNoVolume) {
			listed = append(listed, Listed{name, err})
		}
	}
	for _, link := range links {
		listed = append(listed, Listed{link, input.Refuse("an external link to another file, which is never followed")})
	}
	switch {
	case len(listed) == 0:
		return nil, errNoVolume
	case len(listed) > input.MaxVolumes:
		return nil, input.Refuse("the file is past the limit of %d data sets", input.MaxVolumes)
	}
	return listed, nil
}

// Read emits each time point and channel of a data set.
func Read(h *input.Handle, name string, hints config.HDF5Hints, emit func(*volume.Volume) error) error {
	file, err := openFile(h)
	if err != nil {
		return err
	}
	defer file.Close()
	a, err := openArray(file, name, hints)
	if err != nil {
		return err
	}
	defer a.Close()
	return a.readVolumes(h, emit)
}

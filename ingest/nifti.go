package ingest

import (
	"errors"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"voxroom/ingest/input"
	"voxroom/ingest/nifti"
	"voxroom/internal/volume"
)

var pairHalf = regexp.MustCompile(`(?i)\.(hdr|img)(\.gz)?$`)

// halves returns the names that the .hdr or .img half of a file's pair may have.
func halves(file input.File, half string) (files []input.File) {
	if !pairHalf.MatchString(file.Name()) {
		return nil
	}
	for _, suffix := range []string{half, half + ".gz", strings.ToUpper(half), strings.ToUpper(half + ".gz")} {
		files = append(files, file.Sibling(stem(file)+suffix))
	}
	return files
}

// Companions returns the other files that reading a file may need: the halves of a NIfTI pair.
func Companions(file input.File) []input.File {
	return append(halves(file, ".hdr"), halves(file, ".img")...)
}

func isSamples(file input.File) bool {
	return strings.HasPrefix(strings.ToLower(pairHalf.FindString(file.Name())), ".img")
}

// indexNIfTI gives both halves of a pair one key, so that they may arrive in any order.
func indexNIfTI(file input.File, h *input.Handle) (entry Entry, ours bool) {
	entry = Entry{Format: NIfTI, Key: digest("nifti", file.String()), Study: fileStudy(file), Identity: volume.Identity{Description: describe(file)}}
	entry.File = file
	if pairHalf.MatchString(file.Name()) {
		entry.Key = digest("pair", file.Folder(), stem(file))
		entry.Identity.Description = describe(file.Sibling(stem(file)))
	}
	if isSamples(file) {
		return entry, true
	}
	r, err := nifti.Unpack(h.Stream())
	if err != nil {
		return entry, false
	}
	if _, err = nifti.ReadHeader(r); errors.Is(err, nifti.ErrNotNIfTI) {
		return entry, false
	} else if err != nil {
		entry.Problem = input.Blame(file, err)
	}
	return entry, true
}

func (s *Session) assembleNIfTI(entries []Entry, emit func(*volume.Volume) error) error {
	file := entries[0].File
	candidates := []input.File{file}
	if isSamples(file) {
		candidates = halves(file, ".hdr")
	}
	h, r, err := s.openNIfTI(candidates, "the .hdr file of the pair is missing")
	if err != nil {
		return err
	}
	defer h.Close()
	header, err := nifti.ReadHeader(r)
	if err != nil {
		return err
	}
	size := h.Size
	if header.Paired {
		samples, rest, err := s.openNIfTI(halves(file, ".img"), "the .img file of the pair is missing")
		if err != nil {
			return err
		}
		defer samples.Close()
		r, size = rest, samples.Size
	}
	if !header.Fits(r, size) {
		return input.ErrCutShort
	}
	return header.ReadVolumes(r, s.opener.Allocate, emit)
}

// openNIfTI opens the first of the files that exists.
func (s *Session) openNIfTI(files []input.File, missing string) (*input.Handle, io.Reader, error) {
	for _, file := range files {
		h, err := s.opener.Open(file)
		if errors.Is(err, fs.ErrNotExist) && pairHalf.MatchString(file.Name()) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		r, err := nifti.Unpack(h.Stream())
		if err != nil {
			h.Close()
			return nil, nil, err
		}
		return h, r, nil
	}
	return nil, nil, errors.New(missing)
}

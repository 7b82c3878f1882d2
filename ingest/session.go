package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"voxroom/ingest/dicom/element"
	"voxroom/ingest/hdf5"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// Session reads files, keeping archives and headers between calls. Index is safe for concurrent use.
type Session struct {
	options Options
	opener  *input.Opener

	headers    sync.Map // input.File → *dicom.Instance
	framesKept atomic.Int64
}

// NewSession returns a session that reads through the opener, which the caller closes.
func NewSession(options Options, opener *input.Opener) *Session {
	return &Session{options: options, opener: opener}
}

// Index returns a file's entries or, for an archive, its members, to be indexed in turn.
func (s *Session) Index(file input.File) (entries []Entry, members []input.File) {
	h, err := s.opener.Open(file)
	if err != nil {
		return []Entry{Unread(file, err)}, nil
	}
	defer h.Close()
	start := make([]byte, min(h.Size, 1024))
	if _, err := h.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return []Entry{Unread(file, err)}, nil
	}
	switch {
	case element.HasPrefix(start): // first, as its preamble may hold another format's signature
		return []Entry{s.indexDICOM(file, h)}, nil
	case input.IsArchive(start):
		if members, err = s.opener.Members(file); err == nil && len(members) == 0 {
			err = input.Skip("an empty archive")
		}
		if err != nil {
			return []Entry{Unread(file, err)}, nil
		}
		return nil, members
	case hdf5.Recognise(h, h.Size):
		return s.indexHDF5(file, h), nil
	case element.LooksBare(start):
		return []Entry{s.indexDICOM(file, h)}, nil
	}
	if entry, ok := indexNIfTI(file, h); ok {
		return []Entry{entry}, nil
	}
	return []Entry{foreign(file, start)}, nil
}

// Unread returns the entry of a file of which nothing is known but the error.
func Unread(file input.File, err error) Entry {
	key := digest("file", file.String())
	return Entry{Problem: input.Blame(file, err), Key: key, Study: key}
}

var sliceName = regexp.MustCompile(`^\w[\w.-]*\d$|^\d$`)

// foreign explains a file of none of our formats. Its name counts only in telling the user.
func foreign(file input.File, start []byte) Entry {
	const prefixEnd = 132 // DICOM's
	if len(start) < prefixEnd && len(bytes.Trim(start, "\x00")) == 0 && sliceName.MatchString(file.Name()) {
		return Unread(file, errors.New("the file is empty or cut short"))
	}
	name := strings.TrimSuffix(strings.ToLower(file.Name()), ".gz")
	const appleDouble = "\x00\x05\x16\x07" // what macOS leaves beside each file
	if !bytes.HasPrefix(start, []byte(appleDouble)) {
		switch filepath.Ext(name) {
		case ".dcm", ".ima", ".nii", ".h5", ".hdf5", ".zip":
			if strings.HasSuffix(name, ".nii") || len(name) == len(file.Name()) {
				return Unread(file, errors.New("the file is empty, cut short or not of the format that its name says"))
			}
			fallthrough
		case ".7z", ".rar", ".tar", ".tgz":
			return Unread(file, input.Refuse("only zip archives are read: unpack this one first"))
		case ".mnc":
			return Unread(file, input.Refuse("not a MINC2 file: convert MINC1 with mincconvert -2"))
		}
	}
	entry := Unread(file, input.Skip("not a DICOM, NIfTI or HDF5 file"))
	if file.Member != "" { // a patient CD brings hundreds, which make one row together
		entry.Key = digest("file", string(file.Path))
		entry.Study = entry.Key
	}
	return entry
}

// Report is what assembling a series found besides its volumes.
type Report struct {
	// Warnings concern the whole series; each volume's header has its own.
	Warnings []string  `json:"warnings,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
	// Incomplete is true if images of the series were damaged or refused.
	Incomplete bool `json:"incomplete,omitempty"`
	// Void is true if the volumes already emitted cannot be trusted and must be thrown away.
	Void bool `json:"void,omitempty"`
}

// Assemble emits the volumes of one series, whose entries share a key. Emit may keep nothing.
// The error is emit's own, unless that refuses a volume: all that is wrong with the files is
// in the report.
func (s *Session) Assemble(entries []Entry, emit func(*volume.Volume) error) (Report, error) {
	var report Report
	var readable []Entry
	for _, entry := range entries {
		if entry.Status == "" {
			readable = append(readable, entry)
		} else {
			report.Problems = append(report.Problems, entry.Problem)
		}
	}
	var emitted int
	var emitErr error
	deliver := func(v *volume.Volume) error {
		emitted++
		s.opener.Patiently(func() {
			v.Narrow()
			emitErr = emit(v)
		})
		return emitErr
	}
	var err error
	if len(readable) > 0 {
		switch first := readable[0]; first.Format {
		case DICOM:
			err = s.assembleDICOM(readable, &report, deliver)
		case NIfTI:
			err = s.assembleNIfTI(readable, deliver)
		case HDF5:
			err = s.assembleHDF5(first, deliver)
		}
	}
	if emitErr != nil && input.Blame(input.File{}, emitErr).Status != Refused {
		return Report{}, emitErr
	}
	if err != nil {
		report.Problems, report.Void = append(report.Problems, input.Blame(readable[0].File, err)), true
	}
	lost := map[input.File]bool{}
	for _, p := range report.Problems {
		if p.Status != Skipped {
			lost[p.File] = true
		}
	}
	if report.Incomplete = len(lost) > 0; report.Incomplete && emitted > 0 && !report.Void {
		report.Warnings = slices.Insert(report.Warnings, 0, fmt.Sprintf("incomplete: %d of the series' %d files could not be read in full", len(lost), len(entries)))
	}
	return report, nil
}

// Package element reads the attributes that voxroom needs from a DICOM file, and finds its pixels.
package element

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest/input"
)

const (
	preambleBytes = 128
	prefix        = "DICM"
	maxFragments  = 1 << 20
)

// Extent is a run of bytes in a file's body.
type Extent struct{ Offset, Length int64 }

// Pixels says where an image's pixel data lies.
type Pixels struct {
	Extents      []Extent // one, or the fragments if encapsulated
	FrameStarts  []int64  // the offset of each frame's first fragment, if the file has a table
	Encapsulated bool
	Float        bool
	Words        bool // declared as 16-bit words
}

// Layout says how to get at a file's pixels.
type Layout struct {
	Syntax    string // the transfer syntax's UID, or empty
	BigEndian bool
	Pixels    *Pixels // nil if there are none
	bodyAt    int64
}

// HasPrefix reports whether a file's first bytes hold DICOM's prefix, after its preamble.
func HasPrefix(start []byte) bool {
	return len(start) >= preambleBytes && bytes.HasPrefix(start[preambleBytes:], []byte(prefix))
}

// LooksBare reports whether a file's first bytes are DICOM elements with no preamble: three in
// ascending order, starting in one of the groups that come first.
func LooksBare(start []byte) bool {
	s := &scanner{source: bytes.NewReader(start), size: int64(len(start))}
	if bytes.HasPrefix(start, []byte(prefix)) {
		s.at = int64(len(prefix))
	}
	e := s.guessEncoding()
	var last tag.Tag
	for i := range 3 {
		h, err := s.readHead(e)
		if err != nil || h.tag.Compare(last) <= 0 || i == 0 && h.tag.Group != 2 && h.tag.Group != 8 {
			return false
		}
		if last = h.tag; h.length == undefinedLength {
			return i > 0
		}
		s.at += int64(h.length)
	}
	return true
}

// guessEncoding looks at the next element, as files do misname their transfer syntax.
func (s *scanner) guessEncoding() encoding {
	b, err := s.peek(6)
	if err != nil {
		return encoding{}
	}
	return encoding{implicit: !isVR(b[4:]), bigEndian: b[0] == 0 && b[1] != 0}
}

// readMeta reads group 2, whose own length is not to be trusted.
func (s *scanner) readMeta() (syntax string, err error) {
	if start, _ := s.peek(int(min(s.size, preambleBytes+4))); HasPrefix(start) { // a read error comes back below
		s.at = preambleBytes + 4
	} else if bytes.HasPrefix(start, []byte(prefix)) {
		s.at = 4
	}
	for e := s.guessEncoding(); ; {
		if group, err := s.peek(2); err != nil || binary.LittleEndian.Uint16(group) != 2 {
			return syntax, err
		}
		h, err := s.readHead(e)
		if err != nil {
			return syntax, err
		}
		if h.tag == tag.TransferSyntaxUID && h.length <= 64 {
			value, _ := s.peek(int(h.length)) // likewise
			syntax = strings.Trim(string(value), " \x00")
		}
		if err := s.readValue(h, wanted()[h.tag], e, s.size, 0); err != nil {
			return syntax, err
		}
	}
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

// Read returns a file's wanted attributes. With an error, it returns those that came before it.
func Read(opener *input.Opener, file *input.Handle) (Set, Layout, error) {
	s := scanners.Get().(*scanner)
	defer scanners.Put(s)
	*s = scanner{source: file, size: file.Size, window: s.window[:0], kept: s.kept[:0], decoder: s.decoder}
	layout, err := s.readFile(opener, file)
	set, parseErr := s.decoder.decode(s.kept)
	return set, layout, cmp.Or(err, parseErr)
}

func (s *scanner) readFile(opener *input.Opener, file *input.Handle) (layout Layout, err error) {
	if layout.Syntax, err = s.readMeta(); err != nil {
		return layout, err
	}
	if layout.bodyAt = s.at; layout.Deflated() {
		body, err := layout.Inflate(opener, file)
		if err != nil {
			return layout, err
		}
		defer body.Close()
		s.source, s.size, s.at, s.window = body, body.Size, 0, s.window[:0]
	}
	e := s.guessEncoding()
	err = s.readSet(e, s.size, 0, true)
	layout.BigEndian, layout.Pixels = e.bigEndian, s.pixels
	return layout, err
}

// Deflated reports whether the pixels' extents lie in what Inflate returns, and not in the file.
func (l Layout) Deflated() bool { return l.Syntax == uid.DeflatedExplicitVRLittleEndian }

// Inflate unpacks the body of a deflated file.
func (l Layout) Inflate(opener *input.Opener, file *input.Handle) (*input.Handle, error) {
	limit := input.MaxUnpacked(file.Size)
	body, err := opener.Keep(io.LimitReader(flate.NewReader(io.NewSectionReader(file, l.bodyAt, file.Size)), limit+1))
	if err == nil && body.Size > limit {
		body.Close()
		return nil, input.Refuse("the file unpacks to more than the limit of %d times its size", input.MaxExpansion)
	}
	return body, err
}

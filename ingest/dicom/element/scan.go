package element

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"

	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

const (
	undefinedLength = 0xFFFFFFFF
	maxNesting      = 32
	maxValueBytes   = 4 << 20
	maxKeptBytes    = 64 << 20
	windowBytes     = 8 << 10
)

// encoding is how elements are laid out.
type encoding struct{ implicit, bigEndian bool }

func (e encoding) uint16(b []byte) uint16 {
	if e.bigEndian {
		return binary.BigEndian.Uint16(b)
	}
	return binary.LittleEndian.Uint16(b)
}

func (e encoding) uint32(b []byte) uint32 {
	if e.bigEndian {
		return binary.BigEndian.Uint32(b)
	}
	return binary.LittleEndian.Uint32(b)
}

// head is what precedes a value. Its vr is empty where the file gives none.
type head struct {
	tag    tag.Tag
	vr     [2]byte
	length uint32
}

// scanner walks a file's elements, checks that each lies inside the file, and copies the wanted
// ones into a small stream in explicit little endian with every length defined. The library, which
// accepts files that are cut short and trusts every length, sees only that stream.
type scanner struct {
	source   io.ReaderAt
	size     int64
	at       int64
	window   []byte // the file from windowAt on
	windowAt int64
	kept     []byte
	pixels   *Pixels
	decoder  decoder
}

// peek returns the next n bytes, which stay valid until the next call.
func (s *scanner) peek(n int) ([]byte, error) {
	if int64(n) > s.size-s.at {
		return nil, input.ErrCutShort
	}
	if s.at < s.windowAt || s.at+int64(n) > s.windowAt+int64(len(s.window)) {
		length := int(min(int64(max(n, windowBytes)), s.size-s.at))
		if cap(s.window) < length {
			s.window = make([]byte, length)
		}
		s.window, s.windowAt = s.window[:length], s.at
		if got, err := s.source.ReadAt(s.window, s.at); got < length {
			s.window = s.window[:0]
			return nil, err
		}
	}
	return s.window[s.at-s.windowAt:][:n], nil
}

func (s *scanner) skip(n uint32) error {
	if s.at += int64(n); s.at > s.size {
		return input.ErrCutShort
	}
	return nil
}

func isVR(b []byte) bool { return b[0]-'A' < 26 && b[1]-'A' < 26 }

func hasLongLength(vr string) bool {
	switch vr {
	case "OB", "OD", "OF", "OL", "OV", "OW", "SQ", "SV", "UC", "UN", "UR", "UT", "UV":
		return true
	}
	return false
}

func (s *scanner) readHead(e encoding) (head, error) {
	b, err := s.peek(8)
	if err != nil {
		return head{}, err
	}
	s.at += 8
	h := head{tag: tag.Tag{Group: e.uint16(b), Element: e.uint16(b[2:])}}
	// Some writers slip into implicit VR inside sequences.
	if e.implicit || h.tag.Group == tag.Item.Group || !isVR(b[4:]) {
		h.length = e.uint32(b[4:])
		return h, nil
	}
	if h.vr = [2]byte(b[4:]); !hasLongLength(string(h.vr[:])) {
		h.length = uint32(e.uint16(b[6:]))
		return h, nil
	}
	if b, err = s.peek(4); err != nil {
		return h, err
	}
	s.at += 4
	h.length = e.uint32(b)
	return h, nil
}

// end returns where a value ends or, if its length is undefined, the latest that it may.
func (s *scanner) end(h head, outer int64) (int64, error) {
	end := s.at + int64(h.length)
	switch {
	case h.length == undefinedLength:
		return outer, nil
	case end > s.size:
		return 0, input.ErrCutShort
	case end > outer:
		return 0, fmt.Errorf("element %v is longer than the item that holds it", h.tag)
	}
	return end, nil
}

// readSet walks a data set or an item, up to its end, its delimiter or the image's pixels.
func (s *scanner) readSet(e encoding, end int64, depth int, keep bool) error {
	var creators map[tag.Tag]string // by group and block
	for s.at < end {
		h, err := s.readHead(e)
		switch {
		case err != nil:
			return err
		case h.tag == tag.ItemDelimitationItem && depth > 0:
			return nil
		case depth == 0 && h.tag.Group == tag.PixelData.Group && isPixels(h.tag):
			return s.readPixels(h, e)
		case depth == 0 && h.tag == (tag.Tag{}) && s.at > 8 && h.length == 0:
			return nil // zeros where a copy has not yet arrived, or padding
		}
		var vr string
		switch {
		case !keep:
		case h.tag.Group%2 == 0:
			vr = wanted()[h.tag]
		case h.tag.Element >= 0x10 && h.tag.Element <= 0xFF && h.length <= 64 && privateGroups[h.tag.Group]:
			name, err := s.peek(int(h.length))
			if err != nil {
				return err
			}
			if creators == nil {
				creators = map[tag.Tag]string{}
			}
			creators[h.tag] = strings.Trim(string(name), " \x00")
		case privateGroups[h.tag.Group]:
			creator := creators[tag.Tag{Group: h.tag.Group, Element: h.tag.Element >> 8}]
			h.tag.Element = 0x1000 | h.tag.Element&0xFF
			if p := private[h.tag]; p.creator == creator {
				vr = p.vr
			}
		}
		if err := s.readValue(h, vr, e, end, depth); err != nil {
			return err
		}
	}
	return nil
}

// readValue passes over a value, and keeps it if it is wanted as the given VR.
func (s *scanner) readValue(h head, vr string, e encoding, outer int64, depth int) error {
	end, err := s.end(h, outer)
	if err != nil {
		return err
	}
	declared := string(h.vr[:])
	if declared == "UN" { // PS3.5 6.2.2: whatever the file's own encoding
		e = encoding{implicit: true}
	}
	typed := declared != "UN" && h.vr[0] != 0
	keepSequence := vr == "SQ" && (!typed || declared == "SQ")
	if keepSequence || h.length == undefinedLength {
		return s.readSequence(h, e, end, depth+1, keepSequence)
	}
	if vr == "" || vr == "SQ" || declared == "SQ" || h.length == 0 {
		return s.skip(h.length)
	}
	if h.length > maxValueBytes || len(s.kept) > maxKeptBytes {
		return input.Refuse("the header is past the limit of %d MiB, or %d MiB in one element", maxKeptBytes>>20, maxValueBytes>>20)
	}
	value, err := s.peek(int(h.length))
	if err != nil {
		return err
	}
	if !typed {
		declared = vr
	}
	s.keep(h.tag, declared, vr == "OB", value, e)
	return s.skip(h.length)
}

func sampleBytes(vr string) int {
	switch vr {
	case "US", "SS", "AT", "OW":
		return 2
	case "UL", "SL", "FL":
		return 4
	case "FD":
		return 8
	}
	return 1
}

// keep copies a value. If raw, the library is to hand back its bytes.
func (s *scanner) keep(t tag.Tag, vr string, raw bool, value []byte, e encoding) {
	if t == tag.SpecificCharacterSet {
		t = characterSet
	}
	size := sampleBytes(vr)
	switch {
	case raw || vr == "OW":
		vr = "OB"
	case size == 1:
		vr = "UT" // any length fits
	case len(value)%size != 0 || len(value) >= 0xFFFF:
		return
	}
	s.appendHead(t, vr, len(value))
	s.kept = append(s.kept, value...)
	if e.bigEndian {
		volume.SwapBytes(s.kept[len(s.kept)-len(value):], size)
	}
}

func (s *scanner) appendHead(t tag.Tag, vr string, length int) {
	le := binary.LittleEndian
	s.kept = append(le.AppendUint16(le.AppendUint16(s.kept, t.Group), t.Element), vr...)
	switch {
	case vr == "":
		s.kept = le.AppendUint32(s.kept, uint32(length))
	case hasLongLength(vr):
		s.kept = le.AppendUint32(append(s.kept, 0, 0), uint32(length))
	default:
		s.kept = le.AppendUint16(s.kept, uint16(length))
	}
}

// enclose keeps, under one head, all that read keeps.
func (s *scanner) enclose(t tag.Tag, vr string, read func() error) error {
	s.appendHead(t, vr, 0)
	start := len(s.kept)
	err := read()
	binary.LittleEndian.PutUint32(s.kept[start-4:], uint32(len(s.kept)-start))
	return err
}

func (s *scanner) readSequence(h head, e encoding, end int64, depth int, keep bool) error {
	if depth > maxNesting {
		return input.Refuse("sequences are nested past the limit of %d deep", maxNesting)
	}
	items := func() error {
		for s.at < end || h.length == undefinedLength {
			item, err := s.readHead(e)
			if err != nil || item.tag == tag.SequenceDelimitationItem {
				return err
			}
			if item.tag != tag.Item {
				return fmt.Errorf("sequence %v holds something other than items", h.tag)
			}
			itemEnd, err := s.end(item, end)
			switch {
			case err != nil:
			case len(s.kept) > maxKeptBytes:
				err = input.Refuse("the header is past the limit of %d MiB", maxKeptBytes>>20)
			case keep:
				err = s.enclose(tag.Item, "", func() error { return s.readSet(e, itemEnd, depth, true) })
			case item.length == undefinedLength:
				err = s.readSet(e, itemEnd, depth, false)
			default:
				s.at = itemEnd
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	if keep {
		return s.enclose(h.tag, "SQ", items)
	}
	return items()
}

func isPixels(t tag.Tag) bool {
	return t == tag.PixelData || t == tag.FloatPixelData || t == tag.DoubleFloatPixelData
}

// readPixels notes where the pixels lie, and checks that all of them do.
func (s *scanner) readPixels(h head, e encoding) error {
	p := &Pixels{Float: h.tag != tag.PixelData, Words: string(h.vr[:]) == "OW", Encapsulated: h.length == undefinedLength}
	if !p.Encapsulated {
		p.Extents, s.pixels = []Extent{{s.at, int64(h.length)}}, p
		return s.skip(h.length)
	}
	for first := true; ; first = false {
		item, err := s.readHead(e)
		switch {
		case err != nil:
			return err
		case item.tag == tag.SequenceDelimitationItem:
			s.pixels = p
			return nil
		case item.tag != tag.Item || item.length == undefinedLength:
			return errors.New("the compressed pixel data is corrupt")
		case len(p.Extents) >= maxFragments:
			return input.Refuse("the pixel data is past the limit of %d fragments", maxFragments)
		case !first:
			p.Extents = append(p.Extents, Extent{s.at, int64(item.length)})
		case item.length <= maxValueBytes:
			table, err := s.peek(int(item.length))
			if err != nil {
				return err
			}
			for ; len(table) >= 4; table = table[4:] {
				p.FrameStarts = append(p.FrameStarts, s.at+int64(item.length)+8+int64(e.uint32(table)))
			}
		}
		if err := s.skip(item.length); err != nil {
			return err
		}
	}
}

package element

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/suyashkumar/dicom"
	"github.com/suyashkumar/dicom/pkg/dicomio"
	"github.com/suyashkumar/dicom/pkg/uid"
)

// decoder has the library decode kept elements. The files of a series repeat nearly all of them,
// so it remembers each and asks once.
type decoder struct {
	parser *dicom.Parser
	feed   *bytes.Buffer
	known  map[string]*dicom.Element
	fed    int
}

// maxFedBytes is how much one parser gets, as it holds on to all that it has decoded.
const maxFedBytes = 256 << 10

func (d *decoder) start() (err error) {
	meta := "\x02\x00\x00\x00UL\x04\x00\x1c\x00\x00\x00\x02\x00\x10\x00UI\x14\x00" + uid.ExplicitVRLittleEndian + "\x00"
	*d = decoder{feed: bytes.NewBuffer(append(make([]byte, preambleBytes), prefix+meta...)), known: map[string]*dicom.Element{}}
	d.parser, err = dicom.NewParser(d.feed, dicomio.LimitReadUntilEOF, nil)
	return err
}

func (d *decoder) decode(kept []byte) (Set, error) {
	if d.parser == nil || d.fed > maxFedBytes {
		if err := d.start(); err != nil {
			return nil, err
		}
	}
	set := make(Set, 0, 64)
	for len(kept) > 0 {
		size := 8 + int(binary.LittleEndian.Uint16(kept[6:]))
		if hasLongLength(string(kept[4:6])) {
			size = 12 + int(binary.LittleEndian.Uint32(kept[8:]))
		}
		raw := kept[:size]
		e, known := d.known[string(raw)]
		if !known {
			d.feed.Write(raw)
			var err error
			if e, err = d.parser.Next(); err != nil {
				d.parser = nil
				return set, fmt.Errorf("the header is corrupt: %w", err)
			}
			d.known[string(raw)], d.fed = e, d.fed+size
		}
		set, kept = append(set, e), kept[size:]
	}
	return set, nil
}

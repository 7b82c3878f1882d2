// Package codec decodes compressed DICOM frames with the libraries that GDCM itself uses: its
// builds of the IJG's JPEG library, CharLS and OpenJPEG. Linking GDCM whole would add its
// dictionaries' start-up to every voxroom process, and its failed assertions abort.
package codec

/*
#cgo CFLAGS: -O2
#cgo pkg-config: libopenjp2
#cgo LDFLAGS: -lcharls -lgdcmjpeg8 -lgdcmjpeg12 -lgdcmjpeg16
#include "codec.h"
*/
import "C"

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unsafe"
)

// Kind is a family of transfer syntaxes.
type Kind string

// The kinds.
const (
	JPEG     Kind = "JPEG"
	JPEGLS   Kind = "JPEG-LS"
	JPEG2000 Kind = "JPEG 2000"
	RLE      Kind = "RLE"
)

// ForSyntax returns the kind of a transfer syntax, or "" if there is no decoder for it.
func ForSyntax(uid string) Kind {
	switch strings.TrimPrefix(uid, "1.2.840.10008.1.2.") {
	case "4.50", "4.51", "4.53", "4.55", "4.57", "4.70":
		return JPEG
	case "4.80", "4.81":
		return JPEGLS
	case "4.90", "4.91", "4.201", "4.202", "4.203":
		return JPEG2000
	case "5":
		return RLE
	}
	return ""
}

// StartsFrame reports whether a fragment begins as a frame does.
func StartsFrame(fragment []byte) bool {
	return bytes.HasPrefix(fragment, []byte("\xff\xd8\xff")) || bytes.HasPrefix(fragment, []byte("\xff\x4f\xff\x51")) ||
		bytes.HasPrefix(fragment, []byte("\x00\x00\x00\x0cjP"))
}

// Shape is the picture that the header promises.
type Shape struct{ Columns, Rows, Samples, SampleBytes int }

// Bytes returns the size of a decoded frame.
func (s Shape) Bytes() int { return s.Columns * s.Rows * s.Samples * s.SampleBytes }

// Decoded is what a stream says of itself, which outranks the header.
type Decoded struct {
	Precision int  // bits in a sample
	Planar    bool // colours come one plane after another
	RGB, YBR  bool // neither if the stream does not say
	Lossy     bool
}

// Decode fills dst, of shape.Bytes(), with little-endian samples. Threads is a hint.
func Decode(kind Kind, dst, src []byte, shape Shape, threads int) (Decoded, error) {
	if len(src) == 0 || len(dst) != shape.Bytes() {
		return Decoded{}, errors.New("a compressed frame is empty")
	}
	if kind == RLE {
		return Decoded{Precision: 8 * shape.SampleBytes}, decodeRLE(dst, src, shape)
	}
	f := C.frame{columns: C.int(shape.Columns), rows: C.int(shape.Rows), samples: C.int(shape.Samples), sample_bytes: C.int(shape.SampleBytes)}
	in, size, out := (*C.uint8_t)(unsafe.SliceData(src)), C.size_t(len(src)), (*C.uint8_t)(unsafe.SliceData(dst))
	var failed C.int
	switch {
	case kind == JPEG2000:
		failed = C.decode_jpeg2000(&f, in, size, out, C.int(threads))
	case kind == JPEGLS:
		failed = C.decode_jpegls(&f, in, size, out)
	case jpegPrecision(src) <= 8:
		failed = C.decode_jpeg8(&f, in, size, out)
	case jpegPrecision(src) <= 12:
		failed = C.decode_jpeg12(&f, in, size, out)
	default:
		failed = C.decode_jpeg16(&f, in, size, out)
	}
	if failed != 0 {
		return Decoded{}, fmt.Errorf("the %s data is corrupt: %s", kind, strings.TrimSpace(C.GoString(&f.error[0])))
	}
	return Decoded{int(f.precision), f.planar != 0, f.colour == C.COLOUR_RGB, f.colour == C.COLOUR_YBR, f.lossy != 0}, nil
}

// jpegPrecision returns the bits of a sample from a JPEG's frame header, or 0 if it has none.
func jpegPrecision(src []byte) int {
	for at := 2; at+4 < len(src); {
		switch marker := src[at+1]; {
		case src[at] != 0xFF || marker == 0xFF: // fill
			at++
		case marker&0xF0 == 0xC0 && marker != 0xC4 && marker != 0xC8 && marker != 0xCC:
			return int(src[at+4])
		default:
			at += 2 + int(binary.BigEndian.Uint16(src[at+2:]))
		}
	}
	return 0
}

package codec

import (
	"encoding/binary"
	"errors"
)

var errRLE = errors.New("the RLE data is corrupt")

// decodeRLE reads PS3.5 annex G: a table of segments, each one byte of every pixel, most
// significant first, in PackBits.
func decodeRLE(dst, src []byte, shape Shape) error {
	const tableBytes, maxSegments = 64, 15
	stride := shape.Samples * shape.SampleBytes
	if len(src) < tableBytes || stride > maxSegments || binary.LittleEndian.Uint32(src) != uint32(stride) {
		return errRLE
	}
	for segment := range stride {
		start, end := int(binary.LittleEndian.Uint32(src[4+4*segment:])), len(src)
		if segment+1 < stride {
			end = int(binary.LittleEndian.Uint32(src[8+4*segment:]))
		}
		sample, significance := segment/shape.SampleBytes, segment%shape.SampleBytes
		if start < tableBytes || start > end || end > len(src) ||
			!unpackBits(dst[(sample+1)*shape.SampleBytes-1-significance:], stride, src[start:end]) {
			return errRLE
		}
	}
	return nil
}

// unpackBits fills every stride-th byte of dst, and reports whether src had enough.
func unpackBits(dst []byte, stride int, src []byte) bool {
	for at := 0; at < len(dst); {
		if len(src) < 2 {
			return false
		}
		switch n := int(int8(src[0])); {
		case n == -128:
			src = src[1:]
		case n < 0:
			for ; n <= 0 && at < len(dst); n, at = n+1, at+stride {
				dst[at] = src[1]
			}
			src = src[2:]
		default:
			for src = src[1:]; n >= 0 && len(src) > 0 && at < len(dst); n, at = n-1, at+stride {
				dst[at], src = src[0], src[1:]
			}
		}
	}
	return true
}

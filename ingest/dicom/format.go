package dicom

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image/color"

	"github.com/suyashkumar/dicom/pkg/tag"

	"voxroom/ingest/dicom/codec"
	"voxroom/ingest/dicom/element"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// format says how stored samples become a volume's.
type format struct {
	shape       codec.Shape // as stored
	photometric string
	planar      bool
	signed      bool
	bits        int // that count, in each sample
	shift       int // below them
	table       *lookupTable

	sampleType volume.SampleType
	channels   int
}

var integerTypes = map[int][2]volume.SampleType{
	8: {volume.Uint8, volume.Int8}, 16: {volume.Uint16, volume.Int16}, 32: {volume.Uint32, volume.Int32},
}

func (f *format) readFormat(set element.Set, pixels *element.Pixels) error {
	allocated := set.Int(tag.BitsAllocated, 0)
	*f = format{
		shape:       codec.Shape{Columns: set.Int(tag.Columns, 0), Rows: set.Int(tag.Rows, 0), Samples: set.Int(tag.SamplesPerPixel, 1), SampleBytes: allocated / 8},
		photometric: set.Code(tag.PhotometricInterpretation), planar: set.Int(tag.PlanarConfiguration, 0) == 1,
		signed: set.Int(tag.PixelRepresentation, 0) == 1, bits: set.Int(tag.BitsStored, allocated), channels: 1,
	}
	f.shift = max(set.Int(tag.HighBit, 0)+1-f.bits, 0)
	if f.bits+f.shift > allocated { // a HighBit that cannot be true
		f.shift = 0
	}
	types, known := integerTypes[allocated]
	switch {
	case min(f.shape.Columns, f.shape.Rows, allocated) < 1:
		return errors.New("the header gives no size for the pixel data")
	case pixels.Float && allocated == 32:
		f.sampleType, f.bits, f.shift = volume.Float32, allocated, 0
	case pixels.Float && allocated == 64:
		f.sampleType, f.bits, f.shift = volume.Float64, allocated, 0
	case !known || pixels.Float:
		return input.Refuse("samples of %d bits are not supported", allocated)
	case f.bits < 1 || f.bits > allocated:
		return fmt.Errorf("the header stores %d bits in samples of %d", f.bits, allocated)
	case f.signed:
		f.sampleType = types[1]
	default:
		f.sampleType = types[0]
	}
	return f.readColour(set, pixels.Encapsulated)
}

func (f *format) readColour(set element.Set, compressed bool) (err error) {
	samples := 1
	switch f.photometric {
	case "MONOCHROME1", "MONOCHROME2", "":
		if item := set.Item(tag.ModalityLUTSequence); item.Has(tag.LUTDescriptor) {
			f.table, err = f.readTable(item, tag.LUTDescriptor, tag.LUTData)
			f.sampleType = volume.Uint16
		}
	case "PALETTE COLOR":
		f.table, err = f.readTable(set, tag.RedPaletteColorLookupTableDescriptor,
			tag.RedPaletteColorLookupTableData, tag.GreenPaletteColorLookupTableData, tag.BluePaletteColorLookupTableData)
		f.sampleType, f.channels = volume.Uint8, 3
	case "RGB", "YBR_FULL", "YBR_FULL_422", "YBR_RCT", "YBR_ICT":
		if f.shape.SampleBytes != 1 {
			return input.Refuse("colour of more than 8 bits is not supported")
		}
		if !compressed && (f.photometric == "YBR_FULL_422" && f.shape.Columns%2 != 0 || f.photometric == "YBR_RCT" || f.photometric == "YBR_ICT") {
			return input.Refuse("%s cannot describe these uncompressed pixels", f.photometric)
		}
		f.sampleType, f.channels, samples = volume.Uint8, 3, 3
	default:
		return input.Refuse("the colour space %.20q is not supported", f.photometric)
	}
	if err == nil && f.shape.Samples != samples {
		return fmt.Errorf("%d samples in a pixel do not fit the colour space %q", f.shape.Samples, f.photometric)
	}
	return err
}

// pixelBytes returns the size of a pixel after conversion.
func (f *format) pixelBytes() int { return f.channels * f.sampleType.Size() }

// frameBytes returns the size of a frame after conversion.
func (f *format) frameBytes() int { return f.shape.Columns * f.shape.Rows * f.pixelBytes() }

// convert turns a stored frame into dst, which for plain grey is the same memory. The stream is
// nil for a frame that was not compressed.
func (f *format) convert(dst, stored []byte, stream *codec.Decoded) {
	if f.shape.Samples == 3 {
		f.toRGB(dst, stored, stream)
		return
	}
	bits, shift := f.bits, f.shift
	switch {
	case stream == nil || stream.Precision >= bits+shift && !stream.Lossy:
	case stream.Lossy && stream.Precision > bits: // ringing may pass BitsStored, and must not wrap around
		bits, shift = stream.Precision, 0
	default: // the sign is the stream's top bit
		bits, shift = min(bits, stream.Precision), 0
	}
	keepBits(stored, f.shape.SampleBytes, bits, shift, f.signed)
	if f.table != nil {
		f.table.apply(dst, stored, f.shape.SampleBytes, f.signed)
	}
}

// keepBits drops all but the given bits of each sample, and extends the sign.
func keepBits(data []byte, size, bits, shift int, signed bool) {
	if bits == 8*size {
		return
	}
	// Each step works on all the samples in a 64-bit word.
	ones := ^uint64(0) / (1<<(8*size) - 1)
	mask, sign, extend := ones*(1<<bits-1), ones<<(bits-1), uint64(1)<<(8*size-bits+1)-2
	if !signed {
		extend = 0
	}
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data) >> (shift & 63) & mask
		binary.LittleEndian.PutUint64(data, word|word&sign*extend)
	}
	if len(data) > 0 {
		var tail [8]byte
		copy(tail[:], data)
		keepBits(tail[:], size, bits, shift, signed)
		copy(data, tail[:])
	}
}

func (f *format) toRGB(dst, stored []byte, stream *codec.Decoded) {
	count, planar := len(dst)/3, f.planar
	ybr := f.photometric == "YBR_FULL" || f.photometric == "YBR_FULL_422"
	if stream != nil {
		planar, ybr = stream.Planar, stream.YBR || ybr && !stream.RGB
	}
	for i := range count {
		var a, b, c byte
		switch {
		case len(stored) < len(dst): // Y Y Cb Cr
			pair := stored[i/2*4:]
			a, b, c = pair[i%2], pair[2], pair[3]
		case planar:
			a, b, c = stored[i], stored[count+i], stored[2*count+i]
		default:
			a, b, c = stored[3*i], stored[3*i+1], stored[3*i+2]
		}
		if ybr {
			a, b, c = color.YCbCrToRGB(a, b, c)
		}
		dst[3*i], dst[3*i+1], dst[3*i+2] = a, b, c
	}
}

// lookupTable maps stored samples to output pixels: a modality's values, or a palette's colours.
type lookupTable struct {
	first   int // the sample of the first entry
	size    int // of an entry
	entries []byte
}

// readTable reads one channel of 16-bit values, or three of colour.
func (f *format) readTable(set element.Set, descriptor tag.Tag, channels ...tag.Tag) (*lookupTable, error) {
	d := set.Numbers(descriptor)
	if !allFinite(d, 3) || f.shape.SampleBytes > 2 || !set.Has(channels[0]) {
		return nil, input.Refuse("the image's look-up table is missing, segmented or for more than 16 bits")
	}
	count := int(uint16(int(d[0])-1)) + 1 // 0 means 65536
	t := &lookupTable{first: int(uint16(int(d[1]))), size: max(len(channels), 2)}
	if f.signed {
		t.first = int(int16(t.first))
	}
	t.entries = make([]byte, count*t.size)
	for c, channel := range channels {
		data := set.Bytes(channel)
		wide := len(data) >= 2*count
		if len(data) < count || !wide && d[2] > 8 {
			return nil, errors.New("the image's look-up table is cut short")
		}
		for i := range count {
			value := uint16(data[i])
			if wide {
				value = binary.LittleEndian.Uint16(data[2*i:])
			}
			switch {
			case len(channels) == 1:
				binary.LittleEndian.PutUint16(t.entries[2*i:], value)
			case d[2] > 8:
				t.entries[3*i+c] = byte(value >> 8)
			default: // 8 bits, in either half of a word
				t.entries[3*i+c] = byte(value) | byte(value>>8)
			}
		}
	}
	return t, nil
}

func (t *lookupTable) apply(dst, stored []byte, sampleBytes int, signed bool) {
	last, unused := len(t.entries)/t.size-1, 64-8*sampleBytes
	for i := range len(stored) / sampleBytes {
		sample := int64(stored[i*sampleBytes])
		if sampleBytes == 2 {
			sample |= int64(stored[2*i+1]) << 8
		}
		if signed {
			sample = sample << unused >> unused
		}
		copy(dst[i*t.size:][:t.size], t.entries[min(max(int(sample)-t.first, 0), last)*t.size:])
	}
}

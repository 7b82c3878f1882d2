package dicom

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest/dicom/codec"
	"voxroom/ingest/dicom/element"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// pixelSource reads a file's stored frames. It is safe for concurrent use.
type pixelSource struct {
	format
	count  int // of frames
	codec  codec.Kind
	layout element.Layout
	lossy  atomic.Bool

	opener  *input.Opener
	file    input.File
	version input.Version // when the header was read

	mutex  sync.Mutex
	users  int // the file stays open while there are any
	handle *input.Handle
	starts []int // each frame's first fragment, then the number of fragments
}

func newPixelSource(opener *input.Opener, file input.File, version input.Version, set element.Set, layout element.Layout) (*pixelSource, error) {
	p := &pixelSource{count: max(set.Int(tag.NumberOfFrames, 1), 1), layout: layout, opener: opener, file: file, version: version}
	if err := p.readFormat(set, layout.Pixels); err != nil {
		return nil, err
	}
	p.lossy.Store(set.Code(tag.LossyImageCompression) == "01")
	if p.count > input.MaxSeriesImages {
		return nil, input.Refuse("%d frames are past the limit of %d", p.count, input.MaxSeriesImages)
	}
	if err := input.CheckSize([3]int{p.shape.Columns, p.shape.Rows, 1}, p.shape.Samples*p.shape.SampleBytes, 1); err != nil {
		return nil, err
	}
	if !layout.Pixels.Encapsulated {
		have, want := layout.Pixels.Extents[0].Length, int64(p.count*p.nativeBytes())
		if have < want {
			return nil, fmt.Errorf("the pixel data is cut short: it has %d of %d bytes", have, want)
		}
		if have-want > int64(max(p.nativeBytes()/8, 1)) { // more than padding: the size is wrong
			return nil, fmt.Errorf("the pixel data has %d bytes, where the header accounts for %d", have, want)
		}
		// The standard, DCMTK and GDCM put the low word first; pydicom the high one.
		if layout.BigEndian && layout.Pixels.Words && p.shape.SampleBytes > 2 {
			return nil, input.Refuse("programs disagree on the order of 32-bit samples in big-endian files: have it exported as little endian")
		}
		return p, nil
	}
	if p.codec = codec.ForSyntax(layout.Syntax); p.codec == "" {
		syntax, _ := uid.Lookup(layout.Syntax) // one without a name goes by its number
		return nil, input.Refuse("the transfer syntax %q is not supported", cmp.Or(syntax.Name, layout.Syntax))
	}
	if len(layout.Pixels.Extents) < p.count {
		return nil, fmt.Errorf("the pixel data is cut short: it has %d of %d frames", len(layout.Pixels.Extents), p.count)
	}
	return p, nil
}

// nativeBytes returns the size of an uncompressed frame, in which two pixels may share their chroma.
func (p *pixelSource) nativeBytes() int {
	if p.photometric == "YBR_FULL_422" {
		return p.shape.Bytes() / 3 * 2
	}
	return p.shape.Bytes()
}

// hold announces reads to come, so that the file is opened and unpacked once for all of them.
func (p *pixelSource) hold() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.users++
}

func (p *pixelSource) release() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.users--; p.users == 0 && p.handle != nil {
		p.handle.Close()
		p.handle = nil
	}
}

func (p *pixelSource) open() (*input.Handle, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.handle != nil {
		return p.handle, nil
	}
	h, err := p.opener.Open(p.file)
	if err != nil {
		return nil, err
	}
	if h.Version != p.version {
		h.Close()
		return nil, errors.New("the file changed while it was being read")
	}
	if p.layout.Deflated() {
		packed := h
		defer packed.Close()
		if h, err = p.layout.Inflate(p.opener, packed); err != nil {
			return nil, err
		}
	}
	if p.codec != "" {
		if p.starts, err = p.findFrames(h); err != nil {
			h.Close()
			return nil, err
		}
	}
	p.handle = h
	return h, nil
}

// findFrames groups the fragments: one to a frame, by the offset table, or by how each begins.
func (p *pixelSource) findFrames(h *input.Handle) (starts []int, err error) {
	fragments, table := p.layout.Pixels.Extents, p.layout.Pixels.FrameStarts
	for i, fragment := range fragments {
		begins := i == 0 || len(fragments) == p.count
		switch {
		case begins || p.count == 1:
		case len(table) == p.count:
			_, begins = slices.BinarySearch(table, fragment.Offset)
		default:
			start := make([]byte, min(fragment.Length, 8))
			if _, err := h.ReadAt(start, fragment.Offset); err != nil {
				return nil, err
			}
			begins = codec.StartsFrame(start)
		}
		if begins {
			starts = append(starts, i)
		}
	}
	if len(starts) != p.count {
		return nil, fmt.Errorf("the pixel data holds %d frames, where the header counts %d", len(starts), p.count)
	}
	return append(starts, len(fragments)), nil
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// borrow returns a buffer of any content, and the function that gives it back.
func borrow(size int) ([]byte, func()) {
	buffer := buffers.Get().(*[]byte)
	*buffer = slices.Grow((*buffer)[:0], size)
	return (*buffer)[:size], func() { buffers.Put(buffer) }
}

// read fills dst, of frameBytes, with a frame's samples. The caller holds the source.
func (p *pixelSource) read(dst []byte, index, threads int) error {
	h, err := p.open()
	if err != nil {
		return err
	}
	stored := dst
	if p.table != nil || p.channels == 3 {
		var giveBack func()
		stored, giveBack = borrow(p.shape.Bytes())
		defer giveBack()
	}
	if p.codec == "" {
		stored = stored[:p.nativeBytes()]
		if err := p.readNative(h, stored, index); err != nil {
			return err
		}
		p.convert(dst, stored, nil)
		return nil
	}
	if err := h.AdmitC(); err != nil {
		return err
	}
	fragments, size := p.layout.Pixels.Extents[p.starts[index]:p.starts[index+1]], 0
	for _, fragment := range fragments {
		size += int(fragment.Length)
	}
	packed, giveBack := borrow(size)
	defer giveBack()
	rest := packed
	for _, fragment := range fragments {
		if _, err := h.ReadAt(rest[:fragment.Length], fragment.Offset); err != nil {
			return err
		}
		rest = rest[fragment.Length:]
	}
	decoded, err := codec.Decode(p.codec, stored, packed, p.shape, threads)
	if err != nil {
		return err
	}
	if p.codec == codec.JPEG { // it knows nothing of signs, so its top bit need not be one
		decoded.Precision = max(decoded.Precision, p.bits)
	}
	if decoded.Lossy {
		p.lossy.Store(true)
	}
	p.convert(dst, stored, &decoded)
	return nil
}

func (p *pixelSource) readNative(h *input.Handle, stored []byte, index int) error {
	if _, err := h.ReadAt(stored, p.layout.Pixels.Extents[0].Offset+int64(index*len(stored))); err != nil {
		return err
	}
	switch {
	case !p.layout.BigEndian:
	case p.shape.SampleBytes == 1 && p.layout.Pixels.Words:
		if len(stored)%2 != 0 {
			return input.Refuse("an odd number of 8-bit samples in big-endian words is not supported")
		}
		volume.SwapBytes(stored, 2)
	default:
		volume.SwapBytes(stored, p.shape.SampleBytes)
	}
	return nil
}

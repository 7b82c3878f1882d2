package hdf5

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"voxroom/ingest/hdf5/libhdf5"
)

// ownCodec returns the filter that is undone here, on all cores, or 0 if the library reads the
// data set. The library has no Zstandard, and is as quick for small deflated chunks.
func (a *array) ownCodec() int {
	const minDeflated = 4 << 10
	filters := a.Filters
	if len(filters) == 2 && filters[0] == libhdf5.Shuffle {
		filters = filters[1:]
	}
	if len(filters) == 1 && a.Plain && a.Chunk != nil &&
		(filters[0] == libhdf5.Zstandard || filters[0] == libhdf5.Deflate && libhdf5.Product(a.Chunk)*a.Size >= minDeflated) {
		return filters[0]
	}
	return 0
}

var errChunk = errors.New("the HDF5 file is corrupt: a chunk cannot be unpacked")

var zstandard = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) })

func unpackZstandard(dst, packed []byte) error {
	decoder, err := zstandard()
	if err != nil {
		return err
	}
	if got, err := decoder.DecodeAll(packed, dst[:0:len(dst)]); err != nil || len(got) != len(dst) {
		return errChunk
	}
	return nil
}

// workspace is one core's buffers.
type workspace struct {
	packed, shuffled, samples []byte
	inflater                  io.ReadCloser
}

func resized(buffer []byte, size int) []byte { return slices.Grow(buffer[:0], size)[:size] }

// readBox fills w.samples, and returns the shape that they have there.
func (a *array) readBox(w *workspace, first, extent []int) (shape []int, err error) {
	if size := libhdf5.Product(a.Chunk) * a.Size; a.ownCodec() != 0 {
		if w.packed = a.ReadChunk(w.packed, first, 2*size+1024); len(w.packed) > 0 {
			w.samples = resized(w.samples, size)
			if len(a.Filters) == 1 || a.Size == 1 {
				return a.Chunk, w.unpack(w.samples, a.ownCodec())
			}
			w.shuffled = resized(w.shuffled, size)
			err = w.unpack(w.shuffled, a.ownCodec())
			unshuffle(w.samples, w.shuffled, a.Size)
			return a.Chunk, err
		}
	}
	w.samples = resized(w.samples, libhdf5.Product(extent)*a.Size)
	return extent, a.ReadBox(w.samples, first, extent)
}

func (w *workspace) unpack(dst []byte, codec int) (err error) {
	if codec == libhdf5.Zstandard {
		return unpackZstandard(dst, w.packed)
	}
	if w.inflater == nil {
		w.inflater, err = zlib.NewReader(bytes.NewReader(w.packed))
	} else {
		err = w.inflater.(zlib.Resetter).Reset(bytes.NewReader(w.packed), nil)
	}
	if err == nil {
		_, err = io.ReadFull(w.inflater, dst)
	}
	if err == nil {
		if _, err = io.ReadFull(w.inflater, make([]byte, 1)); errors.Is(err, io.EOF) {
			return nil
		}
	}
	return errChunk
}

// unshuffle undoes the filter that puts the first bytes of all samples first, and so on.
func unshuffle(dst, src []byte, size int) {
	count := len(dst) / size
	for b := range size {
		for i, value := range src[b*count:][:count] {
			dst[i*size+b] = value
		}
	}
}

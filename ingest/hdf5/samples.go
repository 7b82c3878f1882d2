package hdf5

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zlib"

	"voxroom/ingest/hdf5/libhdf5"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

const (
	maxChunkBytes = 4 << 30 // the format's own limit
	// The library reads boxes of about this size. Chunks of minOwnChunk or more are worth inflating
	// here, on all cores.
	boxBytes    = 4 << 20
	minOwnChunk = 4 << 10
)

// readVolumes emits the volumes in stored order. Those that share chunks are read together, so
// that no chunk is unpacked twice.
func (a *array) readVolumes(h *input.Handle, emit func(*volume.Volume) error) error {
	box, own := a.box()
	var others []int // the axes that are not space
	// batch is the extent read at once; strides place its samples as one volume after another.
	batch, strides := slices.Clone(a.Dims), make([]int, len(a.Dims))
	for axis, letter := range a.axes {
		if i := strings.IndexRune("xyz", letter); i >= 0 {
			strides[axis] = libhdf5.Product(a.each.Dims[:i])
		} else {
			others = append(others, axis)
		}
	}
	for _, axis := range others {
		if batch[axis] = min(box[axis], a.Dims[axis]); batch[axis] > 1 {
			break
		}
	}
	count := 1
	for _, axis := range slices.Backward(others) {
		strides[axis], count = count*a.each.Voxels(), count*batch[axis]
	}
	if count*a.each.Bytes() > input.MaxVolumeBytes {
		return input.Refuse("volumes that share chunks are together past the limit of %d GiB", input.MaxVolumeBytes>>30)
	}
	one := slices.Clone(a.Dims)
	for _, axis := range others {
		one[axis] = 1
	}
	batches := tiling{make([]int, len(a.Dims)), a.Dims, batch}
	for b := range batches.count() {
		first, extent := batches.tile(b)
		data := h.Allocate(count * a.each.Bytes())
		if err := a.readBatch(data, strides, tiling{first, extent, box}, own, h.Step); err != nil {
			return err
		}
		if a.Size == 8 && a.Kind != libhdf5.Float {
			if err := input.FloatsFromInt64(data, a.Kind == libhdf5.Signed); err != nil {
				return err
			}
		}
		volumes := tiling{first, extent, one}
		for i := range volumes.count() {
			place, _ := volumes.tile(i)
			v := &volume.Volume{Header: a.each, Data: slices.Clip(data[i*a.each.Bytes():][:a.each.Bytes()])}
			if v.Label = a.label(place); a.adjust != nil {
				a.adjust(v, place)
			}
			if err := emit(v); err != nil {
				return err
			}
		}
	}
	return nil
}

// box returns the shape of one read, and whether that is a chunk to be inflated here.
func (a *array) box() (box []int, own bool) {
	deflated := slices.Equal(a.Filters, []int{libhdf5.Deflate}) || slices.Equal(a.Filters, []int{libhdf5.Shuffle, libhdf5.Deflate})
	if deflated && a.Plain && a.Chunk != nil && libhdf5.Product(a.Chunk)*a.Size >= minOwnChunk {
		return a.Chunk, true
	}
	box = slices.Repeat([]int{1}, len(a.Dims))
	copy(box, a.Chunk)
	for axis := len(box) - 1; axis >= strings.IndexAny(a.axes, "xyz"); axis-- {
		room := max(1, boxBytes/a.Size/libhdf5.Product(box))
		box[axis] = min(box[axis]*room, a.Dims[axis])
	}
	return box, false
}

// tiling cuts the box at first, of the given extent, into tiles of one shape, in stored order.
type tiling struct{ first, extent, shape []int }

func (t tiling) along(axis int) int { return (t.extent[axis] + t.shape[axis] - 1) / t.shape[axis] }

func (t tiling) count() int {
	count := 1
	for axis := range t.shape {
		count *= t.along(axis)
	}
	return count
}

// tile returns a tile's place and its extent, which is less at the far edges.
func (t tiling) tile(i int) (first, extent []int) {
	first, extent = make([]int, len(t.shape)), make([]int, len(t.shape))
	for axis := range slices.Backward(t.shape) {
		offset := i % t.along(axis) * t.shape[axis]
		first[axis], extent[axis] = t.first[axis]+offset, min(t.shape[axis], t.extent[axis]-offset)
		i /= t.along(axis)
	}
	return first, extent
}

// workspace is one core's buffers.
type workspace struct {
	packed, shuffled, samples []byte
	inflater                  io.ReadCloser
}

func (a *array) readBatch(data []byte, strides []int, boxes tiling, own bool, step func()) (failure error) {
	workspaces := sync.Pool{New: func() any { return new(workspace) }}
	var failed sync.Mutex
	input.Each(boxes.count(), func(i int) {
		w := workspaces.Get().(*workspace)
		defer workspaces.Put(w)
		first, extent := boxes.tile(i)
		shape, err := a.readBox(w, first, extent, own)
		if step(); err != nil {
			failed.Lock()
			defer failed.Unlock()
			failure = cmp.Or(failure, err)
			return
		}
		at := 0
		for axis, stride := range strides {
			at += (first[axis] - boxes.first[axis]) * stride
		}
		scatter(data[at*a.Size:], w.samples, extent, shape, strides, a.Size)
	})
	return failure
}

func resized(buffer []byte, size int) []byte { return slices.Grow(buffer[:0], size)[:size] }

// readBox fills w.samples, and returns the shape that they have there.
func (a *array) readBox(w *workspace, first, extent []int, own bool) (shape []int, err error) {
	if size := libhdf5.Product(a.Chunk) * a.Size; own {
		if w.packed = a.ReadChunk(w.packed, first, 2*size); len(w.packed) > 0 {
			w.samples = resized(w.samples, size)
			if len(a.Filters) == 1 || a.Size == 1 {
				return a.Chunk, w.inflate(w.samples)
			}
			w.shuffled = resized(w.shuffled, size)
			err = w.inflate(w.shuffled)
			unshuffle(w.samples, w.shuffled, a.Size)
			return a.Chunk, err
		}
	}
	w.samples = resized(w.samples, libhdf5.Product(extent)*a.Size)
	return extent, a.ReadBox(w.samples, first, extent)
}

func (w *workspace) inflate(dst []byte) (err error) {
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
	return errors.New("the HDF5 file is corrupt: a chunk cannot be unpacked")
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

// scatter copies the corner of the given extent from src, an array of the given shape, to dst,
// where the axes have the given strides, in samples.
func scatter(dst, src []byte, extent, shape, strides []int, size int) {
	if len(extent) > 1 {
		inner := libhdf5.Product(shape[1:]) * size
		for i := range extent[0] {
			scatter(dst[i*strides[0]*size:], src[i*inner:], extent[1:], shape[1:], strides[1:], size)
		}
		return
	}
	if strides[0] == 1 {
		copy(dst, src[:extent[0]*size])
		return
	}
	for i := range extent[0] {
		copy(dst[i*strides[0]*size:][:size], src[i*size:])
	}
}

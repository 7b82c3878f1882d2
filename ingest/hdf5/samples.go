package hdf5

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"voxroom/ingest/hdf5/libhdf5"
	"voxroom/ingest/input"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

const (
	maxChunkBytes = 4 << 30 // the format's own limit
	maxChunks     = 1 << 24
	// The library reads boxes of about this size.
	boxBytes  = 4 << 20
	boxChunks = 1024 // it keeps kilobytes for each chunk of a box
)

// readVolumes emits the volumes in stored order. Those that share chunks are read together, so
// that no chunk is unpacked twice.
func (a *array) readVolumes(h *input.Handle, emit func(*volume.Volume) error) error {
	box := a.box()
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
		if err := a.readBatch(data, strides, tiling{first, extent, box}, h.Step); err != nil {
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

// box returns the shape of one read.
func (a *array) box() []int {
	if a.ownCodec() != 0 {
		return a.Chunk
	}
	box := slices.Repeat([]int{1}, len(a.Dims))
	copy(box, a.Chunk)
	chunk := a.Chunk
	if chunk == nil {
		chunk = a.Dims
	}
	for axis := len(box) - 1; axis >= strings.IndexAny(a.axes, "xyz"); axis-- {
		room := max(1, min(boxBytes/a.Size, boxChunks*libhdf5.Product(chunk))/libhdf5.Product(box))
		box[axis] = min(box[axis]*room, a.Dims[axis])
	}
	return box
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

func (a *array) readBatch(data []byte, strides []int, boxes tiling, step func()) error {
	workspaces := sync.Pool{New: func() any { return new(workspace) }}
	var failure atomic.Pointer[error]
	parallel.Each(boxes.count(), func(i int) {
		if failure.Load() != nil {
			return
		}
		w := workspaces.Get().(*workspace)
		defer workspaces.Put(w)
		first, extent := boxes.tile(i)
		shape, err := a.readBox(w, first, extent)
		if step(); err != nil {
			failure.Store(&err)
			return
		}
		at := 0
		for axis, stride := range strides {
			at += (first[axis] - boxes.first[axis]) * stride
		}
		scatter(data[at*a.Size:], w.samples, extent, shape, strides, a.Size)
	})
	return *cmp.Or(failure.Load(), new(error))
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

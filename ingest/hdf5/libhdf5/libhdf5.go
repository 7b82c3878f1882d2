// Package libhdf5 is a thin, read-only binding to the HDF5 library. It never follows a reference
// to another file. Calls take turns, so it is safe for concurrent use with any build of the library.
package libhdf5

/*
#cgo pkg-config: hdf5-serial liblzf
#cgo LDFLAGS: -Wl,--as-needed -ldl
#include <stdlib.h>
#include "binding.h"
*/
import "C"

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"voxroom/ingest/input"
)

var library sync.Mutex

func enter() (leave func()) {
	library.Lock()
	return library.Unlock
}

// failure returns the library's last error. The text after a colon can name the file.
func failure() error {
	cause, _, _ := strings.Cut(C.GoString(C.last_error()), ":")
	switch {
	case strings.HasPrefix(cause, "truncated file"):
		return input.ErrCutShort
	case strings.HasPrefix(cause, "unable to lock file") || strings.HasPrefix(cause, "file is already open for write"):
		return errors.New("a program still has the HDF5 file open for writing, or did not close it")
	case strings.HasPrefix(cause, "bad version number for layout"): // as HDF5 2 writes filtered chunks when asked for its latest
		return input.Refuse(`it is stored in a newer layout than this machine's HDF5 library reads: write it without libver="latest"`)
	}
	return errors.New("the HDF5 file is corrupt: " + cause)
}

var start = sync.OnceValue(func() error {
	if C.start() < 0 {
		return input.Refuse("the HDF5 library cannot be used: %s", C.GoString(C.last_error()))
	}
	return nil
})

func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(&append([]byte(s), 0)[0])) }

// Object is an open file, group or data set.
type Object struct{ id C.hid_t }

func opened(id C.hid_t) (Object, error) {
	if id < 0 {
		return Object{}, failure()
	}
	return Object{id}, nil
}

// OpenFile opens a file for reading.
func OpenFile(path string) (Object, error) {
	defer enter()()
	if err := start(); err != nil {
		return Object{}, err
	}
	return opened(C.open_file(cString(path)))
}

// Open opens an object of a file by its path.
func (o Object) Open(name string) (Object, error) {
	defer enter()()
	return opened(C.open_object(o.id, cString(name)))
}

// Close releases the object.
func (o Object) Close() {
	defer enter()()
	C.close_id(o.id)
}

// List returns the paths of a file's data sets and of its links to other files, in order of name.
func (o Object) List() (datasets, externalLinks []string, err error) {
	const maxLinks = 200_000
	defer enter()()
	var names *C.char
	size := C.list_objects(o.id, &names, maxLinks)
	defer C.free(unsafe.Pointer(names))
	if size == -2 {
		return nil, nil, input.Refuse("the file is past the limit of %d HDF5 objects", maxLinks)
	} else if size < 0 {
		return nil, nil, failure()
	}
	for entry := range strings.SplitSeq(C.GoStringN(names, C.int(size)), "\x00") {
		if name, ok := strings.CutPrefix(entry, "D"); ok {
			datasets = append(datasets, name)
		} else if name, ok := strings.CutPrefix(entry, "X"); ok {
			externalLinks = append(externalLinks, name)
		}
	}
	return datasets, externalLinks, nil
}

// Numbers returns a numeric attribute of up to 16 values, or nil.
func (o Object) Numbers(attribute string) []float64 {
	defer enter()()
	numbers := make([]float64, 16)
	if count := C.attribute_numbers(o.id, cString(attribute), (*C.double)(&numbers[0]), C.long(len(numbers))); count > 0 {
		return numbers[:count]
	}
	return nil
}

// Text returns a string attribute of up to 16 KiB, or "".
func (o Object) Text(attribute string) string {
	defer enter()()
	text := make([]byte, 16<<10)
	return string(text[:C.attribute_text(o.id, cString(attribute), (*C.char)(unsafe.Pointer(&text[0])), C.long(len(text)))])
}

// Kind is a class of sample types.
type Kind int

// The kinds.
const (
	Other    Kind = C.KIND_OTHER
	Signed   Kind = C.KIND_SIGNED
	Unsigned Kind = C.KIND_UNSIGNED
	Float    Kind = C.KIND_FLOAT
	Complex  Kind = C.KIND_COMPLEX
)

// The filters that callers may undo themselves.
const (
	Deflate   = 1
	Shuffle   = 2
	Zstandard = 32015
)

// Dataset is an open data set.
type Dataset struct {
	Object
	Dims  []int // slowest first
	Chunk []int // nil unless chunked
	Kind  Kind
	Size  int // of a sample as read: 1, 2, 4 or 8 bytes
	// Plain is true if samples are stored as they are read: little-endian, of the same size.
	Plain         bool
	Filters       []int // in the order that they were applied
	MissingFilter int   // 0 if all are installed

	description C.description
}

// OpenDataset opens a data set of a file. It refuses one whose samples lie in other files.
func (o Object) OpenDataset(name string) (*Dataset, error) {
	object, err := o.Open(name)
	if err != nil {
		return nil, err
	}
	d, err := describe(object)
	if err != nil {
		object.Close()
	}
	return d, err
}

func describe(object Object) (*Dataset, error) {
	defer enter()()
	var c C.description
	if C.describe(object.id, &c) < 0 {
		return nil, failure()
	}
	if c.elsewhere != 0 {
		return nil, input.Refuse("a virtual data set or external storage, whose samples lie in other files")
	}
	d := &Dataset{Object: object, Kind: Kind(c.kind), Size: int(c.size), Plain: c.plain != 0, MissingFilter: int(c.missing_filter), description: c}
	for axis := range c.rank {
		const far = 1 << 40 // past every limit, and safe to add to
		if d.Dims = append(d.Dims, int(min(c.dims[axis], far))); c.chunk[0] != 0 {
			d.Chunk = append(d.Chunk, int(min(max(c.chunk[axis], 1), far)))
		}
	}
	for _, filter := range c.filters[:c.filter_count] {
		d.Filters = append(d.Filters, int(filter))
	}
	return d, nil
}

// Product multiplies sizes, stopping at 2^40 so that nothing overflows.
func Product(sizes []int) int {
	if slices.Contains(sizes, 0) {
		return 0
	}
	product := 1
	for _, size := range sizes {
		if size > 1<<40/product {
			return 1 << 40
		}
		product *= size
	}
	return product
}

func sizes(values []int) *C.hsize_t {
	var array [C.MAX_RANK]C.hsize_t
	for i, value := range values {
		array[i] = C.hsize_t(value)
	}
	return &array[0]
}

// ReadBox fills dst with a box of samples, little-endian and in stored order.
func (d *Dataset) ReadBox(dst []byte, first, count []int) error {
	defer enter()()
	_ = dst[Product(count)*d.Size-1]
	if c := d.description; C.read_box(d.id, &c, sizes(first), sizes(count), unsafe.Pointer(&dst[0])) < 0 {
		return failure()
	}
	return nil
}

// ReadNumbers returns all of a data set of up to a million samples.
func (d *Dataset) ReadNumbers() ([]float64, error) {
	count := Product(d.Dims)
	if count < 1 || count > 1<<20 {
		return nil, errors.New("the HDF5 file has a table of an impossible size")
	}
	defer enter()()
	numbers := make([]float64, count)
	if C.read_numbers(d.id, (*C.double)(&numbers[0])) < 0 {
		return nil, failure()
	}
	return numbers, nil
}

// ReadChunk returns, in buffer if that has room, the chunk at first as it is stored. It returns
// nothing for a chunk that is absent, skipped a filter or is larger than limit: ReadBox reads those.
func (d *Dataset) ReadChunk(buffer []byte, first []int, limit int) []byte {
	defer enter()()
	size := int(C.chunk_size(d.id, sizes(first)))
	if size < 1 || size > limit {
		return buffer[:0]
	}
	buffer = slices.Grow(buffer[:0], size)[:size]
	var skipped C.uint32_t
	if C.read_chunk(d.id, sizes(first), &skipped, unsafe.Pointer(&buffer[0])) < 0 || skipped != 0 {
		return buffer[:0]
	}
	return buffer
}

// Package cpu runs networks on the processor, in float32.
//
// A plane is stored row by row with the channel fastest. Almost all work is one matrix kernel, fed
// either directly or through Winograd's transform. Threads share out each plane, and no sum is ever
// split between them, so their number cannot change a result.
package cpu

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"voxroom/internal/nn"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

// Backend implements [nn.Backend]. Its calls finish before they return.
type Backend struct {
	isa     *isa
	team    *parallel.Team
	workers []worker
}

// worker is one thread's scratch memory.
type worker struct {
	input, output scratch
	best          []int32 // of a rounded search
	codes         [roundedBatch]uint8
}

// New returns a backend with the fastest kernels that the processor has. Zero threads means all cores.
func New(threads int) *Backend { return Variants(threads)[0] }

// Plain returns a one-thread backend that uses no assembly: the reference for the others.
func Plain() *Backend { return newBackend(&plain, 1) }

func newBackend(set *isa, threads int) *Backend {
	return &Backend{isa: set, team: parallel.NewTeam(threads), workers: make([]worker, threads)}
}

// Variants returns a backend for each instruction set that the processor has, fastest first.
func Variants(threads int) []*Backend {
	var backends []*Backend
	for _, set := range append(vectorSets(), &plain) {
		backends = append(backends, newBackend(set, parallel.Threads(threads)))
	}
	return backends
}

// Name implements [nn.Backend].
func (*Backend) Name() string { return "cpu" }

// Instructions names the instruction set in use.
func (b *Backend) Instructions() string { return b.isa.name }

// Sync implements [nn.Backend].
func (*Backend) Sync() error { return nil }

// Size implements [nn.Backend].
func (*Backend) Size(pixels, channels int) int { return 4 * pixels * channels }

// Batch implements [nn.Backend]. One slice at a time keeps the most in cache.
func (*Backend) Batch(_, _ int) int { return 1 }

// Together implements [nn.Backend].
func (*Backend) Together(calls func() error) error { return calls() }

// each shares n jobs among the threads.
func (b *Backend) each(n int, job func(w *worker, i int)) {
	b.team.For(n, func(worker, i int) { job(&b.workers[worker], i) })
}

// Buffer is memory that Go code can read.
type Buffer []float32

// NewBuffer returns n zeros.
func NewBuffer(n int) Buffer { return aligned(n) }

// Free implements [nn.Buffer].
func (Buffer) Free() {}

// mapping is memory outside Go's heap: it can have huge pages, it does not count towards the
// collector's next goal, and it goes back to the system at once.
type mapping []byte

func (m mapping) Free() { _ = unix.Munmap(m) } // fails only for a range that is not mapped

const hugePage = 2 << 20

// Alloc implements [nn.Backend].
func (*Backend) Alloc(bytes int) (nn.Buffer, error) {
	if bytes < hugePage/2 {
		return NewBuffer(bytes / 4), nil
	}
	memory, err := unix.Mmap(-1, 0, (bytes+hugePage-1)/hugePage*hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, fmt.Errorf("cpu: no memory for a plane of %d MB: %w", bytes>>20, err)
	}
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice
	return mapping(memory), nil
}

// Values returns the memory of one of this backend's planes, or nil if it is absent.
func Values(p nn.Plane) []float32 {
	switch memory := p.Buffer.(type) {
	case Buffer:
		return memory[:p.Pixels()*p.Channels]
	case mapping:
		return volume.Samples[float32](memory)[:p.Pixels()*p.Channels]
	}
	return nil
}

// offset returns the index of pixel (x, y) in a plane's memory.
func offset(p nn.Plane, x, y int) int {
	return ((y-p.Rect.Min.Y)*p.Rect.Dx() + x - p.Rect.Min.X) * p.Channels
}

// from returns values from index i on, or nil for nil.
func from(values []float32, i int) []float32 {
	if values == nil {
		return nil
	}
	return values[i:]
}

// Upload implements [nn.Backend].
func (b *Backend) Upload(dst nn.Plane, rows nn.Rows) error {
	values, line := Values(dst), dst.Rect.Dx()*dst.Channels
	b.each(dst.Rect.Dy(), func(_ *worker, y int) { rows(values[y*line:][:line], y) })
	return nil
}

// Gather implements [nn.Backend].
func (*Backend) Gather(dst []float32, src nn.Plane, pixels []int32) error {
	all, n := Values(src), src.Channels
	for i, pixel := range pixels {
		copy(dst[i*n:][:n], all[int(pixel)*n:])
	}
	return nil
}

const lineFloats = 16 // in a cache line

// aligned returns n zeros that start on a cache line, so that no vector straddles two.
func aligned(n int) []float32 {
	memory := make([]float32, n+lineFloats)
	skip := -int(uintptr(unsafe.Pointer(unsafe.SliceData(memory)))/4) & (lineFloats - 1)
	return memory[skip : skip+n : skip+n]
}

// reinterpret returns the same memory as integers.
func reinterpret[T int16 | int32](values []float32) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values)/int(unsafe.Sizeof(T(0))))
}

// scratch is memory that grows to the largest size asked of it.
type scratch []float32

func (s *scratch) get(n int) []float32 {
	if len(*s) < n {
		*s = aligned(n)
	}
	return (*s)[:n]
}

package cuda

import "unsafe"

// Device is what the backend needs of a card. Addresses are in the card's memory.
//
// Send, Launch and Receive only queue work, and the host memory that they name, which must come from
// AllocHost, is in use until Wait. The work happens in order, except that a Send may overtake any
// earlier Launch or Receive.
type Device interface {
	Name() string
	Multiprocessors() int

	Alloc(bytes int) (uint64, error)
	Free(at uint64) error
	AllocHost(bytes int) ([]byte, error)
	FreeHost(host []byte) error

	Send(to uint64, host []byte) error
	// Launch takes the kernel's one argument, a struct, as words, and copies it before it returns.
	Launch(kernel string, blocksX, blocksY, threads int, args []uint64) error
	Receive(host []byte, from uint64) error
	Wait() error
}

// Twins of the constants in kernels/plane.h.
const (
	blockThreads = 128
	maxPlanes    = 32
)

// launch runs a kernel on a number of threads for each value of blockIdx.y.
func launch[Args any](device Device, kernel string, threads, blocksY int, args *Args) error {
	if threads == 0 {
		return nil
	}
	words := unsafe.Slice((*uint64)(unsafe.Pointer(args)), unsafe.Sizeof(*args)/8)
	return device.Launch(kernel, ceilDiv(threads, blockThreads), blocksY, blockThreads, words)
}

// bytesOf views numbers as the card does: it shares the host's byte order.
func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }
func roundUp(n, d int) int { return ceilDiv(n, d) * d }

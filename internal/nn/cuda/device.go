package cuda

import "unsafe"

// Device is what the backend needs of a card. Addresses are in the card's memory.
//
// Calls only queue work, and the host memory that they name, which must come from AllocHost, is in use
// until that is done. The work happens in order, except that a Send may overtake all that is before it.
type Device interface {
	Name() string
	Multiprocessors() int
	Memory() int // bytes
	// SharedBytes is the shared memory that a block can have where the kernels for warp groups run, and else 0.
	SharedBytes() int

	Alloc(bytes int) (uint64, error)
	Free(at uint64) error
	AllocHost(bytes int) ([]byte, error)
	FreeHost(host []byte) error

	Send(to uint64, host []byte) error
	// Write is a Send that keeps its place.
	Write(to uint64, host []byte) error
	// Launch takes the kernel's one argument, a struct, as words, and copies it before it returns.
	Launch(kernel string, blocksX, blocksY, threads, sharedBytes int, args []uint64) error
	Receive(host []byte, from uint64) error
	// Mark gives a small number to all the work queued so far, and Wait waits for that work.
	Mark(number int) error
	Wait(number int) error
}

// bytesOf views numbers as the card does: it shares the host's byte order.
func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }
func roundUp(n, d int) int { return ceilDiv(n, d) * d }

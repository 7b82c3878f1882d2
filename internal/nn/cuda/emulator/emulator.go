// Package emulator is for tests: it runs the CUDA kernels' own source on the host, with no toolkit.
//
// It is stricter than a card. These are errors: a misaligned access, one outside its allocation, a
// read of memory never written, a byte that one launch both writes and touches again, and a warp,
// warp group or block that is not whole where it must be. Work happens as late, and copies to the card as
// early, as the rules of cuda.Device allow.
package emulator

// #cgo CXXFLAGS: -std=c++17 -O3 -Wall
// #include <stdlib.h>
// #include "card.h"
import "C"

import (
	"errors"
	"unsafe"

	_ "voxroom/internal/nn/cuda/kernels" // see kernels.Source
)

// Card is a cuda.Device.
type Card struct {
	card            *C.Card
	multiprocessors int
}

// Open returns a card that claims to have so many multiprocessors.
func Open(multiprocessors int) *Card { return &Card{C.card_open(), multiprocessors} }

// Allocations finishes all work, and counts the device memory that has not been freed.
func (c *Card) Allocations() (int, error) {
	err := errors.Join(c.Mark(-1), c.Wait(-1))
	return int(C.card_allocations(c.card)), err
}

func (c *Card) Name() string          { return "emulator" }
func (c *Card) Multiprocessors() int  { return c.multiprocessors }
func (c *Card) Memory() int           { return 8 << 30 }
func (c *Card) SharedBytes() int      { return C.CARD_SHARED_BYTES }
func (c *Card) Wait(number int) error { return failure(C.card_wait(c.card, C.int(number))) }

func (c *Card) Mark(number int) error {
	C.card_mark(c.card, C.int(number))
	return nil
}

func (c *Card) Free(at uint64) error {
	C.card_free(c.card, C.uint64_t(at))
	return nil
}

func (c *Card) Close() error {
	C.card_close(c.card)
	return nil
}

func (c *Card) Alloc(bytes int) (uint64, error) {
	if bytes < 1 {
		return 0, errors.New("emulator: empty allocation")
	}
	return uint64(C.card_alloc(c.card, C.size_t(bytes))), nil
}

func (c *Card) AllocHost(bytes int) ([]byte, error) {
	return unsafe.Slice((*byte)(C.malloc(C.size_t(bytes))), bytes), nil
}

func (c *Card) FreeHost(host []byte) error {
	C.free(unsafe.Pointer(&host[0]))
	return nil
}

func (c *Card) Send(to uint64, host []byte) error  { return c.send(to, host, false) }
func (c *Card) Write(to uint64, host []byte) error { return c.send(to, host, true) }

func (c *Card) send(to uint64, host []byte, inOrder bool) error {
	C.card_send(c.card, C.uint64_t(to), unsafe.Pointer(&host[0]), C.size_t(len(host)), C.bool(inOrder))
	return nil
}

func (c *Card) Receive(host []byte, from uint64) error {
	C.card_receive(c.card, unsafe.Pointer(&host[0]), C.uint64_t(from), C.size_t(len(host)))
	return nil
}

func (c *Card) Launch(kernel string, blocksX, blocksY, threads, sharedBytes int, args []uint64) error {
	name := C.CString(kernel)
	defer C.free(unsafe.Pointer(name))
	return failure(C.card_launch(c.card, name, C.uint(blocksX), C.uint(blocksY), C.uint(threads), C.size_t(sharedBytes),
		unsafe.Pointer(&args[0]), C.size_t(8*len(args))))
}

func failure(text *C.char) error {
	if text == nil {
		return nil
	}
	return errors.New("emulator: " + C.GoString(text))
}

//go:build cuda

package driver

// #include <cuda.h>
import "C"

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"gorgonia.org/cu"
)

// cu has no calls for memory pools or for pinning, so these go to the driver directly.

func failure(status C.CUresult) error {
	if status == C.CUDA_SUCCESS {
		return nil
	}
	var text *C.char
	if C.cuGetErrorString(status, &text) != C.CUDA_SUCCESS {
		return fmt.Errorf("CUDA error %d", status)
	}
	return errors.New(C.GoString(text))
}

func (c *Card) stream() C.CUstream { return C.CUstream(unsafe.Pointer(c.work.C())) }

func (c *Card) pool() (pool C.CUmemoryPool, err error) {
	err = failure(C.cuDeviceGetDefaultMemPool(&pool, C.CUdevice(c.device)))
	return pool, err
}

// keepFreedMemory stops the pool from shrinking at every wait: mapping memory takes longer than using it.
func (c *Card) keepFreedMemory() error {
	pool, err := c.pool()
	if err != nil {
		return err
	}
	all := uint64(math.MaxUint64)
	return failure(C.cuMemPoolSetAttribute(pool, C.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, unsafe.Pointer(&all)))
}

// Trim leaves the memory that was freed to other programs, such as the viewer.
func (c *Card) Trim() error {
	return c.bound(func() error {
		pool, err := c.pool()
		if err := errors.Join(err, c.work.Synchronize()); err != nil {
			return err
		}
		return failure(C.cuMemPoolTrimTo(pool, 0))
	})
}

func (c *Card) Alloc(bytes int) (uint64, error) {
	var at C.CUdeviceptr
	err := c.bound(func() error { return failure(C.cuMemAllocAsync(&at, C.size_t(bytes), c.stream())) })
	return uint64(at), err
}

func (c *Card) Free(at uint64) error {
	return c.bound(func() error { return failure(C.cuMemFreeAsync(C.CUdeviceptr(at), c.stream())) })
}

// AllocHost returns pinned memory, without which no copy is asynchronous.
func (c *Card) AllocHost(bytes int) ([]byte, error) {
	var host unsafe.Pointer
	if err := c.bound(func() error { return failure(C.cuMemHostAlloc(&host, C.size_t(bytes), 0)) }); err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(host), bytes), nil
}

func (c *Card) FreeHost(host []byte) error {
	return c.bound(func() error { return cu.MemFreeHost(unsafe.Pointer(&host[0])) })
}

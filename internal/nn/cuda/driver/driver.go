//go:build cuda

// Package driver is the cuda.Device of a real card, through gorgonia.org/cu.
//
// A program that imports it does not start without libcuda.so.1, and exits before main if the driver
// finds no card. The Makefile compiles the kernels into kernels.fatbin and names the toolkit to cgo.
package driver

/*
#cgo LDFLAGS: -lcuda
#include <cuda.h>

static CUresult launch(CUfunction function, int x, int y, int threads, int shared, CUstream stream, void* args) {
	return cuLaunchKernel(function, x, y, 1, threads, 1, 1, shared, stream, &args, NULL);
}
*/
import "C"

import (
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"gorgonia.org/cu"
)

//go:embed kernels.fatbin
var fatbin string

// Card is the first card that CUDA_VISIBLE_DEVICES leaves visible.
type Card struct {
	name            string
	multiprocessors int
	memory, shared  int // bytes

	device    cu.Device
	context   cu.CUContext
	module    cu.Module
	functions map[string]C.CUfunction
	// Copies to the card have a stream of their own, so that they overlap earlier kernels.
	sends, work cu.Stream
	sent        cu.Event
	marks       map[int]cu.Event
}

// Open prepares the card and loads the kernels.
func Open() (*Card, error) {
	c := &Card{functions: map[string]C.CUfunction{}, marks: map[int]cu.Event{}}
	if err := c.identify(); err != nil {
		return nil, fmt.Errorf("cuda: %w", err)
	}
	var err error
	if c.context, err = c.device.RetainPrimaryCtx(); err != nil {
		return nil, fmt.Errorf("cuda: opening the %s: %w", c.name, err)
	}
	if err := c.bound(c.prepare); err != nil {
		return nil, errors.Join(fmt.Errorf("cuda: preparing the %s: %w", c.name, err), c.device.ReleasePrimaryCtx())
	}
	return c, nil
}

func (c *Card) identify() (err error) {
	if version := cu.Version(); version < 12000 {
		return fmt.Errorf("the NVIDIA driver offers CUDA %d.%d; 12 is needed (driver 525 or later)", version/1000, version%1000/10)
	}
	if c.device, err = cu.GetDevice(0); err != nil {
		return fmt.Errorf("finding a card: %w", err)
	}
	name, nameErr := c.device.Name()
	major, majorErr := c.device.Attribute(cu.ComputeCapabilityMajor)
	minor, minorErr := c.device.Attribute(cu.ComputeCapabilityMinor)
	c.name = name
	c.multiprocessors, err = c.device.Attribute(cu.MultiprocessorCount)
	memory, memoryErr := c.device.TotalMem()
	c.memory = int(memory)
	pools, poolsErr := c.device.Attribute(C.CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)
	if err := errors.Join(nameErr, majorErr, minorErr, memoryErr, poolsErr, err); err != nil {
		return fmt.Errorf("asking what the card is: %w", err)
	}
	if 10*major+minor < 75 {
		return fmt.Errorf("the %s has compute capability %d.%d; 7.5 or later is needed", name, major, minor)
	}
	if pools == 0 {
		return fmt.Errorf("the driver of the %s has no memory pools", name)
	}
	if 10*major+minor == 90 { // the one generation that has wgmma
		c.shared, err = c.device.Attribute(C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
	}
	return err
}

func (c *Card) prepare() (err error) {
	if c.module, err = cu.LoadData(fatbin); err != nil {
		return fmt.Errorf("loading the kernels: %w", err)
	}
	if c.sends, err = cu.MakeStream(cu.NonBlocking); err != nil {
		return err
	}
	if c.work, err = cu.MakeStream(cu.NonBlocking); err != nil {
		return err
	}
	if c.sent, err = cu.MakeEvent(cu.DisableTiming); err != nil {
		return err
	}
	return c.keepFreedMemory()
}

// bound makes driver calls. The driver keeps the current context for each thread, and between two
// calls a goroutine may move to another.
func (c *Card) bound(calls func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.SetCurrentContext(c.context); err != nil {
		return err
	}
	return calls()
}

// Close lets go of the card.
func (c *Card) Close() error {
	err := c.bound(func() error {
		err := c.work.Synchronize()
		for _, mark := range c.marks {
			err = errors.Join(err, cu.DestroyEvent(&mark))
		}
		return errors.Join(err, cu.DestroyEvent(&c.sent), c.work.Destroy(), c.sends.Destroy(), c.module.Unload())
	})
	return errors.Join(err, c.device.ReleasePrimaryCtx())
}

func (c *Card) Name() string         { return c.name }
func (c *Card) Multiprocessors() int { return c.multiprocessors }
func (c *Card) Memory() int          { return c.memory }
func (c *Card) SharedBytes() int     { return c.shared }

func (c *Card) Send(to uint64, host []byte) error {
	return c.bound(func() error {
		if err := cu.MemcpyHtoDAsync(cu.DevicePtr(to), unsafe.Pointer(&host[0]), int64(len(host)), c.sends); err != nil {
			return err
		}
		if err := c.sent.Record(c.sends); err != nil {
			return err
		}
		// This waits for the record just made, whatever is recorded later.
		return c.work.Wait(c.sent, 0)
	})
}

func (c *Card) Write(to uint64, host []byte) error {
	return c.bound(func() error {
		return cu.MemcpyHtoDAsync(cu.DevicePtr(to), unsafe.Pointer(&host[0]), int64(len(host)), c.work)
	})
}

// Launch goes to the driver directly, as cu passes no struct and allows no more than 48 KB of shared memory.
func (c *Card) Launch(kernel string, blocksX, blocksY, threads, sharedBytes int, args []uint64) error {
	err := c.bound(func() error {
		function, err := c.function(kernel, sharedBytes > 0)
		if err != nil {
			return err
		}
		return failure(C.launch(function, C.int(blocksX), C.int(blocksY), C.int(threads), C.int(sharedBytes), c.stream(), unsafe.Pointer(&args[0])))
	})
	if err != nil {
		return fmt.Errorf("cuda: launching %s: %w", kernel, err)
	}
	return nil
}

func (c *Card) function(kernel string, sharesMemory bool) (C.CUfunction, error) {
	if handle, known := c.functions[kernel]; known {
		return handle, nil
	}
	function, err := c.module.Function(kernel)
	handle := *(*C.CUfunction)(unsafe.Pointer(&function)) // its only field
	if err == nil && sharesMemory {
		err = failure(C.cuFuncSetAttribute(handle, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(c.shared)))
	}
	if err == nil {
		c.functions[kernel] = handle
	}
	return handle, err
}

func (c *Card) Receive(host []byte, from uint64) error {
	return c.bound(func() error {
		return cu.MemcpyDtoHAsync(unsafe.Pointer(&host[0]), cu.DevicePtr(from), int64(len(host)), c.work)
	})
}

// Mark need only watch the work stream, which waits for every send.
func (c *Card) Mark(number int) error {
	return c.bound(func() (err error) {
		mark, known := c.marks[number]
		if !known {
			if mark, err = cu.MakeEvent(cu.DisableTiming); err != nil {
				return err
			}
			c.marks[number] = mark
		}
		return mark.Record(c.work)
	})
}

func (c *Card) Wait(number int) error {
	mark, known := c.marks[number]
	if !known {
		return nil
	}
	return c.bound(mark.Synchronize)
}

//go:build cuda

// Package driver is the cuda.Device of a real card, through gorgonia.org/cu.
//
// A program that imports it does not start without libcuda.so.1, and exits before main if the driver
// finds no card. The Makefile compiles the kernels into kernels.fatbin and names the toolkit to cgo.
package driver

// #cgo LDFLAGS: -lcuda
// #include <cuda.h>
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

	device    cu.Device
	context   cu.CUContext
	module    cu.Module
	functions map[string]cu.Function
	// Copies to the card have a stream of their own, so that they overlap earlier kernels.
	sends, work cu.Stream
	sent        cu.Event
	pointers    []unsafe.Pointer
}

// Open prepares the card and loads the kernels.
func Open() (*Card, error) {
	c := &Card{functions: map[string]cu.Function{}}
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
	if err := errors.Join(nameErr, majorErr, minorErr, err); err != nil {
		return fmt.Errorf("asking what the card is: %w", err)
	}
	if 10*major+minor < 75 {
		return fmt.Errorf("the %s has compute capability %d.%d; 7.5 or later is needed", name, major, minor)
	}
	return nil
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
	c.sent, err = cu.MakeEvent(cu.DisableTiming)
	return err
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
		return errors.Join(cu.DestroyEvent(&c.sent), c.work.Destroy(), c.sends.Destroy(), c.module.Unload())
	})
	return errors.Join(err, c.device.ReleasePrimaryCtx())
}

func (c *Card) Name() string         { return c.name }
func (c *Card) Multiprocessors() int { return c.multiprocessors }

func (c *Card) Alloc(bytes int) (uint64, error) {
	var at cu.DevicePtr
	err := c.bound(func() (err error) {
		at, err = cu.MemAlloc(int64(bytes))
		return err
	})
	return uint64(at), err
}

func (c *Card) Free(at uint64) error {
	return c.bound(func() error { return cu.MemFree(cu.DevicePtr(at)) })
}

// AllocHost returns pinned memory, without which no copy is asynchronous. cu has no call for it.
func (c *Card) AllocHost(bytes int) ([]byte, error) {
	var host unsafe.Pointer
	err := c.bound(func() error {
		if status := C.cuMemHostAlloc(&host, C.size_t(bytes), 0); status != C.CUDA_SUCCESS {
			return fmt.Errorf("CUDA error %d", status)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(host), bytes), nil
}

func (c *Card) FreeHost(host []byte) error {
	return c.bound(func() error { return cu.MemFreeHost(unsafe.Pointer(&host[0])) })
}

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

func (c *Card) Launch(kernel string, blocksX, blocksY, threads int, args []uint64) error {
	// cu copies eight bytes from each pointer into one array, and hands the driver pointers into that.
	// The driver reads the kernel's only argument, the whole struct, from the first.
	c.pointers = c.pointers[:0]
	for i := range args {
		c.pointers = append(c.pointers, unsafe.Pointer(&args[i]))
	}
	err := c.bound(func() (err error) {
		function, known := c.functions[kernel]
		if !known {
			if function, err = c.module.Function(kernel); err != nil {
				return err
			}
			c.functions[kernel] = function
		}
		return function.Launch(blocksX, blocksY, 1, threads, 1, 1, 0, c.work, c.pointers)
	})
	if err != nil {
		return fmt.Errorf("cuda: launching %s: %w", kernel, err)
	}
	return nil
}

func (c *Card) Receive(host []byte, from uint64) error {
	return c.bound(func() error {
		return cu.MemcpyDtoHAsync(unsafe.Pointer(&host[0]), cu.DevicePtr(from), int64(len(host)), c.work)
	})
}

// Wait need only watch the work stream, which waits for every send.
func (c *Card) Wait() error { return c.bound(c.work.Synchronize) }

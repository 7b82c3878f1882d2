package cuda

import (
	"errors"
	"unsafe"
)

const (
	// batchValues of input keep the card busy for some hundred microseconds even with a cheap layer.
	batchValues = 4 << 20
	// batchBytes limits the largest tensor of a batch, as does a share of the card's memory.
	batchBytes, batchShare = 1 << 30, 32
)

func (b *Backend) Batch(values, bytes int) int {
	return max(min(batchValues/values, min(batchBytes, b.device.Memory()/batchShare)/bytes), 1)
}

func (b *Backend) Together(calls func() error) error {
	b.together++
	err := calls()
	if b.together--; b.together > 0 {
		return errors.Join(err, b.flush())
	}
	b.uploads.begin(b.Threads)
	if len(b.downloads) > 0 {
		// With a segment of their own, codes are put in place while the card does the next batch.
		return errors.Join(err, b.staging.turn())
	}
	return errors.Join(err, b.flush())
}

// start runs a job, or within Together holds it back. args is the twin of the kernel's struct, less
// the Jobs at its end.
func start[Args any](b *Backend, g *grid, args *Args, job ...uint64) error {
	err := b.launches.add(g, unsafe.Slice((*uint64)(unsafe.Pointer(args)), unsafe.Sizeof(*args)/8), job)
	if err != nil || b.together > 0 {
		return err
	}
	return b.flush()
}

// flush queues the launches that were held back, and then the copies from the card.
func (b *Backend) flush() error {
	downloads := b.downloads
	b.downloads = nil
	return errors.Join(b.launches.flush(), adjoining(downloads, func(whole region, run []transfer) error {
		return b.staging.receive(whole, func() { eachRow(b.Threads, run) })
	}))
}

package cuda

import (
	"cmp"
	"errors"

	"voxroom/internal/nn"
)

// Backend is an [nn.Backend] on one [Device].
type Backend struct {
	// Threads of the host fill and empty the memory of copies. Zero means all cores.
	Threads int

	device  Device
	gauges  gauges
	failure error // met where it could not be returned; the next Sync does

	// Uploads pass through inputs, and all other copies through staging.
	inputs, staging staging
	chunk           *chunk // from which planes are cut
	chunkBytes      int
	windows         map[windowKey]*window

	// An op prepared from now on chooses among these, within so much shared memory.
	convTilings, encodeTilings []tiling
	sharedBytes                int

	// Calls of Together that are under way, and what they hold back.
	together  int
	launches  launches
	uploads   uploads
	downloads []transfer
}

var _ nn.Backend = (*Backend)(nil)

// New returns a backend on a device, which must outlive it.
func New(device Device) (*Backend, error) {
	b := &Backend{
		device: device, chunkBytes: chunkBytes, windows: map[windowKey]*window{}, launches: launches{device: device},
		convTilings: convTilings, encodeTilings: encodeTilings, sharedBytes: device.SharedBytes(),
	}
	b.staging = staging{device: device, beforeTurn: b.flush}
	b.inputs = staging{device: device, beforeTurn: b.finishUploads, firstMark: segments}
	err := errors.Join(b.staging.resize(batchValues), b.inputs.resize(4*batchValues))
	if err == nil {
		b.gauges.memory, err = b.constant(make([]byte, gaugeBytes))
	}
	if err != nil {
		return nil, errors.Join(err, b.inputs.free(), b.staging.free())
	}
	return b, nil
}

// Close frees the backend's own memory.
func (b *Backend) Close() error {
	b.forgetWindows()
	b.gauges.memory.Free()
	return errors.Join(b.inputs.free(), b.staging.free(), b.failure)
}

func (*Backend) Name() string { return "cuda" }

// Sync also reports values since the last Sync that half precision could not hold.
func (b *Backend) Sync() error {
	errUploading := b.finishUploads()
	b.forgetWindows()
	err := b.gauges.waitAndCheck(&b.staging)
	err, b.failure = cmp.Or(b.failure, errUploading, err), nil
	return err
}

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"voxroom/internal/nn"
)

// stagingBytes holds some dozens of clinical planes, so that the host seldom waits for the card.
const stagingBytes = 64 << 20

// Backend is an [nn.Backend] on one [Device].
type Backend struct {
	device  Device
	staging staging
	gauges  gauges
	// tileRows are the heights of tile among which a convolution prepared from now on chooses.
	tileRows []int
	failure  error // met where it could not be returned; the next Sync does
}

var _ nn.Backend = (*Backend)(nil)

// New returns a backend on a device, which must outlive it.
func New(device Device) (*Backend, error) {
	b := &Backend{device: device, tileRows: []int{8, 4, 2}, staging: staging{device: device, tables: map[string]uint64{}}}
	if err := b.staging.resize(stagingBytes); err != nil {
		return nil, err
	}
	var err error
	if b.gauges.memory, err = b.constant(make([]byte, gaugeBytes)); err != nil {
		return nil, errors.Join(err, b.staging.free())
	}
	return b, nil
}

// Close frees the backend's own memory.
func (b *Backend) Close() error {
	b.gauges.memory.Free()
	return errors.Join(b.failure, b.staging.free())
}

func (*Backend) Name() string { return "cuda" }

// Sync also reports values since the last Sync that half precision could not hold.
func (b *Backend) Sync() error {
	err := b.gauges.waitAndCheck(&b.staging)
	err, b.failure = cmp.Or(b.failure, err), nil
	return err
}

type buffer struct {
	backend *Backend
	at      uint64
	bytes   int
}

func (b *Backend) Alloc(bytes int) (nn.Buffer, error) {
	memory, err := b.alloc(bytes)
	if err != nil {
		return nil, err
	}
	return memory, nil
}

func (b *Backend) alloc(bytes int) (*buffer, error) {
	// The kernels count a plane's values in 32 bits.
	if bytes > math.MaxInt32 {
		return nil, fmt.Errorf("cuda: a plane of %d MiB is over the limit of 2 GiB", bytes>>20)
	}
	at, err := b.device.Alloc(max(bytes, 1))
	if err != nil {
		return nil, fmt.Errorf("cuda: allocating %d bytes on the card: %w", bytes, err)
	}
	return &buffer{b, at, bytes}, nil
}

// constant puts data on the card until it is freed.
func (b *Backend) constant(data []byte) (*buffer, error) {
	memory, err := b.alloc(len(data))
	if err != nil {
		return nil, err
	}
	if err := b.staging.sendTo(memory.at, data); err != nil {
		memory.Free()
		return nil, err
	}
	return memory, nil
}

// constants puts several arrays in one buffer, each aligned to a cache line, and sets their addresses.
func (b *Backend) constants(parts ...part) (*buffer, error) {
	var data []byte
	for _, p := range parts {
		*p.at = uint64(len(data))
		data = append(append(data, p.data...), make([]byte, roundUp(len(p.data), 128)-len(p.data))...)
	}
	memory, err := b.constant(data)
	if err != nil {
		return nil, err
	}
	for _, p := range parts {
		*p.at += memory.at
	}
	return memory, nil
}

type part struct {
	at   *uint64
	data []byte
}

// Free waits first, as queued work may still use the memory.
func (m *buffer) Free() {
	if m.at == 0 {
		return
	}
	b := m.backend
	b.failure = cmp.Or(b.failure, b.staging.wait(), b.device.Free(m.at))
	m.at, m.bytes = 0, 0
}

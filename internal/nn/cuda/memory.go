package cuda

import (
	"cmp"
	"fmt"
	"math"

	"voxroom/internal/nn"
)

// chunkBytes is what planes are cut from: a batch has hundreds, and the driver takes microseconds for each.
const chunkBytes = 64 << 20

// chunk is one allocation on the card, which lasts as long as any buffer in it.
type chunk struct {
	at                   uint64
	bytes, used, buffers int
}

type buffer struct {
	backend   *Backend
	chunk     *chunk
	at        uint64
	bytes     int
	uploading bool
}

func (b *Backend) Alloc(bytes int) (nn.Buffer, error) {
	if bytes > b.chunkBytes/4 {
		memory, err := b.alloc(bytes)
		if err != nil {
			return nil, err
		}
		return memory, nil
	}
	if c := b.chunk; c == nil || c.buffers == 0 || c.used+bytes > c.bytes {
		var err error
		if b.chunk, err = b.newChunk(b.chunkBytes); err != nil {
			return nil, err
		}
	}
	return b.cut(b.chunk, bytes), nil
}

// alloc returns a buffer with a chunk to itself.
func (b *Backend) alloc(bytes int) (*buffer, error) {
	c, err := b.newChunk(bytes)
	if err != nil {
		return nil, err
	}
	return b.cut(c, bytes), nil
}

func (b *Backend) newChunk(bytes int) (*chunk, error) {
	// The kernels count a plane's values in 32 bits.
	if bytes > math.MaxInt32 {
		return nil, fmt.Errorf("cuda: a plane of %d MiB is over the limit of 2 GiB", bytes>>20)
	}
	at, err := b.device.Alloc(max(bytes, 1))
	if err != nil {
		return nil, fmt.Errorf("cuda: allocating %d bytes on the card: %w", bytes, err)
	}
	return &chunk{at: at, bytes: bytes}, nil
}

func (b *Backend) cut(c *chunk, bytes int) *buffer {
	memory := &buffer{backend: b, chunk: c, at: c.at + uint64(c.used), bytes: bytes}
	c.used, c.buffers = c.used+roundUp(bytes, lineBytes), c.buffers+1
	return memory
}

func (m *buffer) Free() {
	if m.at == 0 {
		return
	}
	b := m.backend
	m.settle()
	if m.chunk.buffers--; m.chunk.buffers == 0 {
		b.failure = cmp.Or(b.failure, b.flush(), b.device.Free(m.chunk.at))
	}
	m.at, m.bytes = 0, 0
}

// settle queues the buffer's upload, if it has one under way.
func (m *buffer) settle() {
	if b := m.backend; m.uploading {
		b.failure = cmp.Or(b.failure, b.finishUploads())
	}
}

const lineBytes = 128 // of the card's caches

// constant puts data on the card until it is freed.
func (b *Backend) constant(data []byte) (*buffer, error) {
	memory, err := b.alloc(len(data))
	if err != nil {
		return nil, err
	}
	if err := b.staging.write(memory.at, data); err != nil {
		memory.Free()
		return nil, err
	}
	return memory, nil
}

// array is data for the card, and where to note its address.
type array struct {
	at   *uint64
	data []byte
}

// constants puts several arrays in one buffer, each aligned to a cache line.
func (b *Backend) constants(arrays ...array) (*buffer, error) {
	var data []byte
	for _, a := range arrays {
		*a.at = uint64(len(data))
		data = append(append(data, a.data...), make([]byte, roundUp(len(a.data), lineBytes)-len(a.data))...)
	}
	memory, err := b.constant(data)
	if err != nil {
		return nil, err
	}
	for _, a := range arrays {
		*a.at += memory.at
	}
	return memory, nil
}

package nn

import "slices"

// pool lends a backend's buffers, so that a run allocates only until it reaches its stride.
type pool struct {
	backend Backend
	idle    []sizedBuffer
}

type sizedBuffer struct {
	Buffer
	bytes int
}

// take returns the smallest idle buffer that is large enough and not wastefully so. Among equals it
// takes the one returned last, which is likeliest to be in cache.
func (p *pool) take(bytes int) (sizedBuffer, error) {
	best := -1
	for i, b := range p.idle {
		if b.bytes >= bytes && b.bytes < 2*bytes && (best < 0 || b.bytes <= p.idle[best].bytes) {
			best = i
		}
	}
	if best < 0 {
		buffer, err := p.backend.Alloc(bytes)
		return sizedBuffer{buffer, bytes}, err
	}
	b := p.idle[best]
	p.idle = slices.Delete(p.idle, best, best+1)
	return b, nil
}

func (p *pool) put(b sizedBuffer) { p.idle = append(p.idle, b) }

// drain frees the idle buffers. The backend must have finished with them.
func (p *pool) drain() {
	for _, b := range p.idle {
		b.Free()
	}
	p.idle = nil
}

package nn

import "slices"

// pool lends a backend's buffers, so that a run allocates only until it reaches its stride.
type pool struct {
	backend Backend
	shelves []*shelf // smallest first
}

// shelf holds the idle buffers of one size.
type shelf struct {
	bytes int
	idle  []Buffer
}

// loan is a buffer and where it belongs.
type loan struct {
	Buffer
	shelf *shelf
}

// take returns the smallest idle buffer that is large enough and not wastefully so. Among equals it
// takes the one returned last, which is likeliest to be in cache.
func (p *pool) take(bytes int) (loan, error) {
	first, exists := slices.BinarySearchFunc(p.shelves, bytes, func(s *shelf, bytes int) int { return s.bytes - bytes })
	for _, s := range p.shelves[first:] {
		if last := len(s.idle) - 1; last >= 0 && s.bytes < 2*bytes {
			buffer := s.idle[last]
			s.idle = s.idle[:last]
			return loan{buffer, s}, nil
		}
	}
	if !exists {
		p.shelves = slices.Insert(p.shelves, first, &shelf{bytes: bytes})
	}
	buffer, err := p.backend.Alloc(bytes)
	if err != nil {
		return loan{}, err
	}
	return loan{buffer, p.shelves[first]}, nil
}

// giveBack ends a loan, if there is one.
func (l *loan) giveBack() {
	if l.Buffer != nil {
		l.shelf.idle = append(l.shelf.idle, l.Buffer)
	}
	*l = loan{}
}

// drain frees the buffers, which must all be back.
func (p *pool) drain() {
	for _, s := range p.shelves {
		for _, buffer := range s.idle {
			buffer.Free()
		}
	}
	p.shelves = nil
}

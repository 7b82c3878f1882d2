package cuda

import (
	"errors"
	"fmt"
)

const segments = 3

// staging is a ring of pinned host memory and its mirror on the card, through which copies pass.
// A segment is used again only when its work is done, so copies run beside kernels, and the host fills
// or empties one segment while the card works on the others.
type staging struct {
	device       Device
	segmentBytes int
	segments     [segments]segment
	current      int
	firstMark    int // of the device's, one for each segment
	// beforeTurn queues whatever was held back, so that it counts as the current segment's work.
	beforeTurn func() error
}

type segment struct {
	region
	used       int
	deliveries []func() // run when the segment's work is done
}

// region is the same bytes of both sides of staging.
type region struct {
	host []byte
	at   uint64
}

func (r region) cut(bytes int) (region, region) {
	return region{r.host[:bytes], r.at}, region{r.host[bytes:], r.at + uint64(bytes)}
}

// join returns the region from the start of r to the end of one that follows it in its segment.
func (r region) join(later region) region {
	return region{r.host[:int(later.at-r.at)+len(later.host)], r.at}
}

// resize replaces the memory.
func (s *staging) resize(segmentBytes int) error {
	if err := s.free(); err != nil {
		return err
	}
	segmentBytes = roundUp(segmentBytes, 256)
	bytes := segmentBytes * segments
	mirror, err := s.device.Alloc(bytes)
	if err != nil {
		return fmt.Errorf("cuda: allocating %d MiB on the card for copies: %w", bytes>>20, err)
	}
	host, err := s.device.AllocHost(bytes)
	if err != nil {
		return errors.Join(fmt.Errorf("cuda: pinning %d MiB for copies: %w", bytes>>20, err), s.device.Free(mirror))
	}
	rest := region{host, mirror}
	for i := range s.segments {
		s.segments[i].region, rest = rest.cut(segmentBytes)
	}
	s.segmentBytes = segmentBytes
	return s.wait() // or a Send could overtake the allocation
}

func (s *staging) free() error {
	if s.segmentBytes == 0 {
		return nil
	}
	err, first := s.wait(), s.segments[0]
	s.segmentBytes, s.segments = 0, [segments]segment{}
	return errors.Join(err, s.device.FreeHost(first.host), s.device.Free(first.at))
}

// reserve returns a region for work that is queued, or held back, before the next reserve.
func (s *staging) reserve(bytes, alignment int) (r region, err error) {
	switch {
	case bytes > s.segmentBytes:
		err = s.resize(max(bytes, 2*s.segmentBytes))
	case roundUp(s.segments[s.current].used, alignment)+bytes > s.segmentBytes:
		err = s.turn()
	}
	if err != nil {
		return r, err
	}
	current := &s.segments[s.current]
	current.used = roundUp(current.used, alignment)
	_, rest := current.cut(current.used)
	r, _ = rest.cut(bytes)
	current.used += bytes
	return r, nil
}

// turn moves on to the oldest segment, once that is free.
func (s *staging) turn() error {
	err := errors.Join(s.beforeTurn(), s.device.Mark(s.firstMark+s.current))
	s.current = (s.current + 1) % segments
	return errors.Join(err, s.finish(s.current))
}

func (s *staging) finish(number int) error {
	oldest := &s.segments[number]
	deliveries := oldest.deliveries
	oldest.deliveries, oldest.used = nil, 0
	if err := s.device.Wait(s.firstMark + number); err != nil {
		return fmt.Errorf("cuda: the card failed: %w", err)
	}
	for _, deliver := range deliveries {
		deliver()
	}
	return nil
}

// wait finishes all work.
func (s *staging) wait() error {
	err := s.turn()
	for i := 1; i < segments; i++ {
		if later := s.finish((s.current + i) % segments); err == nil {
			err = later
		}
	}
	return err
}

// write copies data to the card, after all that is queued.
func (s *staging) write(at uint64, data []byte) error {
	r, err := s.reserve(len(data), 16)
	if err != nil {
		return err
	}
	copy(r.host, data)
	return s.device.Write(at, r.host)
}

// receive fetches a region of the current segment, and calls deliver when it has come.
func (s *staging) receive(r region, deliver func()) error {
	if err := s.device.Receive(r.host, r.at); err != nil {
		return err
	}
	current := &s.segments[s.current]
	current.deliveries = append(current.deliveries, deliver)
	return nil
}

package cuda

import (
	"errors"
	"fmt"
)

// staging is a stretch of pinned host memory and its mirror on the card, through which all copies
// pass. No part is used twice between two waits, so copies can run beside kernels.
type staging struct {
	device Device
	host   []byte
	mirror uint64
	used   int

	deliveries []func()          // run after the next wait
	tables     map[string]uint64 // where each table sent since the last wait lies
}

// region is the same bytes of both sides of staging.
type region struct {
	host []byte
	at   uint64
}

func (r region) cut(bytes int) (region, region) {
	return region{r.host[:bytes], r.at}, region{r.host[bytes:], r.at + uint64(bytes)}
}

// resize replaces the memory, which must be idle.
func (s *staging) resize(bytes int) error {
	if err := s.free(); err != nil {
		return err
	}
	mirror, err := s.device.Alloc(bytes)
	if err != nil {
		return fmt.Errorf("cuda: allocating %d MiB on the card for copies: %w", bytes>>20, err)
	}
	host, err := s.device.AllocHost(bytes)
	if err != nil {
		return errors.Join(fmt.Errorf("cuda: pinning %d MiB for copies: %w", bytes>>20, err), s.device.Free(mirror))
	}
	s.host, s.mirror = host, mirror
	return nil
}

func (s *staging) free() error {
	host := s.host
	if host == nil {
		return nil
	}
	s.host = nil
	return errors.Join(s.device.FreeHost(host), s.device.Free(s.mirror))
}

// reserve returns a region for work that is queued before the next reserve, which may reuse it.
func (s *staging) reserve(bytes int) (region, error) {
	const alignment = 256
	if s.used+bytes > len(s.host) {
		if err := s.wait(); err != nil {
			return region{}, err
		}
	}
	if bytes > len(s.host) {
		if err := s.resize(2 * bytes); err != nil {
			return region{}, err
		}
	}
	r := region{s.host[s.used : s.used+bytes], s.mirror + uint64(s.used)}
	s.used += roundUp(bytes, alignment)
	return r, nil
}

// send copies data into a region on the card.
func (s *staging) send(data []byte) (uint64, error) {
	r, err := s.reserve(len(data))
	if err != nil {
		return 0, err
	}
	copy(r.host, data)
	return r.at, s.device.Send(r.at, r.host)
}

// sendTable is send for small data that often comes again.
func (s *staging) sendTable(data []byte) (uint64, error) {
	if at, ok := s.tables[string(data)]; ok {
		return at, nil
	}
	at, err := s.send(data)
	if err == nil {
		s.tables[string(data)] = at
	}
	return at, err
}

// sendTo copies data to memory that no queued work uses.
func (s *staging) sendTo(at uint64, data []byte) error {
	r, err := s.reserve(len(data))
	if err != nil {
		return err
	}
	copy(r.host, data)
	return s.device.Send(at, r.host)
}

// receive fetches a region, and gives it to deliver at the next wait.
func (s *staging) receive(r region, deliver func(data []byte)) error {
	if err := s.device.Receive(r.host, r.at); err != nil {
		return err
	}
	s.deliveries = append(s.deliveries, func() { deliver(r.host) })
	return nil
}

// wait finishes all queued work.
func (s *staging) wait() error {
	deliveries := s.deliveries
	s.deliveries, s.used = nil, 0
	clear(s.tables)
	if err := s.device.Wait(); err != nil {
		return fmt.Errorf("cuda: the card failed: %w", err)
	}
	for _, deliver := range deliveries {
		deliver()
	}
	return nil
}

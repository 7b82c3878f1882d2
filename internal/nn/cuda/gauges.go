package cuda

import (
	"errors"
	"fmt"
	"syscall"

	"voxroom/internal/volume"
)

// ErrPrecision means that half precision cannot do a job, though the card is well. The CPU can.
// Its error number is what tells the parent of a worker so.
var ErrPrecision = fmt.Errorf("cuda: %w for half precision", syscall.ERANGE)

// gauges are words on the card in which kernels record how large their half-precision results were.
// Each prepared op has its own, unless there are more ops than gauges; copies and windows share the first.
type gauges struct {
	memory *buffer
	issued int
}

const (
	gaugeCount = 1024
	gaugeBytes = 4 * gaugeCount
)

// Levels of a gauge that are errors; see Peak in kernels/plane.h.
const (
	levelSubnormal = 1
	levelOverflow  = 3
)

func (g *gauges) shared() uint64 { return g.memory.at }

func (g *gauges) next() uint64 {
	g.issued = g.issued%(gaugeCount-1) + 1
	return g.memory.at + 4*uint64(g.issued)
}

// waitAndCheck finishes all work, then reads and clears the gauges.
func (g *gauges) waitAndCheck(s *staging) error {
	r, err := s.reserve(gaugeBytes, 4)
	if err != nil {
		return err
	}
	var seen [levelOverflow + 1]bool
	err = s.receive(region{r.host, g.memory.at}, func() {
		for _, level := range volume.Samples[uint32](r.host) {
			seen[min(level, levelOverflow)] = true
		}
	})
	if err := errors.Join(err, s.write(g.memory.at, make([]byte, gaugeBytes)), s.wait()); err != nil {
		return err
	}
	switch {
	case seen[levelOverflow]:
		return fmt.Errorf("%w: a value in the network is beyond ±65504, or not a number", ErrPrecision)
	case seen[levelSubnormal]:
		return fmt.Errorf("%w: all values of a layer are below 6.1e-5", ErrPrecision)
	}
	return nil
}

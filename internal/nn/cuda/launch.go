package cuda

import (
	"fmt"
	"slices"
)

// Twins of the constants in kernels/jobs.h.
const (
	jobWords     = 400
	blockThreads = 128
)

// grid is a kernel and how it spreads over the card.
type grid struct {
	kernel           string
	threads, blocksY int
	perJob           int // threads
	sharedBytes      int
	// resident is the most blocks of a kernel that loops over its work, and 0 for the others.
	resident int
}

// threaded is the grid of a kernel that finds its work with Task in kernels/jobs.h.
func threaded(kernel string, threads, blocksY int) grid {
	return grid{kernel: kernel, threads: blockThreads, blocksY: blocksY, perJob: roundUp(threads, blockThreads)}
}

// launch collects the jobs that have all else in common.
type launch struct {
	grid
	args  []uint64 // the kernel's struct up to its Jobs
	words int      // of a job
	table []uint64
}

// launches holds work back, so that a kernel is started once for many planes.
type launches struct {
	device Device
	held   []launch
	whole  []uint64 // scratch memory for a kernel's struct
}

func (l *launches) add(g *grid, args, job []uint64) error {
	if len(job) > jobWords {
		return fmt.Errorf("cuda: an op reads more slices at once than the %d words of a launch can name", jobWords)
	}
	if g.perJob == 0 {
		return nil
	}
	for i := range slices.Backward(l.held) {
		if h := &l.held[i]; h.words == len(job) && len(h.table)+len(job) <= jobWords && h.grid == *g && slices.Equal(h.args, args) {
			h.table = append(h.table, job...)
			return nil
		}
	}
	// The memory of earlier launches is used again.
	l.held = slices.Grow(l.held, 1)[:len(l.held)+1]
	h := &l.held[len(l.held)-1]
	*h = launch{*g, append(h.args[:0], args...), len(job), append(h.table[:0], job...)}
	return nil
}

// flush queues all that was held back.
func (l *launches) flush() error {
	held := l.held
	l.held = l.held[:0]
	for _, h := range held {
		count := len(h.table) / h.words
		l.whole = append(append(append(l.whole[:0], h.args...), uint64(count)|uint64(h.words)<<32), h.table...)
		l.whole = append(l.whole, make([]uint64, jobWords-len(h.table))...)
		blocks := ceilDiv(count*h.perJob, h.threads)
		if h.resident > 0 {
			blocks = min(blocks, max(h.resident/h.blocksY, 1))
		}
		if err := l.device.Launch(h.kernel, blocks, h.blocksY, h.threads, h.sharedBytes, l.whole); err != nil {
			return err
		}
	}
	return nil
}

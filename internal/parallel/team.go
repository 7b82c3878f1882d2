package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// patience is how long a thread watches for work before it sleeps. Waking one takes about as long.
const patience = 200 * time.Microsecond

// Team runs many short loops in quick succession, for which [For] would spend as long on waking
// threads as on the work. Its helpers stay between loops, and leave by themselves when none comes.
// It serves one goroutine at a time.
type Team struct {
	current atomic.Pointer[loop]
	present []atomic.Bool // by worker
}

// NewTeam returns a team of the given size, the caller included.
func NewTeam(threads int) *Team { return &Team{present: make([]atomic.Bool, threads)} }

type loop struct {
	body func(worker, i int)
	// Each worker starts on a share of its own, and so tends to meet the data that it last wrote.
	shares   []share
	left     atomic.Int64
	finished chan struct{}
}

type share struct {
	next atomic.Int64
	end  int64
	_    [48]byte // to a cache line
}

// For is like the function [For], but calls body in no particular order.
func (t *Team) For(n int, body func(worker, i int)) {
	if len(t.present) == 1 || n <= 1 {
		for i := range n {
			body(0, i)
		}
		return
	}
	l := &loop{body: body, shares: make([]share, min(len(t.present), n)), finished: make(chan struct{})}
	l.left.Store(int64(n))
	for i := range l.shares {
		l.shares[i].next.Store(int64(i * n / len(l.shares)))
		l.shares[i].end = int64((i + 1) * n / len(l.shares))
	}
	t.current.Store(l)
	for worker := 1; worker < len(l.shares); worker++ {
		if t.present[worker].CompareAndSwap(false, true) {
			go t.help(worker)
		}
	}
	l.work(0)
	if !watch(func() bool { return l.left.Load() == 0 }) {
		<-l.finished
	}
	t.current.Store(nil)
}

func (t *Team) help(worker int) {
	defer t.present[worker].Store(false)
	var last *loop
	for watch(func() bool {
		l := t.current.Load()
		if l == nil || l == last {
			return false
		}
		last = l
		return true
	}) {
		last.work(worker)
	}
}

func (l *loop) work(worker int) {
	var done int64
	for turn := range l.shares {
		s := &l.shares[(worker+turn)%len(l.shares)]
		for s.next.Load() < s.end {
			if i := s.next.Add(1) - 1; i < s.end {
				l.body(worker, int(i))
				done++
			}
		}
	}
	if done > 0 && l.left.Add(-done) == 0 {
		close(l.finished)
	}
}

// watch spins until something has happened, or patience runs out.
func watch(happened func() bool) bool {
	for start := time.Now(); time.Since(start) < patience; runtime.Gosched() {
		for range 4096 {
			if happened() {
				return true
			}
		}
	}
	return false
}

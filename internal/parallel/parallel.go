// Package parallel spreads a loop over cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Threads returns n, or the number of usable cores if n is not positive.
func Threads(n int) int {
	if n > 0 {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// Each calls body for every i in [0, n) on all cores, and waits.
func Each(n int, body func(i int)) { For(Threads(0), n, func(_, i int) { body(i) }) }

// For calls body for every i in [0, n), started in order on at most threads goroutines, and waits.
// Calls with the same worker number, which is below threads, never overlap, so it can index scratch
// memory.
func For(threads, n int, body func(worker, i int)) {
	var next atomic.Int64
	work := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			body(worker, i)
		}
	}
	var helpers sync.WaitGroup
	for worker := 1; worker < min(threads, n); worker++ {
		helpers.Go(func() { work(worker) })
	}
	work(0)
	helpers.Wait()
}

package parallel_test

import (
	"slices"
	"testing"
	"time"

	"voxroom/internal/parallel"
)

// The counters are not atomic, so the race detector also checks that a worker's calls never overlap.
func TestEveryIndexIsVisitedOnce(t *testing.T) {
	const threads = 5
	for name, loop := range map[string]func(int, func(worker, i int)){
		"For":  func(n int, body func(worker, i int)) { parallel.For(threads, n, body) },
		"Team": parallel.NewTeam(threads).For,
	} {
		var calls [threads]int
		for round := range 600 {
			visits := make([]int, round%23)
			loop(len(visits), func(worker, i int) {
				if round%100 == 7 {
					time.Sleep(time.Millisecond) // past the others' patience
				}
				visits[i]++
				calls[worker]++
			})
			if slices.ContainsFunc(visits, func(n int) bool { return n != 1 }) {
				t.Fatalf("%s: visits %v", name, visits)
			}
		}
	}
}

package render

import "testing"

// Hurry leaves each frame of a test time for one step only.
func Hurry(t *testing.T) {
	usual := frameBudget
	frameBudget = 1
	t.Cleanup(func() { frameBudget = usual })
}

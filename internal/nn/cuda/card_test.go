//go:build cuda

package cuda

import (
	"testing"

	"voxroom/internal/nn/cuda/driver"
)

// openDevice gives the tests the real card.
func openDevice(t testing.TB) Device {
	card, err := driver.Open()
	must(t, err)
	t.Cleanup(func() { must(t, card.Close()) })
	return card
}

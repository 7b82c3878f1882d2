//go:build !cuda

package cuda

import (
	"image"
	"strings"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cuda/emulator"
)

// openDevice gives the tests an emulated card, so small that their planes choose every tiling.
func openDevice(t testing.TB) Device {
	card := emulator.Open(1)
	t.Cleanup(func() {
		if n := card.Allocations(); n != 0 && !t.Failed() {
			t.Errorf("%d allocations were never freed", n)
		}
		must(t, card.Close())
	})
	return card
}

// The other tests rest on the emulator's refusing these.
func TestEmulatorCatchesMisuse(t *testing.T) {
	rect, whole := image.Rect(0, 0, 4, 4), nn.Placement{Channels: 8, Step: image.Pt(1, 1)}
	for want, misuse := range map[string]func(b *Backend, blank, filled plane) error{
		"uninitialised": func(b *Backend, blank, filled plane) error { return b.place(filled, blank, whole) },
		"same launch":   func(b *Backend, _, filled plane) error { return b.place(filled, filled, whole) },
		"misaligned": func(b *Backend, blank, filled plane) error {
			filled.data += 8
			return b.place(blank, filled, whole)
		},
		"write outside": func(b *Backend, blank, filled plane) error {
			blank.data += 16
			return b.place(blank, filled, whole)
		},
		"wrong size": func(b *Backend, blank, _ plane) error { return launch(b.device, "place", 1, 1, &blank) },
	} {
		t.Run(want, func(t *testing.T) {
			card := emulator.Open(1)
			defer card.Close()
			backend, err := New(card)
			must(t, err)
			defer backend.Close()
			var planes [2]nn.Plane
			for i := range planes {
				buffer, err := backend.Alloc(backend.Size(16, 8))
				must(t, err)
				planes[i] = nn.Plane{Buffer: buffer, Rect: rect, Channels: 8}
			}
			must(t, backend.Upload(planes[1], make([]float32, 16*8)))
			if err = misuse(backend, backend.planeOf(planes[0]), backend.planeOf(planes[1])); err == nil {
				err = backend.Sync()
			}
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

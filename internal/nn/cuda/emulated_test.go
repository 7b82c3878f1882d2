//go:build !cuda

package cuda

import (
	"image"
	"strings"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cuda/emulator"
)

// openDevice gives the tests an emulated card, so small that its blocks must loop over their planes.
func openDevice(t testing.TB) Device {
	card := emulator.Open(1)
	t.Cleanup(func() {
		if n, err := card.Allocations(); (n != 0 || err != nil) && !t.Failed() {
			t.Errorf("%d allocations were never freed; error %v", n, err)
		}
		must(t, card.Close())
	})
	return card
}

// The other tests rest on the emulator's refusing these.
func TestEmulatorCatchesMisuse(t *testing.T) {
	rect, whole := image.Rect(0, 0, 4, 4), nn.Placement{Channels: 8, Step: image.Pt(1, 1)}
	shape := shapeOf(nn.Plane{Rect: rect, Channels: 8})
	for want, misuse := range map[string]func(b *Backend, blank, filled uint64) error{
		"uninitialised": func(b *Backend, blank, filled uint64) error { return b.place(shape, shape, whole, filled, blank) },
		"same launch":   func(b *Backend, _, filled uint64) error { return b.place(shape, shape, whole, filled, filled) },
		"misaligned":    func(b *Backend, blank, filled uint64) error { return b.place(shape, shape, whole, blank, filled+8) },
		"write outside": func(b *Backend, blank, filled uint64) error { return b.place(shape, shape, whole, blank+16, filled) },
		"wrong size":    func(b *Backend, blank, _ uint64) error { return start(b, new(threaded("place", 1, 1)), &shape, blank) },
	} {
		t.Run(want, func(t *testing.T) {
			card := emulator.Open(1)
			defer card.Close()
			backend, err := New(card)
			must(t, err)
			defer backend.Close()
			backend.chunkBytes = 0
			var planes [2]nn.Plane
			for i := range planes {
				buffer, err := backend.Alloc(backend.Size(16, 8))
				must(t, err)
				planes[i] = nn.Plane{Buffer: buffer, Rect: rect, Channels: 8}
			}
			must(t, backend.Upload(planes[1], nn.RowsOf(make([]float32, 16*8))))
			if err = misuse(backend, backend.address(planes[0]), backend.address(planes[1])); err == nil {
				err = backend.Sync()
			}
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

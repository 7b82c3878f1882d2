package cuda

import (
	"fmt"
	"image"
	"strings"
	"testing"

	"voxroom/internal/nn"
)

func TestConvOfAnyShape(t *testing.T) {
	backend := newBackend(t)
	for seed := range uint64(150) {
		backend.tileRows = []int{2 << (seed % 3)}
		agree(t, backend, seed, func(b bench) []nn.Plane {
			var axes [3]nn.Sweep
			for i := range axes {
				axes[i] = nn.Sweep{Taps: b.between(1, 3), Stride: b.oneOf(1, 1, 2, 3), Dilation: b.oneOf(1, 1, 2, 3, 5), Before: b.IntN(4)}
			}
			op := b.conv(b.oneOf(channelCounts...), b.oneOf(channelCounts...), axes)
			dst := b.blank(b.rect(19), op.Out)
			// What the outputs read, with each edge moved in or out.
			read := image.Rect(
				axes[nn.X].Input(dst.Rect.Min.X, 0), axes[nn.Y].Input(dst.Rect.Min.Y, 0),
				axes[nn.X].Input(dst.Rect.Max.X, axes[nn.X].Taps), axes[nn.Y].Input(dst.Rect.Max.Y, axes[nn.Y].Taps))
			read = b.around(read).Add(image.Pt(b.between(-3, 3), b.between(-3, 3)))
			src := make([]nn.Plane, axes[nn.Z].Taps)
			for z := range src {
				src[z] = nn.Plane{Rect: read, Channels: op.In}
				if b.IntN(5) > 0 {
					src[z] = b.noise(read, op.In)
				}
			}
			b.run(b.backend.Conv(op))(dst, b.maybeResidual(dst), src...)
			return []nn.Plane{dst, b.mix(dst)}
		})
	}
}

func TestConvOfTypicalLayers(t *testing.T) {
	same := func(taps int) nn.Sweep { return nn.Sweep{Taps: taps, Stride: 1, Dilation: 1, Before: taps / 2} }
	dilated := func(taps, dilation int) nn.Sweep { return nn.Sweep{Taps: taps, Stride: 1, Dilation: dilation} }
	for _, layer := range []struct {
		in, out int
		z, yx   nn.Sweep
	}{
		{1, 16, same(3), same(3)},
		{16, 16, same(3), same(3)},
		{48, 32, nn.Unit, same(3)},
		{64, 64, nn.Unit, dilated(3, 16)},
		{64, 200, nn.Unit, dilated(4, 16)},
		{1, 64, same(7), same(7)},
		{64, 256, nn.Unit, nn.Unit},
		{256, 64, nn.Unit, nn.Unit},
	} {
		t.Run(fmt.Sprintf("%d to %d", layer.in, layer.out), func(t *testing.T) {
			agree(t, newBackend(t), 1, func(b bench) []nn.Plane {
				dst := b.blank(image.Rect(0, 0, 13, 35), layer.out)
				halo := layer.yx.Span() - 1 - 2*layer.yx.Before
				src := make([]nn.Plane, layer.z.Taps)
				for z := range src {
					src[z] = b.noise(image.Rect(0, 0, 13+halo, 35+halo), layer.in)
				}
				op := b.conv(layer.in, layer.out, [3]nn.Sweep{layer.z, layer.yx, layer.yx})
				return []nn.Plane{b.run(b.backend.Conv(op))(dst, nn.Plane{}, src...)}
			})
		})
	}
}

func TestTilingDoesNotChangeABit(t *testing.T) {
	backend := newBackend(t)
	var first []float32
	for _, rows := range backend.tileRows {
		backend.tileRows = []int{rows}
		b := newBench(t, backend, 1)
		sweep := nn.Sweep{Taps: 3, Stride: 1, Dilation: 2, Before: 2}
		src := b.noise(image.Rect(0, 0, 11, 21), 40)
		values := b.values(b.run(backend.Conv(b.conv(40, 70, [3]nn.Sweep{nn.Unit, sweep, sweep})))(b.blank(src.Rect, 70), nn.Plane{}, src))
		if first == nil {
			first = values
		} else if string(bytesOf(values)) != string(bytesOf(first)) {
			t.Errorf("tiles of %d rows give other values", rows)
		}
	}
}

func TestTooDeepAKernelIsRefused(t *testing.T) {
	b := newBench(t, newBackend(t), 1)
	deep := nn.Sweep{Taps: maxPlanes + 1, Stride: 1, Dilation: 1}
	kernel, err := b.backend.Conv(b.conv(1, 1, [3]nn.Sweep{deep, nn.Unit, nn.Unit}))
	must(t, err)
	defer kernel.Free()
	err = kernel.Run(b.blank(image.Rect(0, 0, 1, 1), 1), make([]nn.Plane, deep.Taps), nn.Plane{})
	if err == nil || !strings.Contains(err.Error(), "33 slices") {
		t.Errorf("got %v", err)
	}
}

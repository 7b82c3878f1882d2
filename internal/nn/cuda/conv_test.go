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
		backend.sharedBytes = int(seed%2) * backend.device.SharedBytes()
		agree(t, backend, seed, func(b bench) []nn.Plane {
			var axes [3]nn.Sweep
			for i := range axes {
				axes[i] = nn.Sweep{Taps: b.oneOf(1, 1, 2, 3, 3, 4), Stride: b.oneOf(1, 1, 2, 3), Dilation: b.oneOf(1, 1, 2, 3, 5), Before: b.IntN(4)}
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

func TestConvReadsAConcatenationInItsParts(t *testing.T) {
	backend := newBackend(t)
	for seed, parts := range [][]int{{16, 32}, {9, 5}, {40, 24}} {
		agree(t, backend, uint64(seed), func(b bench) []nn.Plane {
			same := nn.Sweep{Taps: 3, Stride: 1, Dilation: 1, Before: 1}
			kernel, err := b.backend.Conv(b.conv(parts[0]+parts[1], 24, [3]nn.Sweep{{Taps: 2, Stride: 1, Dilation: 1}, same, same}))
			run, dst := b.run(kernel, err), b.blank(b.rect(19), 24)
			rects, read := []image.Rectangle{b.around(dst.Rect.Inset(-1)), b.around(dst.Rect.Inset(-1))}, dst.Rect.Inset(-1)
			var src, joined []nn.Plane
			for range 2 {
				whole, p := b.blank(read, parts[0]+parts[1]), nn.Placement{Step: image.Pt(1, 1)}
				for i := range parts {
					src, p.Channels = append(src, b.noise(rects[i], parts[i])), parts[i]
					must(b, b.backend.Place(whole, src[len(src)-1], p))
					p.To += p.Channels
				}
				joined = append(joined, whole)
			}
			if b.backend != nn.Backend(backend) {
				src = joined
			} else if !kernel.(nn.Joiner).Joins(parts) {
				b.Fatalf("parts %v are refused", parts)
			}
			return []nn.Plane{run(dst, nn.Plane{}, src...)}
		})
	}
}

func TestAnySlope(t *testing.T) {
	agree(t, newBackend(t), 1, func(b bench) []nn.Plane {
		op, src := b.conv(8, 8, pointAxes), b.noise(image.Rect(0, 0, 9, 9), 8)
		op.Slopes = []float32{-3, -1.001, -1, -0.999, 0, 0.01, 1, 3}
		return []nn.Plane{b.run(b.backend.Conv(op))(b.blank(src.Rect, 8), b.noise(src.Rect, 8), src)}
	})
}

func TestTooDeepAKernelIsRefused(t *testing.T) {
	b := newBench(t, newBackend(t), 1)
	deep := nn.Sweep{Taps: jobWords, Stride: 1, Dilation: 1}
	kernel, err := b.backend.Conv(b.conv(1, 1, [3]nn.Sweep{deep, nn.Unit, nn.Unit}))
	must(t, err)
	defer kernel.Free()
	err = kernel.Run(b.blank(image.Rect(0, 0, 1, 1), 1), make([]nn.Plane, deep.Taps), nn.Plane{})
	if err == nil || !strings.Contains(err.Error(), "more slices at once") {
		t.Errorf("got %v", err)
	}
}

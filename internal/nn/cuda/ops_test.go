package cuda

import (
	"errors"
	"image"
	"slices"
	"testing"

	"voxroom/internal/nn"
)

func TestPointwise(t *testing.T) {
	backend := newBackend(t)
	for seed, channels := range slices.Concat(channelCounts, channelCounts) {
		agree(t, backend, uint64(seed), func(b bench) []nn.Plane {
			op := &nn.Pointwise{Scale: b.normals(channels, 1), Shift: b.normals(channels, 1), Slopes: b.maybeSlopes(channels)}
			dst := b.blank(b.rect(19), channels)
			b.run(b.backend.Pointwise(op))(dst, b.maybeResidual(dst), b.noise(b.around(dst.Rect), channels))
			return []nn.Plane{dst, b.mix(dst)}
		})
	}
}

func TestWindow(t *testing.T) {
	backend := newBackend(t)
	for seed := range uint64(80) {
		agree(t, backend, seed, func(b bench) []nn.Plane {
			dst, from := b.blank(b.rect(17), b.oneOf(channelCounts...)), b.rect(9)
			along := func(outputs, low, high int) [][]nn.Tap {
				taps := make([][]nn.Tap, outputs)
				for o := range taps {
					for range b.oneOf(0, 1, 2, 2, 3) {
						taps[o] = append(taps[o], nn.Tap{At: int32(b.between(low, high-1)), Weight: 0.5 + b.Float32()})
					}
				}
				return taps
			}
			taps := &nn.WindowTaps{
				Max: seed%2 == 0, Z: b.normals(b.oneOf(0, 1, 1, 2, 3), 1),
				Y: along(dst.Rect.Dy(), from.Min.Y, from.Max.Y), X: along(dst.Rect.Dx(), from.Min.X, from.Max.X),
			}
			var src []nn.Plane
			for range taps.Z {
				src = append(src, b.noise(from, dst.Channels))
			}
			must(b, b.backend.Window(dst, src, taps))
			again := b.blank(dst.Rect, dst.Channels)
			must(b, b.backend.Window(again, src, taps))
			return []nn.Plane{dst, again, b.mix(dst)}
		})
	}
}

func TestPlaceLeavesTheRest(t *testing.T) {
	backend := newBackend(t)
	for seed := range uint64(120) {
		agree(t, backend, seed, func(b bench) []nn.Plane {
			dst, src := b.noise(b.rect(19), b.oneOf(channelCounts...)), b.noise(b.rect(12), b.oneOf(channelCounts...))
			p := nn.Placement{
				Channels: b.between(1, min(dst.Channels, src.Channels)),
				Step:     image.Pt(b.between(1, 2), b.between(1, 3)), Offset: image.Pt(b.between(-4, 2), b.between(-4, 2)),
			}
			grain := b.oneOf(1, 8)
			p.From, p.To = b.between(0, src.Channels-p.Channels)/grain*grain, b.between(0, dst.Channels-p.Channels)/grain*grain
			must(b, b.backend.Place(dst, src, p))
			return []nn.Plane{dst, b.mix(dst)}
		})
	}
}

func TestPlacesFillANewPlane(t *testing.T) {
	backend := newBackend(t)
	for seed, parts := range [][]int{{1, 2}, {1, 4}, {3, 16}, {16, 3}, {16, 32}, {9, 9, 17}} {
		agree(t, backend, uint64(seed), func(b bench) []nn.Plane {
			total := 0
			for _, channels := range parts {
				total += channels
			}
			dst, p := b.blank(b.rect(12), total), nn.Placement{Step: image.Pt(1, 1)}
			for _, p.Channels = range parts {
				must(b, b.backend.Place(dst, b.noise(b.around(dst.Rect), p.Channels), p))
				p.To += p.Channels
			}
			return []nn.Plane{dst, b.mix(dst)}
		})
	}
}

func TestGatherTakesPixelsInAnyOrder(t *testing.T) {
	b := newBench(t, newBackend(t), 1)
	for _, channels := range []int{3, 40} {
		values := make([]float32, 35*channels)
		for i := range values {
			values[i] = float32(i)
		}
		pixels, got := []int32{34, 0, 7, 7}, make([]float32, 4*channels)
		must(t, b.backend.Gather(got, b.filled(image.Rect(2, 3, 9, 8), channels, values), pixels))
		for i, v := range got {
			if want := int(pixels[i/channels])*channels + i%channels; v != float32(want) {
				t.Fatalf("value %d of %d channels is %g, want %d", i, channels, v, want)
			}
		}
	}
}

// One plane and one host slice are used again and again with no Sync, while staging grows and goes round.
func TestQueuedWorkKeepsItsOwnData(t *testing.T) {
	backend := newBackend(t)
	must(t, errors.Join(backend.inputs.resize(1000), backend.staging.resize(1000)))
	b := newBench(t, backend, 1)
	coder, err := backend.Coder([]float32{0, 1, 2, 3, 4, 5, 6}, 1)
	must(t, err)
	defer coder.Free()

	const rounds, side = 40, 18
	plane, values := b.blank(image.Rect(0, 0, side, side), 1), make([]float32, side*side)
	codes := make([]uint8, rounds*len(values))
	for round := range rounds {
		for i := range values {
			values[i] = float32((round*len(values) + i) % 7)
		}
		must(t, backend.Upload(plane, nn.RowsOf(values)))
		must(t, coder.Encode(codes[round*len(values):], side, plane))
	}
	must(t, backend.Sync())
	for i, code := range codes {
		if int(code) != i%7 {
			t.Fatalf("code %d is %d", i, code)
		}
	}
}

package cuda

import (
	"errors"
	"image"
	"slices"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/nntest"
)

// counting is a card with so little memory that it takes small batches. It counts its launches.
type counting struct {
	Device
	memory, launches int
}

func (c *counting) Memory() int { return c.memory }

func (c *counting) Launch(kernel string, blocksX, blocksY, threads, sharedBytes int, args []uint64) error {
	c.launches++
	return c.Device.Launch(kernel, blocksX, blocksY, threads, sharedBytes, args)
}

// codesOf runs a case without ever waiting for the card, as an analysis does.
func codesOf(t *testing.T, b *Backend, c nntest.Case, linked bool) []uint8 {
	plan, errPlan := nn.NewPlan(c.Network, c.Dims, nn.TileBudget)
	engine, errEngine := nn.NewEngine(c.Network, b)
	dim := c.Network.Channels(c.Network.Features)
	must(t, errors.Join(errPlan, errEngine))
	prepare := func(centroids []float32) (nn.Coder, error) { return b.Coder(centroids, dim) }
	if linked {
		prepare = engine.EndInCoder
	}
	coder, err := prepare(nntest.Noise(1, 70*dim))
	must(t, err)
	defer engine.Close()
	defer coder.Free()
	area := c.Dims[nn.Y] * c.Dims[nn.X]
	codes := make([]uint8, c.Dims[nn.Z]*area)
	must(t, engine.Run(t.Context(), plan, nn.SourceOf(c.Input(), c.Dims), plan.Slices(), func(out nn.Output) error {
		return coder.Encode(codes[out.Z*area:], c.Dims[nn.X], out.Features)
	}))
	return codes
}

func TestBatchesShareLaunchesAndChangeNoCode(t *testing.T) {
	c, card := nntest.Cases()[0], &counting{Device: openDevice(t)}
	c.Dims = [3]int{28, 4, 8}
	b, err := New(card)
	must(t, err)
	defer func() { must(t, b.Close()) }()
	want := codesOf(t, b, c, false)
	if len(slices.Compact(slices.Sorted(slices.Values(want)))) < 4 {
		t.Fatalf("too few codes to tell: %v", want)
	}

	// A batch of 8 slices overflows a segment, so the rings turn in mid-batch.
	alone := card.launches
	card.launches, card.memory = 0, 8*batchShare*b.Size(4*8, 48)
	must(t, errors.Join(b.inputs.resize(700), b.staging.resize(200)))
	if got := codesOf(t, b, c, false); !slices.Equal(got, want) || 2*card.launches > alone {
		t.Errorf("%d launches, and %d slice by slice; codes %v, want %v", card.launches, alone, got, want)
	}
}

func TestLastLayersInTheSearchChangeNoCode(t *testing.T) {
	card := &counting{Device: openDevice(t), memory: 1 << 30}
	b, err := New(card)
	must(t, err)
	defer func() { must(t, b.Close()) }()
	for seed, c := range []struct {
		widths []int
		saved  int
	}{{[]int{16, 32, 16}, 2}, {[]int{8, 9, 5, 31}, 2}, {[]int{40, 24, 32}, 1}, {[]int{16, 33}, 0}, {[]int{4, 16}, 0}} {
		net, random := &nn.Network{InputChannels: c.widths[0]}, newBench(t, b, uint64(seed))
		for _, width := range c.widths[1:] {
			net.Features = net.Add("", random.conv(net.Channels(net.Features), width, pointAxes), net.Features)
		}
		for _, b.sharedBytes = range []int{0, card.SharedBytes()} {
			run := func(linked bool) (codes []uint8, launches int) {
				card.launches = 0
				codes = codesOf(t, b, nntest.Case{Network: net, Dims: [3]int{2, 7, 9}}, linked)
				return codes, card.launches
			}
			want, apart := run(false)
			if got, launches := run(true); !slices.Equal(got, want) || apart-launches != c.saved {
				t.Errorf("widths %v: %d launches for %d; codes %v, want %v", c.widths, launches, apart, got, want)
			}
		}
	}
}

func TestMoreJobsThanALaunchHolds(t *testing.T) {
	agree(t, newBackend(t), 1, func(b bench) (planes []nn.Plane) {
		rect := image.Rect(0, 0, 3, 2)
		run, src := b.run(b.backend.Conv(b.conv(8, 8, pointAxes))), make([]nn.Plane, jobWords/2)
		for i := range src {
			src[i], planes = b.noise(rect, 8), append(planes, b.blank(rect, 8))
		}
		must(b, b.backend.Together(func() error {
			for i, dst := range planes {
				run(dst, nn.Plane{}, src[i])
			}
			return nil
		}))
		return planes
	})
}

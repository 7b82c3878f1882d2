package cuda

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"voxroom/internal/nn"
	"voxroom/internal/nn/nntest"
)

// tolerance is the greatest ‖ours − reference‖ / ‖reference‖ that half precision may cost.
const tolerance = 1e-2

// Check runs every kernel on small tiles, and reports a result that differs from a reference backend's.
func (b *Backend) Check(reference nn.Backend) error {
	if err := b.check(reference); err != nil {
		return fmt.Errorf("the %s failed its check against the CPU: %w", b.device.Name(), err)
	}
	return nil
}

func (b *Backend) check(reference nn.Backend) error {
	cases := nntest.Cases()
	for _, taps := range floatTaps {
		cases = append(cases, nntest.OneLayer(1, 8, taps))
	}
	for _, c := range cases {
		if err := b.checkNetwork(c, reference); err != nil {
			return err
		}
	}

	defer func() { b.convTilings, b.encodeTilings = convTilings, encodeTilings }()
	err := b.checkCodes(3, 1)
	for _, t := range convTilings {
		if b.convTilings = []tiling{t}; err == nil && t.sharedBytes(1) <= b.sharedBytes {
			err = b.checkNetwork(nntest.OneLayer(40, t.channels, t.taps), reference)
		}
	}
	for i, t := range encodeTilings {
		if b.encodeTilings = []tiling{t}; err == nil && t.sharedBytes(1) <= b.sharedBytes {
			err = b.checkCodes(32*t.taps-3, 2+i)
		}
	}
	return err
}

func (b *Backend) checkNetwork(c nntest.Case, reference nn.Backend) error {
	want, errWanted := nntest.Run(reference, c.Network, c.Dims, c.Input(), nn.TileBudget)
	got, err := nntest.Run(b, c.Network, c.Dims, c.Input(), nn.TileBudget)
	if err := errors.Join(errWanted, err); err != nil {
		return err
	}
	for i := range want {
		if e := nntest.Error(got[i], want[i]); e > tolerance {
			return fmt.Errorf("network %s is off by %.2g, more than %g", c.Name, e, tolerance)
		}
	}
	return nil
}

// checkCodes encodes the centroids themselves from some code on, so that codes left in memory are wrong.
func (b *Backend) checkCodes(dim, first int) error {
	const side = 16
	centroids := nntest.Noise(1, side*side*dim)
	pixels := slices.Concat(centroids[first*dim:], centroids[:first*dim])

	buffer, err := b.Alloc(b.Size(side*side, dim))
	if err != nil {
		return err
	}
	defer buffer.Free()
	// Where they fit, two links each turn the features' sign.
	negation := &nn.Conv{In: dim, Out: dim, Weights: make([]float32, dim*dim), Bias: make([]float32, dim)}
	for c := range dim {
		negation.Weights[c*dim+c] = -1
	}
	links := []*nn.Conv{negation, negation}
	if !b.Links(links) {
		links = nil
	}
	coder, err := b.CoderAfter(links, centroids, dim)
	if err != nil {
		return err
	}
	defer coder.Free()
	features, codes := nn.Plane{Buffer: buffer, Rect: image.Rect(0, 0, side, side), Channels: dim}, make([]uint8, side*side)
	if err := errors.Join(b.Upload(features, nn.RowsOf(pixels)), coder.Encode(codes, side, features), b.Sync()); err != nil {
		return err
	}
	for i, code := range codes {
		if want := (first + i) % len(codes); int(code) != want {
			return fmt.Errorf("it gives code %d for centroid %d", code, want)
		}
	}
	return nil
}

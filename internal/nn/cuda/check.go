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
	err := errors.Join(b.checkCodes(3), b.checkCodes(40))
	for _, c := range nntest.Cases() {
		if err == nil {
			err = b.checkNetwork(c, reference)
		}
	}
	if err != nil {
		return fmt.Errorf("the %s failed its check against the CPU: %w", b.device.Name(), err)
	}
	return nil
}

func (b *Backend) checkNetwork(c nntest.Case, reference nn.Backend) error {
	want, err := nntest.Run(reference, c.Network, c.Dims, c.Input(), nn.TileBudget)
	if err != nil {
		return err
	}
	// Left to choose, planes this small would never run the kernels that do a real scan.
	defer func(all []int) { b.tileRows = all }(b.tileRows)
	for _, rows := range b.tileRows {
		b.tileRows = []int{rows}
		got, err := nntest.Run(b, c.Network, c.Dims, c.Input(), nn.TileBudget)
		if err != nil {
			return err
		}
		for i := range want {
			if e := nntest.Error(got[i], want[i]); e > tolerance {
				return fmt.Errorf("network %s is off by %.2g, more than %g", c.Name, e, tolerance)
			}
		}
	}
	return nil
}

// checkCodes encodes the centroids themselves, last first.
func (b *Backend) checkCodes(dim int) error {
	const side = 16
	centroids := nntest.Noise(1, side*side*dim)
	pixels := slices.Collect(slices.Chunk(centroids, dim))
	slices.Reverse(pixels)

	buffer, err := b.Alloc(b.Size(len(pixels), dim))
	if err != nil {
		return err
	}
	defer buffer.Free()
	coder, err := b.Coder(centroids, dim)
	if err != nil {
		return err
	}
	defer coder.Free()
	features, codes := nn.Plane{Buffer: buffer, Rect: image.Rect(0, 0, side, side), Channels: dim}, make([]uint8, len(pixels))
	if err := errors.Join(b.Upload(features, slices.Concat(pixels...)), coder.Encode(codes, side, features), b.Sync()); err != nil {
		return err
	}
	for i, code := range codes {
		if want := len(codes) - 1 - i; int(code) != want {
			return fmt.Errorf("it gives code %d for centroid %d", code, want)
		}
	}
	return nil
}

package brain

import (
	"math"

	"voxroom/internal/volume"
)

// What passes for a brain.
const (
	minLitres, maxLitres = 0.8, 2.2
	minExtent, maxExtent = 100, 215 // mm
	// minSphericity is under the 0.80 to 0.87 of brains, and over that of a balloon that has burst into the orbits.
	minSphericity = 0.77
	// Shares of the surface that may lie at the end of the scan, and that must have scalp over them.
	maxCutOff, minScalp = 0.15, 0.4
)

// brainShaped reports whether a balloon is as round and as wide as a brain, and has had room to grow.
func brainShaped(b *balloon, h *head) bool {
	for _, direction := range sphere(1).points {
		low, high := math.Inf(1), math.Inf(-1)
		for _, point := range b.points {
			low, high = min(low, point.Dot(direction)), max(high, point.Dot(direction))
		}
		if high-low < minExtent || high-low > maxExtent {
			return false
		}
	}
	var area, bulk float64
	for _, f := range b.faces {
		p, q, r := b.points[f[0]], b.points[f[1]], b.points[f[2]]
		area += q.Sub(p).Cross(r.Sub(p)).Norm() / 2
		bulk += p.Cross(q).Dot(r) / 6
	}
	cutOff := b.share(func(point, normal volume.Vec) bool { return !h.scanned(point.Add(normal.Scale(cellSize))) })
	return math.Cbrt(36*math.Pi*bulk*bulk)/area >= minSphericity && cutOff <= maxCutOff
}

// underScalp reports whether the image brightens again outside a point of the surface, as it does
// beyond the skull and does not beyond the skin.
func (h *head) underScalp(point, normal volume.Vec) bool {
	const reach, rise = 24, 0.12 // mm; of the brain's brightness, and low as fat may be suppressed
	darkest := h.tissue
	for distance := 0.0; distance < reach; distance += cellSize {
		value := h.at(h.inCells(point.Add(normal.Scale(distance)).Sub(h.grid.Origin)))
		if darkest = min(darkest, value); value-darkest > rise*h.tissue {
			return true
		}
	}
	return false
}

// share returns that of the balloon's points which pass a test.
func (b *balloon) share(passes func(point, normal volume.Vec) bool) float64 {
	count := 0
	for n, point := range b.points {
		if passes(point, b.normal(n)) {
			count++
		}
	}
	return float64(count) / float64(len(b.points))
}

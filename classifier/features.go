package classifier

import (
	"math"
	"slices"
)

// Bins along each axis of the histograms.
const (
	fineBins     = 20 // of intensity, against the gradient
	coarseBins   = 10 // of intensity, against the rest
	gradientBins = 7
	ridgeBins    = 7
	shellBins    = 5
	coreBins     = 11 // of intensity, about the core's median
	edgeBins     = 3
)

// hounsfieldKnots are the bin centres of the one histogram that keeps CT's absolute scale.
var hounsfieldKnots = [...]float32{-1000, -920, -820, -650, -400, -200, -110, -70, -30, 0, 20, 35, 50, 70, 100, 150, 220, 320, 500, 800, 1200, 1800}

// FeatureCount is the number of the network's inputs.
const FeatureCount = fineBins*gradientBins + coarseBins*(gradientBins+len(reaches)*ridgeBins+shellBins) +
	coreBins*(gradientBins+ridgeBins) + len(hounsfieldKnots)*edgeBins + shapeFeatures

// Description is what the classifier sees of a volume. Stores keep it as JSON for what users have
// taught, so the features may not change without a migration.
type Description struct {
	Features []float32 `json:"features"` // the network's input
	Evidence
}

// Describe reports false if the field holds nothing.
func Describe(f Field) (d Description, ok bool) {
	probes, scale := probeField(f)
	if probes == nil {
		return d, false
	}
	d.Evidence = weigh(probes, scale)
	body := measureShape(f, probes)
	var (
		near, far             = newHistogram(fineBins, gradientBins), newHistogram(coarseBins, gradientBins)
		nearRidges, farRidges = newHistogram(coarseBins, ridgeBins), newHistogram(coarseBins, ridgeBins)
		shells                = newHistogram(coarseBins, shellBins)
		hounsfield            = newHistogram(len(hounsfieldKnots), edgeBins)
	)
	for i := range probes {
		p := &probes[i]
		intensity, slope := squash(p.value, 1)/0.85, p.around[0].steepness()
		shells.add(intensity, body.shell(p.voxel))
		if p.flatBackground() {
			continue
		}
		near.add(intensity, gradientAxis(slope, 0.08))
		far.add(intensity, gradientAxis(p.around[1].steepness(), 0.05))
		nearRidges.add(intensity, signedAxis(p.around[0].ridge, 0.05))
		farRidges.add(intensity, signedAxis(p.around[1].ridge, 0.1))
		if d.Hounsfield {
			hounsfield.add(hounsfieldAxis(p.raw), squash(slope, 0.03))
		}
	}
	d.Features = make([]float32, 0, FeatureCount)
	coreSlopes, coreRidges := coreHistograms(probes, &body)
	for _, h := range []histogram{near, far, nearRidges, farRidges, shells, coreSlopes, coreRidges, hounsfield} {
		d.Features = h.appendTo(d.Features)
	}
	d.Features = body.appendTo(d.Features)
	return d, true
}

// coreHistograms magnify the middle of the body about its own median. There T1 and FLAIR differ only
// in whether the cortex is a little darker or brighter than the white matter.
func coreHistograms(probes []probe, body *shape) (slopes, ridges histogram) {
	const innerShell, outerShell = 0.45, 0.6
	slopes, ridges = newHistogram(coreBins, gradientBins), newHistogram(coreBins, ridgeBins)
	var inner []float32
	for i := range probes {
		if p := &probes[i]; p.value > foregroundShare && body.shell(p.voxel) < innerShell {
			inner = append(inner, p.value)
		}
	}
	if len(inner) == 0 {
		return slopes, ridges
	}
	slices.Sort(inner)
	median := inner[len(inner)/2]
	spread := inner[len(inner)*3/4] - inner[len(inner)/4] + 0.02*median
	for i := range probes {
		if p := &probes[i]; !p.flatBackground() && body.shell(p.voxel) < outerShell {
			intensity := signedAxis(p.value-median, spread)
			slopes.add(intensity, squash(p.around[0].steepness(), spread/6))
			ridges.add(intensity, signedAxis(p.around[1].ridge, spread/2))
		}
	}
	return slopes, ridges
}

// squash maps 0…∞ to 0…1, and half to ½.
func squash(x, half float32) float32 { return x / (x + half) }

// gradientAxis grows as the square root at first, to tell smooth tissue from textured.
func gradientAxis(slope, half float32) float32 {
	return float32(math.Sqrt(float64(squash(slope, 3*half))))
}

// signedAxis maps −∞…∞ to 0…1, and half to ¾.
func signedAxis(x, half float32) float32 { return 0.5 + x/(max(x, -x)+half)/2 }

func hounsfieldAxis(hu float32) float32 {
	knots := hounsfieldKnots[:]
	next, _ := slices.BinarySearch(knots, hu)
	next = min(max(next, 1), len(knots)-1)
	return (float32(next) - (knots[next]-hu)/(knots[next]-knots[next-1])) / float32(len(knots)-1)
}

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
	edgeBins     = 3
)

// hounsfieldKnots are the bin centres of the one histogram that keeps CT's absolute scale.
var hounsfieldKnots = [...]float32{-1000, -920, -820, -650, -400, -200, -110, -70, -30, 0, 20, 35, 50, 70, 100, 150, 220, 320, 500, 800, 1200, 1800}

// FeatureCount is the length of what [Describe] returns.
const FeatureCount = fineBins*gradientBins + coarseBins*(gradientBins+len(reaches)*ridgeBins+shellBins) +
	len(hounsfieldKnots)*edgeBins + shapeFeatures

// Describe returns the network's input, or false if the field holds nothing.
func Describe(f Field) (features []float32, ok bool) {
	probes := probeField(f)
	if probes == nil {
		return nil, false
	}
	body := measureShape(f, probes)
	var (
		near, far             = newHistogram(fineBins, gradientBins), newHistogram(coarseBins, gradientBins)
		nearRidges, farRidges = newHistogram(coarseBins, ridgeBins), newHistogram(coarseBins, ridgeBins)
		shells                = newHistogram(coarseBins, shellBins)
		hounsfield            = newHistogram(len(hounsfieldKnots), edgeBins)
	)
	inHounsfieldUnits := hasFatOrAir(probes)
	for i := range probes {
		p := &probes[i]
		intensity, slope := squash(p.value, 1)/0.85, p.around[0].steepness()
		shells.add(intensity, body.shell(p.voxel))
		// Flat background would swamp the rest, by an amount that only the field of view sets.
		if p.value < foregroundShare/2 && slope < 0.02 {
			continue
		}
		near.add(intensity, gradientAxis(slope, 0.08))
		far.add(intensity, gradientAxis(p.around[1].steepness(), 0.05))
		nearRidges.add(intensity, ridgeAxis(p.around[0].ridge, 0.05))
		farRidges.add(intensity, ridgeAxis(p.around[1].ridge, 0.12))
		if inHounsfieldUnits {
			hounsfield.add(hounsfieldAxis(p.raw), squash(slope, 0.03))
		}
	}
	features = make([]float32, 0, FeatureCount)
	for _, h := range []histogram{near, far, nearRidges, farRidges, shells, hounsfield} {
		features = h.appendTo(features)
	}
	return body.appendTo(features), true
}

// squash maps 0…∞ to 0…1, and half to ½.
func squash(x, half float32) float32 { return x / (x + half) }

// gradientAxis grows as the square root at first, to tell smooth tissue from textured.
func gradientAxis(slope, half float32) float32 {
	return float32(math.Sqrt(float64(squash(slope, 3*half))))
}

func ridgeAxis(ridge, half float32) float32 {
	if ridge < 0 {
		return 0.5 - squash(-ridge, half)/2
	}
	return 0.5 + squash(ridge, half)/2
}

func hounsfieldAxis(hu float32) float32 {
	knots := hounsfieldKnots[:]
	next, _ := slices.BinarySearch(knots, hu)
	next = min(max(next, 1), len(knots)-1)
	return (float32(next) - (knots[next]-hu)/(knots[next]-knots[next-1])) / float32(len(knots)-1)
}

// hasFatOrAir reports values as far below zero as every CT has. Other values have no absolute scale.
func hasFatOrAir(probes []probe) bool {
	count := 0
	for i := range probes {
		if probes[i].raw < -40 {
			count++
		}
	}
	return count > len(probes)/200
}

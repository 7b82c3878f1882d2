package strokes

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"voxroom/internal/analysis"
	"voxroom/internal/volume"
)

// A voxel is a sparse vector of terms: a 1 for its code, two weights that interpolate its value between
// knots, the monomials of its position up to degree 2, and a 1 for the bias. The SVM's features are
// the same, but for the code's 1, which becomes kernel components of the code's centroid. Sums are
// taken over terms, where a voxel touches few, and then projected onto features.
const (
	knotCount     = 12
	positionTerms = 9
	components    = 32

	firstKnot = analysis.MaxCodes
	lookTerms = firstKnot + knotCount
	biasTerm  = lookTerms + positionTerms
	termCount = biasTerm + 1

	featureCount = termCount - firstKnot + components

	// kernelNeighbour is the code whose distance sets the kernel's width around another.
	kernelNeighbour = 24
)

// look is a voxel's appearance.
type look struct {
	code, knot uint8
	next       float32 // the weight of knot+1
}

type term struct {
	index int
	value float64
}

func (l look) terms() [3]term {
	knot := firstKnot + int(l.knot)
	return [3]term{{int(l.code), 1}, {knot, 1 - float64(l.next)}, {knot + 1, float64(l.next)}}
}

func monomials(p volume.Vec) [positionTerms]float64 {
	x, y, z := p[0], p[1], p[2]
	return [...]float64{x, y, z, x * x, y * y, z * z, x * y, x * z, y * z}
}

// basis depends on the analysis alone, so that no stroke changes the features of another.
type basis struct {
	knots      []float64  // ascending; at least two
	projection *mat.Dense // terms × features
}

func newBasis(a *analysis.Analysis) (*basis, error) {
	// Codes cover rare tissue too, so the quantiles of their means give it knots that those of voxels would not.
	b, means := &basis{projection: mat.NewDense(termCount, featureCount, nil)}, slices.Sorted(slices.Values(a.Means))
	for i := range knotCount {
		b.knots = append(b.knots, means[i*(len(means)-1)/(knotCount-1)])
	}
	if b.knots = slices.Compact(b.knots); len(b.knots) == 1 {
		b.knots = append(b.knots, math.Nextafter(b.knots[0], math.Inf(1)))
	}

	var eigen mat.EigenSym
	if !eigen.Factorize(kernel(a.Codebook), true) {
		return nil, errors.New("strokes: the codebook's kernel has no eigenvectors")
	}
	values, vectors := eigen.RawValues(), eigen.RawQ()
	for f := range min(components, len(values)) {
		e := len(values) - 1 - f
		for code := range values {
			b.projection.Set(code, f, vectors.At(code, e)*math.Sqrt(max(values[e], 0)))
		}
	}
	for t := firstKnot; t < termCount; t++ {
		b.projection.Set(t, t-firstKnot+components, 1)
	}
	return b, nil
}

// kernel is exp(−d²/σᵢσⱼ) between centroids, with a width for each, as k-means packs codes unevenly.
func kernel(codebook [][]float32) *mat.SymDense {
	n := len(codebook)
	squares, widths, k := make([][]float64, n), make([]float64, n), mat.NewSymDense(n, nil)
	for i, a := range codebook {
		squares[i] = make([]float64, n)
		for j, b := range codebook {
			for d := range a {
				squares[i][j] += float64(a[d]-b[d]) * float64(a[d]-b[d])
			}
		}
		widths[i] = math.Sqrt(slices.Sorted(slices.Values(squares[i]))[min(kernelNeighbour, n-1)]) + 1e-30
		for j := range i + 1 {
			k.SetSym(j, i, math.Exp(-squares[i][j]/(widths[i]*widths[j])))
		}
	}
	return k
}

func (b *basis) lookOf(code uint8, value float64) look {
	knot := 0
	for knot < len(b.knots)-2 && value >= b.knots[knot+1] {
		knot++
	}
	return look{code, uint8(knot), float32(clamp((value-b.knots[knot])/(b.knots[knot+1]-b.knots[knot]), 0, 1))}
}

func clamp[T int | float32 | float64](x, low, high T) T {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

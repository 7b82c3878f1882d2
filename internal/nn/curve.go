package nn

import "math"

// A [Curve] has a piece for each unit interval from −CurveReach up.
const (
	CurveReach  = 16
	CurvePieces = 2 * CurveReach
	CurveTerms  = 8
)

// Curve is any activation but a rectifier: min(max(f(input), Low), High), times a gate, which is an
// optional second input. f is a polynomial on each unit interval, so one kernel serves them all.
type Curve struct {
	// f(x) = Σₖ Terms[k][p]·(x − Origins[p])ᵏ, in the piece p = ⌊x⌋ + CurveReach or the nearest there is.
	Terms     [CurveTerms][CurvePieces]float32
	Origins   [CurvePieces]float32
	Low, High float32
}

// NewCurve fits a function that is smooth between whole numbers, and straight beyond ±15.
// The usual activations are met to within 1e-5.
func NewCurve(f func(float64) float64) *Curve {
	c := &Curve{Low: float32(math.Inf(-1)), High: float32(math.Inf(1))}
	for p := range CurvePieces {
		// Each piece starts from its end nearer zero, which keeps small values precise.
		origin, direction := float64(p-CurveReach), 1.0
		if origin < 0 {
			origin, direction = origin+1, -1
		}
		nodes := make([]float64, CurveTerms)
		for i := range nodes {
			nodes[i] = direction * (1 - math.Cos(math.Pi*float64(i)/(CurveTerms-1))) / 2 // Chebyshev's
		}
		if p == 0 || p == CurvePieces-1 {
			origin, nodes = 0, []float64{direction * 4 * CurveReach, direction * 8 * CurveReach}
		}
		c.Origins[p] = float32(origin)
		for k, term := range interpolate(func(t float64) float64 { return f(origin + t) }, nodes) {
			c.Terms[k][p] = float32(term)
		}
	}
	return c
}

// interpolate returns the polynomial that meets f at the nodes, lowest power first, by Newton's
// divided differences.
func interpolate(f func(float64) float64, nodes []float64) []float64 {
	terms, last := make([]float64, len(nodes)), len(nodes)-1
	for i, t := range nodes {
		terms[i] = f(t)
	}
	for order := 1; order <= last; order++ {
		for i := last; i >= order; i-- {
			terms[i] = (terms[i] - terms[i-1]) / (nodes[i] - nodes[i-order])
		}
	}
	for i := last - 1; i >= 0; i-- {
		for k := i; k < last; k++ {
			terms[k] -= nodes[i] * terms[k+1]
		}
	}
	return terms
}

// At returns the curve's value.
func (c *Curve) At(x float32) float32 {
	p := 0
	if x > -CurveReach {
		p = int(math.Floor(float64(min(x, CurveReach-1)))) + CurveReach
	}
	var y float32
	for k := CurveTerms - 1; k >= 0; k-- {
		y = y*(x-c.Origins[p]) + c.Terms[k][p]
	}
	return min(max(y, c.Low), c.High)
}

package explore

import (
	"cmp"
	"math"
	"slices"
)

// pickedPoints is the most control points that a curve started from a voxel has.
const pickedPoints = 16

// Point is a control point. X runs from 0 to 1 over the features in spectral order, and the weight
// Y from −1 to 1.
type Point struct{ X, Y float64 }

// Curve gives each feature a weight u, and selects the voxels whose features v have u·v > t.
type Curve struct {
	Points []Point // ascending in X; at least one
	// Threshold places t between the lowest u·v of any code, at 0, and the highest, at 1.
	Threshold float64
	Look      Look
}

// Weight returns the curve's height at x. It is straight between points, and level beyond them.
func (c Curve) Weight(x float64) float64 {
	next, _ := slices.BinarySearchFunc(c.Points, x, func(p Point, x float64) int { return cmp.Compare(p.X, x) })
	a, b := c.Points[max(next-1, 0)], c.Points[min(next, len(c.Points)-1)]
	if a.X == b.X {
		return b.Y
	}
	return a.Y + (b.Y-a.Y)*(x-a.X)/(b.X-a.X)
}

// Select returns the codes that a curve selects. The outside is never among them.
func (a *Atlas) Select(c Curve) (selected []int) {
	for n, score := range a.scores(c) {
		if score > c.Threshold {
			selected = append(selected, a.Nodes[Root].Codes[n])
		}
	}
	return selected
}

// scores returns u·v for each of the root's codes, scaled to run from 0 to 1.
func (a *Atlas) scores(c Curve) []float64 {
	codes := a.Nodes[Root].Codes
	scores := make([]float64, len(codes))
	if len(codes) == 0 {
		return nil
	}
	for place, feature := range a.Order {
		weight := c.Weight(float64(place) / float64(max(len(a.Order)-1, 1)))
		for n, code := range codes {
			scores[n] += weight * float64(a.Codebook[code][feature])
		}
	}
	lowest, highest := slices.Min(scores), slices.Max(scores)
	for n := range scores {
		scores[n] = (scores[n] - lowest) / max(highest-lowest, math.SmallestNonzeroFloat64)
	}
	return scores
}

// curveFor follows how a code's features differ from the body's mean, with a threshold that the
// code passes.
func (a *Atlas) curveFor(code int) Curve {
	body := a.Nodes[Root]
	count := max(1, min(pickedPoints, len(a.Order)))
	c := Curve{Points: make([]Point, count)}
	for place, feature := range a.Order {
		mean := 0.0
		for _, other := range body.Codes {
			mean += float64(a.Codebook[other][feature]) * float64(a.Counts[other]) / float64(body.Voxels)
		}
		nearest := math.Round(float64(place*(count-1)) / float64(max(len(a.Order)-1, 1)))
		c.Points[int(nearest)].Y += float64(a.Codebook[code][feature]) - mean
	}
	tallest := math.SmallestNonzeroFloat64
	for _, p := range c.Points {
		tallest = max(tallest, math.Abs(p.Y))
	}
	for n := range c.Points {
		c.Points[n] = Point{X: float64(n) / float64(max(count-1, 1)), Y: c.Points[n].Y / tallest}
	}
	const margin = 0.1 // takes in the code's nearest neighbours
	c.Threshold = max(0, a.scores(c)[slices.Index(body.Codes, code)]-margin)
	return c
}

// UseCurves chooses whether the curves or the tree say what is shown. Each keeps its own state.
func (s *Selection) UseCurves(use bool) { s.edit(func() { s.useCurves = use }) }

// UsesCurves reports whether the curves say what is shown.
func (s *Selection) UsesCurves() bool { return s.useCurves }

// Curves returns the curves. Change them through [Selection.SetCurve] only.
func (s *Selection) Curves() []Curve { return s.curves }

// AddCurve adds a curve that selects the voxel last picked, or a rising one if there is none.
func (s *Selection) AddCurve() {
	c := Curve{Points: []Point{{0, -1}, {0.5, 0}, {1, 1}}, Threshold: 0.7}
	if s.picked != None {
		c = s.Atlas.curveFor(s.Atlas.Nodes[s.picked].Codes[0])
	}
	var taken []Look
	for _, other := range s.curves {
		taken = append(taken, other.Look)
	}
	c.Look = NewLook(taken)
	s.edit(func() { s.curves = append(s.curves, c) })
}

// SetCurve replaces a curve. It keeps c.Points, which the caller must not change afterwards.
func (s *Selection) SetCurve(n int, c Curve) { s.edit(func() { s.curves[n] = c }) }

// RemoveCurve removes a curve.
func (s *Selection) RemoveCurve(n int) {
	s.edit(func() { s.curves = slices.Delete(s.curves, n, n+1) })
}

func (s *Selection) curveStructures() (shown []codeSet) {
	for _, c := range s.curves {
		shown = append(shown, codeSet{codes: s.Atlas.Select(c), look: c.Look})
	}
	return shown
}

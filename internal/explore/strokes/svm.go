package strokes

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"voxroom/internal/volume"
)

// The machine of a class minimises, with y = 1 for its marks and −1 for all others,
//
//	Σ cᵢ max(0, 1 − yᵢ w·xᵢ)²  +  λ‖w‖²  +  η wᵀS_w w  +  η (w·δ − 1)².
//
// The weights cᵢ give each side half of the total. S_w is the within-class scatter of appearance, and δ
// half the difference of the sides' mean appearance, so that the last term holds the between-class
// scatter wᵀδδᵀw at the margin's. Position stays out of both: what surrounds a structure is scattered
// by nature. The objective is strictly convex, so every order of painting and erasing has one end.
const (
	ridge     = 3e-3 // λ
	biasRidge = 1e-6
	scatter   = 0.03 // η

	maxNewtonSteps = 100
)

// moments are running sums over the appearance terms of a class's marks.
type moments struct {
	first  [lookTerms]float64
	second [lookTerms][lookTerms]float64
}

func (m *moments) add(l look, sign float64) {
	terms := l.terms()
	for _, a := range terms {
		m.first[a.index] += sign * a.value
		for _, b := range terms {
			m.second[a.index][b.index] += sign * a.value * b.value
		}
	}
}

type machine struct {
	features [featureCount]float64 // w
	terms    [termCount]float64    // the same function, as a weight for each term
}

func (m *machine) project(b *basis) {
	mat.NewVecDense(termCount, m.terms[:]).MulVec(b.projection, mat.NewVecDense(featureCount, m.features[:]))
}

func (m *machine) appearance(l look) float64 {
	low, high := m.terms[firstKnot+int(l.knot)], m.terms[firstKnot+int(l.knot)+1]
	return m.terms[l.code] + low + float64(l.next)*(high-low)
}

func (m *machine) placement(monomials [positionTerms]float64) float64 {
	sum := m.terms[biasTerm]
	for i, x := range monomials {
		sum += m.terms[lookTerms+i] * x
	}
	return sum
}

// quadratic is wᵀAw − 2b·w over terms or features.
type quadratic struct {
	a *mat.Dense
	b *mat.VecDense
}

func newQuadratic(n int) quadratic {
	return quadratic{mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)}
}

func (q quadratic) onFeatures(b *basis) quadratic {
	var half mat.Dense
	half.Mul(q.a, b.projection)
	projected := newQuadratic(featureCount)
	projected.a.Mul(b.projection.T(), &half)
	projected.b.MulVec(b.projection.T(), q.b)
	return projected
}

// regulariser returns all of the objective but the hinge. It reads the moments, and no mark.
func (c *contest) regulariser(b *basis, eta float64) quadratic {
	q, delta := newQuadratic(termCount), make([]float64, lookTerms)
	for _, s := range c.sides {
		mean := s.meanLook()
		floats.AddScaled(delta, s.sign/2, mean)
		for i := range lookTerms {
			row := q.a.RawRowView(i)[:lookTerms]
			for _, class := range s.classes {
				floats.AddScaled(row, eta*s.weight(), class.moments.second[i][:])
			}
			floats.AddScaled(row, -eta/2*mean[i], mean)
		}
	}
	for i, d := range delta {
		floats.AddScaled(q.a.RawRowView(i)[:lookTerms], eta*d, delta)
		q.b.SetVec(i, eta*d)
	}
	q = q.onFeatures(b)
	for f := range featureCount - 1 {
		q.a.RawRowView(f)[f] += ridge
	}
	q.a.RawRowView(featureCount - 1)[featureCount-1] += biasRidge
	return q
}

// hinge returns the loss of a machine. If q is given, it becomes the loss of the marks within the margin.
func (c *contest) hinge(m *machine, q *quadratic) (loss float64) {
	for _, s := range c.sides {
		weight := s.weight()
		for mark := range s.marks {
			position := c.monomials(c.image.position(mark.voxel))
			slack := 1 - s.sign*(m.appearance(mark.look)+m.placement(position))
			if slack <= 0 {
				continue
			}
			if loss += weight * slack * slack; q == nil {
				continue
			}
			look, tail := mark.look.terms(), append(position[:], 1)
			terms := append(make([]term, 0, len(look)+positionTerms+1), look[:]...)
			for i, x := range tail {
				terms = append(terms, term{lookTerms + i, x})
			}
			for _, a := range terms {
				row := q.a.RawRowView(a.index)
				for _, b := range terms {
					row[b.index] += weight * a.value * b.value
				}
				q.b.RawVector().Data[a.index] += weight * s.sign * a.value
			}
		}
	}
	return loss
}

// train moves the class's machine from its last solution to the optimum by Newton's method. The
// objective is piecewise quadratic, so a step that keeps the same marks in the margin is exact.
func (c *contest) train(b *basis, options Options) error {
	eta := scatter
	if options.PlainSVM {
		eta = 0
	}
	fixed := c.regulariser(b, eta)
	objective := func(m *machine, q *quadratic) float64 {
		w := mat.NewVecDense(featureCount, m.features[:])
		return mat.Inner(w, fixed.a, w) - 2*mat.Dot(fixed.b, w) + c.hinge(m, q)
	}
	for range maxNewtonSteps {
		q := newQuadratic(termCount)
		before := objective(c.machine, &q)
		q = q.onFeatures(b)
		q.a.Add(q.a, fixed.a)
		q.b.AddVec(q.b, fixed.b)
		var next machine
		// Rival marks far from a tiny class can make this ill-conditioned. A rough step does no harm,
		// as it is halved until the objective falls.
		err := mat.NewVecDense(featureCount, next.features[:]).SolveVec(q.a, q.b)
		if condition := mat.Condition(0); errors.As(err, &condition) && math.IsInf(float64(condition), 0) || !volume.Finite(floats.Sum(next.features[:])) {
			return errors.New("strokes: the marks have no solution")
		}
		for {
			if floats.Distance(next.features[:], c.machine.features[:], 2) < 1e-7 {
				return nil
			}
			if next.project(b); objective(&next, nil) < before {
				break
			}
			floats.Add(next.features[:], c.machine.features[:])
			floats.Scale(0.5, next.features[:])
		}
		*c.machine = next
	}
	return nil
}

package strokes

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"voxroom/internal/analysis"
	"voxroom/internal/volume"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// phantom has three balls in noise, each of a class; the last looks just like the first.
type phantom struct {
	*Classifier
	grid  volume.Grid
	truth []uint8
}

const around = 4

var balls = []struct {
	centre volume.Vec
	value  float64
}{{volume.Vec{16, 16, 20}, 100}, {volume.Vec{34, 30, 20}, -80}, {volume.Vec{52, 16, 20}, 100}}

func newPhantom(t *testing.T, refinement int, options Options) phantom {
	f := float64(refinement)
	grid := volume.SpacedGrid([3]int{68 * refinement, 46 * refinement, 20 * refinement}, volume.Vec{1 / f, 1 / f, 2 / f})
	scan, p, random := volume.New(grid, volume.Float32), phantom{grid: grid}, rand.New(rand.NewPCG(1, 2))
	a, codes, values := &analysis.Analysis{Grid: grid}, make([]uint8, grid.Voxels()), volume.Samples[float32](scan.Data)
	for code := range 64 {
		a.Codebook, a.Means = append(a.Codebook, []float32{float32(code)}), append(a.Means, float64(5*code-160))
	}
	for n := range values {
		class, value := uint8(around), 12*random.NormFloat64()
		for i, ball := range balls {
			if p.position(n).Sub(ball.centre).Norm() < 10 {
				class, value = uint8(i+1), value+ball.value
			}
		}
		p.truth, values[n], codes[n] = append(p.truth, class), float32(value), uint8(clamp((value+160)/5, 0, 63))
	}
	values[0], values[1] = float32(math.NaN()), float32(math.Inf(1))
	var err error
	p.Classifier, err = New(scan, a, codes, options)
	must(t, err)
	return p
}

func (p phantom) position(n int) volume.Vec {
	d := p.grid.Dims
	return p.grid.ToPatient(volume.Vec{float64(n % d[0]), float64(n / d[0] % d[1]), float64(n / d[0] / d[1])})
}

// paintOneSlice draws a line in each ball, and lines across what is around them.
func (p phantom) paintOneSlice() {
	for n, class := range p.truth {
		at := p.position(n)
		if at[2] == 20 && (class == around && (at[1] == 2 || at[1] == 43 || at[0] == 2 || at[0] == 65) ||
			class != around && at[1] == balls[class-1].centre[1] && math.Abs(at[0]-balls[class-1].centre[0]) < 7) {
			p.Paint(class, []int{n})
		}
	}
}

func (p phantom) labels(t *testing.T) []uint8 {
	t.Helper()
	s, err := p.Segment()
	must(t, err)
	return s.Labels([3]int{}, p.grid.Dims)
}

func TestFindsEachOfSeveralClassesFromOneSlice(t *testing.T) {
	for _, refinement := range []int{1, 3} { // cells of one voxel, and of many
		p := newPhantom(t, refinement, Options{})
		p.paintOneSlice()
		var both, total [around + 1]float64
		for n, label := range p.labels(t) {
			total[label]++
			if total[p.truth[n]]++; label == p.truth[n] {
				both[label] += 2
			}
		}
		for class := 1; class <= around; class++ {
			if dice := both[class] / total[class]; dice < 0.9 {
				t.Errorf("refinement %d: class %d has Dice %.3f", refinement, class, dice)
			}
		}
	}
}

func TestClassNumbersMeanNothing(t *testing.T) {
	p, swapped := newPhantom(t, 1, Options{}), newPhantom(t, 1, Options{})
	p.paintOneSlice()
	for voxel, place := range p.places {
		swapped.Paint(255-place.class, []int{voxel})
	}
	got := swapped.labels(t)
	for n, label := range p.labels(t) {
		if got[n] != 255-label {
			t.Fatalf("voxel %d is %d, and %d with other numbers", n, label, got[n])
		}
	}
}

func TestSlicesAreThoseOfTheVolumeAndKeepEveryMark(t *testing.T) {
	p, random := newPhantom(t, 2, Options{}), rand.New(rand.NewPCG(3, 4))
	p.paintOneSlice()
	for range 20 { // marks that contradict the image
		p.Paint(uint8(1+random.IntN(around)), []int{random.IntN(len(p.truth))})
	}
	s, err := p.Segment()
	must(t, err)
	whole := s.Labels([3]int{}, p.grid.Dims)
	for voxel, place := range p.places {
		if whole[voxel] != place.class {
			t.Errorf("voxel %d is marked %d, and labelled %d", voxel, place.class, whole[voxel])
		}
	}
	p.Paint(1, []int{0, 1, 2}) // too late for s
	for axis, index := range [3]int{33, 32, 20} {
		low, high := [3]int{}, p.grid.Dims
		low[axis], high[axis] = index, index+1
		var want []uint8
		for n, label := range whole {
			if p.image.locate(n)[axis] == index {
				want = append(want, label)
			}
		}
		if !slices.Equal(s.Labels(low, high), want) {
			t.Errorf("the slice across axis %d differs from the volume", axis)
		}
	}
}

func TestErasingUnlearns(t *testing.T) {
	p := newPhantom(t, 1, Options{})
	p.paintOneSlice()
	before, stroke := p.labels(t), make([]int, 60)
	for i := range stroke {
		stroke[i] = p.image.number([3]int{i, 20, 7})
	}
	for _, class := range []uint8{1, 9} {
		p.Paint(class, stroke)
		if slices.Equal(p.labels(t), before) {
			t.Errorf("a stroke of class %d changed nothing", class)
		}
	}
	p.Paint(Unmarked, stroke)
	if !slices.Equal(p.labels(t), before) {
		t.Error("erasing the stroke did not bring the labels back")
	}
	for voxel, place := range p.places {
		if place.class != 2 {
			p.Paint(Unmarked, []int{voxel})
		}
	}
	if _, err := p.Segment(); !errors.Is(err, ErrOneClass) {
		t.Errorf("with one class left: %v", err)
	}
}

func TestPlainVolumeIsSplitByPosition(t *testing.T) {
	for _, dims := range [][3]int{{40, 1, 1}, {40, 9, 5}} {
		grid := volume.IndexGrid(dims)
		a := &analysis.Analysis{Grid: volume.IndexGrid([3]int{1, 1, 1}), Codebook: [][]float32{{0}}, Means: []float64{0}}
		c, err := New(volume.New(grid, volume.Uint8), a, []uint8{0}, Options{})
		must(t, err)
		c.Paint(1, []int{5})
		c.Paint(2, []int{34})
		s, err := c.Segment()
		must(t, err)
		if row := s.Labels([3]int{}, dims)[:40]; !slices.IsSorted(row) || row[8] != 1 || row[31] != 2 {
			t.Errorf("size %v: the first row is %v", dims, row)
		}
	}
}

// batchSolution writes the objective out over dense features, and gives it to a general optimiser.
func batchSolution(t *testing.T, c *contest, eta float64) []float64 {
	var samples, looks [2][][]float64
	var means [2][]float64
	for i := range c.sides {
		means[i] = make([]float64, featureCount)
		for m := range c.sides[i].marks {
			look := make([]float64, featureCount)
			for _, term := range m.look.terms() {
				floats.AddScaled(look, term.value, c.image.projection.RawRowView(term.index))
			}
			x, position := slices.Clone(look), c.monomials(c.image.position(m.voxel))
			copy(x[components+knotCount:], append(position[:], 1))
			samples[i], looks[i] = append(samples[i], x), append(looks[i], look)
			floats.AddScaled(means[i], 1/float64(c.sides[i].count), look)
		}
	}
	evaluate := func(gradient, w []float64) (sum float64) {
		clear(gradient)
		square := func(weight, residual float64, direction []float64) {
			sum += weight * residual * residual
			floats.AddScaled(gradient, 2*weight*residual, direction)
		}
		for i, y := range []float64{1, -1} {
			for n, x := range samples[i] {
				share := 0.5 / float64(len(samples[i]))
				if score := floats.Dot(w, x); y*score < 1 {
					square(share, score-y, x)
				}
				deviation := floats.SubTo(make([]float64, featureCount), looks[i][n], means[i])
				square(eta*share, floats.Dot(w, deviation), deviation)
			}
		}
		delta := floats.SubTo(make([]float64, featureCount), means[0], means[1])
		floats.Scale(0.5, delta)
		square(eta, floats.Dot(w, delta)-1, delta)
		for f, weight := range append(slices.Repeat([]float64{ridge}, featureCount-1), biasRidge) {
			sum, gradient[f] = sum+weight*w[f]*w[f], gradient[f]+2*weight*w[f]
		}
		return sum
	}
	result, err := optimize.Minimize(optimize.Problem{
		Func: func(w []float64) float64 { return evaluate(make([]float64, featureCount), w) },
		Grad: func(gradient, w []float64) { evaluate(gradient, w) },
	}, make([]float64, featureCount), &optimize.Settings{GradientThreshold: 1e-7}, &optimize.BFGS{})
	must(t, err)
	return result.X
}

func TestIncrementalLearningEndsWhereABatchSolverDoes(t *testing.T) {
	for eta, options := range map[float64]Options{scatter: {}, 0: {PlainSVM: true}} {
		p, random := newPhantom(t, 1, options), rand.New(rand.NewPCG(5, 6))
		p.paintOneSlice()
		for range 12 {
			first, stroke := p.image.number([3]int{random.IntN(40), 2 + 14*random.IntN(3), 10}), make([]int, 25)
			for i := range stroke {
				stroke[i] = first + i
			}
			p.Paint(uint8(random.IntN(around+1)), stroke)
			_, err := p.Segment()
			must(t, err)
		}
		s, err := p.Segment()
		must(t, err)
		for _, r := range s.regions {
			got, want := r.machine.features[:], batchSolution(t, p.contest(r.class), eta)
			if !mat.EqualApprox(mat.NewVecDense(featureCount, got), mat.NewVecDense(featureCount, want), 1e-3) {
				t.Errorf("η = %g, class %d: weights are %g from the batch solver's", eta, r.class, floats.Distance(got, want, 2))
			}
		}
	}
}

func TestOneVoxelAgainstRivalsNearAndVeryFar(t *testing.T) {
	grid := volume.IndexGrid([3]int{30_000, 2, 1})
	a := &analysis.Analysis{Grid: volume.IndexGrid([3]int{1, 1, 1}), Codebook: [][]float32{{0}}, Means: []float64{0}}
	c, err := New(volume.New(grid, volume.Uint8), a, []uint8{0}, Options{})
	must(t, err)
	c.Paint(1, []int{5})
	c.Paint(2, []int{3, 7, 29_999})
	s, err := c.Segment()
	must(t, err)
	if labels := s.Labels([3]int{}, grid.Dims); labels[5] != 1 || slices.Contains(labels[7:30_000], 1) {
		t.Errorf("the row starts %v", labels[:20])
	}
}

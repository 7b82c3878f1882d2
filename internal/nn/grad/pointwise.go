package grad

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
)

const epsilon = 1e-5 // added to a variance

// normState is a batch norm as the present batch met it.
type normState struct {
	mean, variance []float32
	op             *nn.Pointwise
}

func inverseDeviation(variance float32) float32 {
	return float32(1 / math.Sqrt(float64(variance)+epsilon))
}

// at returns the layer for inputs of a known mean and variance.
func (n *Norm) at(mean, variance []float32) *nn.Pointwise {
	op := &nn.Pointwise{Slopes: n.Slopes}
	for c, scale := range n.Scale {
		scale *= inverseDeviation(variance[c])
		op.Scale, op.Shift = append(op.Scale, scale), append(op.Shift, n.Shift[c]-scale*mean[c])
	}
	return op
}

func (w *worker) apply(op *nn.Pointwise, dst, src, residual nn.Plane) error {
	kernel, err := w.backend.Pointwise(op)
	if err != nil {
		return err
	}
	return kernel.Run(dst, []nn.Plane{src}, residual)
}

// residuals returns the planes of a layer's second input, which are absent if it has none.
func (t *Tape) residuals(s *Sample, layer int) []nn.Plane {
	if inputs := t.net.Layers[layer].Inputs; len(inputs) > 1 {
		return t.planes(s.Values, inputs[1])
	}
	return make([]nn.Plane, t.dims[layer+1][nn.Z])
}

func (t *Tape) pointwise(layer int, op *nn.Pointwise) {
	t.compute(layer, func(w *worker, s *Sample) filler {
		src, residuals := t.planes(s.Values, t.net.Layers[layer].Inputs[0]), t.residuals(s, layer)
		return func(dst nn.Plane, z int) error { return w.apply(op, dst, src[z], residuals[z]) }
	})
}

// unrectify runs [cpu.Backend.Unrectify] over the batch, and returns its three rows of sums.
func (t *Tape) unrectify(layer int, op nn.Pointwise, deltas func(*Sample) []nn.Plane) (products, sums, bySlopes []float64) {
	n := len(op.Scale)
	if op.Slopes == nil {
		op.Slopes = filled(n, 1)
	}
	t.each(func(w *worker, _ int, s *Sample) error {
		s.sums = make([]float64, 3*n)
		src, residuals, part := t.planes(s.Values, t.net.Layers[layer].Inputs[0]), t.residuals(s, layer), cpu.NewBuffer(3*n)
		for z, delta := range deltas(s) {
			clear(part)
			w.backend.Unrectify(part, cpu.Values(delta), cpu.Values(src[z]), cpu.Values(residuals[z]), &op)
			for c, v := range part {
				s.sums[c] += float64(v)
			}
		}
		return nil
	})
	total := make([]float64, 3*n)
	for _, s := range t.samples {
		for c, v := range s.sums {
			total[c] += v
		}
	}
	return total[:n], total[n : 2*n], total[2*n:]
}

// voxels returns how many values of each channel a layer gives in a batch.
func (t *Tape) voxels(layer int) float64 {
	d := t.dims[layer+1]
	return float64(len(t.samples) * d[0] * d[1] * d[2])
}

// normalised returns a batch norm as it acts on this batch.
func (t *Tape) normalised(layer int, op *Norm, share float32) *nn.Pointwise {
	state := normState{mean: slices.Clone(op.Mean), variance: slices.Clone(op.Variance)}
	if share > 0 {
		// With the input as its own delta, and no rectifier, the sums are Σx² and Σx.
		input := t.net.Layers[layer].Inputs[0]
		squares, sums, _ := t.unrectify(layer, *NewPointwise(len(op.Scale), 1), func(s *Sample) []nn.Plane { return t.planes(s.Values, input) })
		for c := range sums {
			mean := sums[c] / t.voxels(layer)
			state.mean[c], state.variance[c] = float32(mean), float32(max(squares[c]/t.voxels(layer)-mean*mean, 0))
			op.Mean[c] += share * (state.mean[c] - op.Mean[c])
			op.Variance[c] += share * (state.variance[c] - op.Variance[c])
		}
	}
	state.op = op.at(state.mean, state.variance)
	t.norms[layer] = state
	return state.op
}

// throughRectifier leaves the derivative by the rectifier's input in the layer's delta, and passes
// it to the residual. It returns the parts of the gradient that belong to op's scale and shift.
func (t *Tape) throughRectifier(layer int, op *nn.Pointwise) (byScale, byShift []float32) {
	deltas := func(s *Sample) []nn.Plane { return t.planes(s.Deltas, nn.Tensor(layer+1)) }
	products, sums, bySlopes := t.unrectify(layer, *op, deltas)
	all, gradient := slices.Concat(products, sums, bySlopes), t.gradient[t.starts[layer]:t.starts[layer+1]]
	for i := range gradient {
		gradient[i] = float32(all[i])
	}
	for _, residual := range t.net.Layers[layer].Inputs[1:] {
		t.contribute(residual, func(_ *worker, s *Sample) filler {
			src := deltas(s)
			return func(dst nn.Plane, z int) error { copy(cpu.Values(dst), cpu.Values(src[z])); return nil }
		})
	}
	return gradient[:len(sums)], gradient[len(sums):][:len(sums)]
}

// toInput contributes scale·delta, plus correction(input) if there is one.
func (t *Tape) toInput(layer int, scale []float32, correction *nn.Pointwise) {
	input, scaling := t.net.Layers[layer].Inputs[0], &nn.Pointwise{Scale: scale, Shift: filled(len(scale), 0)}
	t.contribute(input, func(w *worker, s *Sample) filler {
		src, deltas := t.planes(s.Values, input), t.planes(s.Deltas, nn.Tensor(layer+1))
		// The layer's output has served its readers. A band of it, which stays in cache, holds the correction.
		spare := t.planes(s.Values, nn.Tensor(layer+1))[0]
		return func(dst nn.Plane, z int) (err error) {
			if correction == nil {
				return w.apply(scaling, dst, deltas[z], nn.Plane{})
			}
			for y := 0; y < dst.Rect.Dy(); y += bandRows {
				end := min(y+bandRows, dst.Rect.Dy())
				band := rowsOf(spare, 0, end-y)
				err = errors.Join(err, w.apply(correction, band, rowsOf(src[z], y, end), nn.Plane{}), w.apply(scaling, rowsOf(dst, y, end), rowsOf(deltas[z], y, end), band))
			}
			return err
		}
	})
}

const bandRows = 4

// rowsOf returns some rows of a plane as a plane of their own.
func rowsOf(p nn.Plane, first, end int) nn.Plane {
	row := p.Rect.Dx() * p.Channels
	p.Buffer, p.Rect.Max.Y = cpu.Buffer(cpu.Values(p)[first*row:end*row]), end-first
	return p
}

func (t *Tape) pointwiseBack(layer int, op *nn.Pointwise) {
	t.throughRectifier(layer, op)
	t.toInput(layer, op.Scale, nil)
}

// normBack follows x̂ = (x − μ)/σ, u = γx̂ + β. Where μ and σ are the batch's own,
// δx = γ/σ · (δu − mean(δu) − x̂·mean(δu·x̂)).
func (t *Tape) normBack(layer int, op *Norm, frozen bool) {
	state, voxels := t.norms[layer], float32(t.voxels(layer))
	byScale, byShift := t.throughRectifier(layer, state.op)
	correction := NewPointwise(len(op.Scale), 1)
	for c, gain := range state.op.Scale {
		inverse := inverseDeviation(state.variance[c])
		byScale[c] = (byScale[c] - state.mean[c]*byShift[c]) * inverse
		correction.Scale[c] = -gain * inverse * byScale[c] / voxels
		correction.Shift[c] = -gain*byShift[c]/voxels - correction.Scale[c]*state.mean[c]
	}
	if frozen {
		correction = nil
	}
	t.toInput(layer, state.op.Scale, correction)
}

func (t *Tape) dropout(layer int, op *Dropout, seed uint64) {
	t.each(func(_ *worker, i int, s *Sample) error {
		src, random := s.Values[t.net.Layers[layer].Inputs[0]], rand.NewPCG(seed, uint64(layer)<<32|uint64(i))
		if s.kept[layer] == nil {
			s.kept[layer] = make([]float32, len(src))
		}
		kept, dst, dropped := s.kept[layer], s.Values[layer+1], uint64(op.Rate*(1<<32))
		factors := [2]float32{1 / (1 - op.Rate), 0}
		for n, v := range src {
			kept[n] = factors[(random.Uint64()>>32-dropped)>>63]
			dst[n] = v * kept[n]
		}
		return nil
	})
}

func (t *Tape) dropoutBack(layer int) {
	t.contribute(t.net.Layers[layer].Inputs[0], func(_ *worker, s *Sample) filler {
		return func(dst nn.Plane, z int) error {
			values := cpu.Values(dst)
			deltas, kept := s.Deltas[layer+1][z*len(values):], s.kept[layer][z*len(values):]
			for n := range values {
				values[n] = deltas[n] * kept[n]
			}
			return nil
		}
	})
}

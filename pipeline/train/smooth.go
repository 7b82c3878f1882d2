package train

import "math"

// adopt takes every step-th value as a scene. A real scan does not say where its bodies end, so
// their tone and contrast are averages that stop at its edges.
func (s *scene) adopt(d dice, values []float32, step int) {
	s.dice = d
	guide, tone, squares := &s.bend[0], &s.bend[1], &s.bend[2]
	for i := range s.seen {
		s.seen[i] = values[i*step]
	}
	*guide = s.seen
	s.grain = field{}
	smooth(guide, &s.grain, 0.3)
	*tone = s.seen
	smooth(tone, guide, 0.85)
	for i, v := range &s.seen {
		squares[i] = (v - tone[i]) * (v - tone[i])
	}
	smooth(squares, guide, 0.85)
	for i := range s.clean {
		s.clean[i] = material{tone: tone[i], value: guide[i], contrast: root(squares[i])}
	}
	s.drawNoise(&s.grain, float32(s.between(0, 0.45)))
	noise := float32(s.magnitude(0.004, 0.06))
	for i, n := range &s.grain {
		s.seen[i] += noise * n
	}
}

// edgeHeight is the step between neighbours across which averaging falls to a half.
const edgeHeight = 0.03

// smooth is the recursive filter of Gastal and Oliveira (2011): each voxel takes a share of the one
// before it, along each axis and back. The share fades where the guide changes.
func smooth(f, guide *field, share float32) {
	for axis, step := range [3]int{1, sceneSide, sceneArea} {
		sweep(len(f), step, step*sceneDims[2-axis], func(i, from int) {
			edge := (guide[i] - guide[from]) * (1 / edgeHeight)
			f[i] += share / (1 + edge*edge) * (f[from] - f[i])
		})
	}
}

// sweep goes along one axis of n voxels and back, and shows pull each voxel with the one before it.
// The axis has the given step, and starts anew after each block.
func sweep(n, step, block int, pull func(i, from int)) {
	for first := 0; first < n; first += block {
		for i := first + step; i < first+block; i++ {
			pull(i, i-step)
		}
		for i := first + block - step - 1; i >= first; i-- {
			pull(i, i+step)
		}
	}
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }

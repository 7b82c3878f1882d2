package main

import (
	"math"
	"math/rand/v2"

	"voxroom/pipeline"
)

const (
	sceneSide   = 48
	sceneDepth  = 10
	sceneArea   = sceneSide * sceneSide
	sceneVoxels = sceneArea * sceneDepth
)

type field [sceneVoxels]float32

// scene is a pile of random bodies, both as it is and as a scanner would see it. Lengths are in
// pixels, and values on the scale of a normalised volume.
type scene struct {
	clean [sceneVoxels]material
	seen  field

	random    *rand.Rand
	thickness float64 // of a slice
	blur      float32 // the width of an edge
	bend      [3]field
	grain     field
}

func (s *scene) between(low, high float64) float64 { return low + (high-low)*s.random.Float64() }

// magnitude draws evenly on a logarithmic scale.
func (s *scene) magnitude(low, high float64) float64 {
	return math.Exp(s.between(math.Log(low), math.Log(high)))
}

func (s *scene) chance(p float64) bool { return s.random.Float64() < p }

func (s *scene) draw(random *rand.Rand) {
	s.random, s.thickness = random, 1
	if s.chance(0.4) {
		s.thickness = s.between(1, 4)
	}
	s.blur = float32(s.between(0.9, 2.2))
	s.drawBend()
	s.drawNoise(&s.grain, float32(s.between(0.3, 0.8)))

	ground := s.anyTone()
	if s.chance(0.2) {
		ground = float32(s.between(-pipeline.Overshoot, 0))
	}
	for i := range s.clean {
		s.clean[i], s.seen[i] = material{tone: ground, value: ground}, ground
	}
	// Later bodies cover earlier ones, so the large come first.
	bodies := 4 + s.random.IntN(20)
	for i := range bodies {
		s.paint(s.newBody(30 * math.Pow(0.1, float64(i)/float64(bodies))))
	}

	s.drawNoise(&s.grain, float32(s.between(0, 0.45)))
	noise := float32(s.magnitude(0.004, 0.1))
	for i, n := range &s.grain {
		s.seen[i] = clamp(s.seen[i]+noise*n, -pipeline.Overshoot, 1+pipeline.Overshoot)
	}
}

func (s *scene) anyTone() float32 {
	if s.chance(0.3) {
		return float32(s.between(-pipeline.Overshoot, 1+pipeline.Overshoot))
	}
	return s.random.Float32()
}

// drawBend gives each voxel a position moved by a few waves, so that no body is a plain ellipsoid.
func (s *scene) drawBend() {
	for axis := range s.bend {
		var waves [3][sceneSide]float32
		for along := range waves {
			length, phase, step := s.between(14, 50), s.between(0, 2*math.Pi), 1.0
			if along == 2 {
				step = s.thickness
			}
			height := s.between(0, 0.07) * length
			for i := range sceneSide {
				at := float64(i) * step
				waves[along][i] = float32(height * math.Sin(2*math.Pi*at/length+phase))
				if along == axis {
					waves[along][i] = float32(at)
				}
			}
		}
		for i := range sceneVoxels {
			s.bend[axis][i] = waves[0][i%sceneSide] + waves[1][i/sceneSide%sceneSide] + waves[2][i/sceneArea]
		}
	}
}

// drawNoise fills f with noise of unit variance in which neighbours have the given correlation.
func (s *scene) drawNoise(f *field, correlation float32) {
	for i := range f {
		f[i] = float32(s.random.NormFloat64())
	}
	for _, step := range []int{1, sceneSide, sceneArea} {
		if step == sceneArea {
			correlation = float32(math.Pow(float64(correlation), s.thickness))
		}
		fresh := float32(math.Sqrt(float64(1 - correlation*correlation)))
		for i := step; i < len(f); i++ {
			f[i] = correlation*f[i-step] + fresh*f[i]
		}
	}
}

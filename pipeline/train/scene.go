package train

import (
	"math"

	"voxroom/pipeline"
)

const (
	sceneSide   = 48
	sceneDepth  = 10
	sceneArea   = sceneSide * sceneSide
	sceneVoxels = sceneArea * sceneDepth
)

var sceneDims = [3]int{sceneDepth, sceneSide, sceneSide}

type field [sceneVoxels]float32

// scene is a pile of random bodies, both as it is and as a scanner would see it. Lengths are in
// pixels, and values on the scale of a normalised volume.
type scene struct {
	clean [sceneVoxels]material
	seen  field

	dice
	palette   palette
	thickness float64 // of a slice
	blur      float32 // the width of an edge
	bend      [3]field
	grain     field
}

// invent draws a random scene. Bodies are blurred into each other as they are, and softened after, as in a scan.
func (s *scene) invent(d dice) {
	s.dice, s.thickness = d, 1
	if s.chance(0.4) {
		s.thickness = s.between(1, 4)
	}
	s.blur = float32(s.between(0.9, 2.2))
	s.drawBend()
	s.drawNoise(&s.grain, float32(s.between(0.3, 0.8)))

	ground := s.palette.draw(d, 0).core
	for i := range s.clean {
		s.clean[i], s.seen[i] = material{tone: ground, value: ground}, ground
	}
	// Later bodies cover earlier ones, so the large come first.
	bodies := 4 + s.IntN(20)
	for i := range bodies {
		s.paint(s.newBody(30 * math.Pow(0.1, float64(i)/float64(bodies))))
	}

	s.drawNoise(&s.grain, float32(s.between(0, 0.45)))
	noise := float32(s.magnitude(0.004, 0.1))
	for i, n := range &s.grain {
		m := &s.clean[i]
		s.seen[i], m.tone, m.value = pipeline.Soften(s.seen[i]+noise*n), pipeline.Soften(m.tone), pipeline.Soften(m.value)
	}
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
		f[i] = float32(s.NormFloat64())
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

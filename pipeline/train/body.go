package train

import "voxroom/internal/volume"

// body is a bent ellipsoid: a lump, a tube or a sheet. It may have a grain, and a rind of another value.
type body struct {
	centre [3]float32
	axes   [3][3]float32 // unit vectors
	radii  [3]float32

	stuff
	slope float32 // of its values along its first axis
	whole material
}

func (s *scene) newBody(size float64) (b body) {
	at := s.IntN(sceneVoxels)
	first := volume.Vec{s.NormFloat64(), s.NormFloat64(), s.NormFloat64()}.Unit()
	second := first.Cross(volume.Vec{s.NormFloat64(), s.NormFloat64(), s.NormFloat64()}).Unit()
	for i, axis := range []volume.Vec{first, second, first.Cross(second)} {
		b.axes[i] = [3]float32{float32(axis[0]), float32(axis[1]), float32(axis[2])}
		b.centre[i], b.radii[i] = s.bend[i][at], float32(size*s.magnitude(0.5, 1.5))
	}
	switch kind := s.Float64(); {
	case kind < 0.3:
		b.radii = [3]float32{40, b.radii[1]/3 + 0.5, b.radii[2]/3 + 0.5}
	case kind < 0.45:
		b.radii = [3]float32{30, b.radii[1] * 2, b.radii[2]/8 + 0.6}
	}

	b.stuff, b.slope = s.palette.draw(s.dice, s.clean[at].tone), float32(s.NormFloat64()*0.001)
	coreShare := float32(1)
	for _, radius := range b.radii {
		coreShare *= max(1-b.rindWidth/radius, 0)
	}
	step := b.rind - b.core
	b.whole.tone = b.rind - coreShare*step
	b.whole.contrast = root(coreShare * (b.grain*b.grain + (1-coreShare)*step*step))
	return b
}

// paint lays a body over the scene. The clean scene gives each voxel to one body; the seen one mixes
// them at the edges.
func (s *scene) paint(b body) {
	inverse := [3]float32{1 / b.radii[0], 1 / b.radii[1], 1 / b.radii[2]}
	// Edges are wider across thick slices.
	stretch := float32(s.thickness*s.thickness - 1)
	reach := 1 + s.blur*float32(s.thickness)*max(inverse[0], inverse[1], inverse[2])
	for i := range sceneVoxels {
		x, y, z := s.bend[0][i]-b.centre[0], s.bend[1][i]-b.centre[1], s.bend[2][i]-b.centre[2]
		u := (x*b.axes[0][0] + y*b.axes[0][1] + z*b.axes[0][2]) * inverse[0]
		v := (x*b.axes[1][0] + y*b.axes[1][1] + z*b.axes[1][2]) * inverse[1]
		w := (x*b.axes[2][0] + y*b.axes[2][1] + z*b.axes[2][2]) * inverse[2]
		squared := u*u + v*v + w*w + 1e-9
		if squared > reach*reach {
			continue
		}
		// The depth below the surface, to first order, is (1 − r) / ‖∇r‖.
		along := u * b.radii[0]
		u, v, w = u*inverse[0], v*inverse[1], w*inverse[2]
		r, steepness := root(squared), root(u*u+v*v+w*w)+1e-9
		depth := (1 - r) * r / steepness
		upright := (u*b.axes[0][2] + v*b.axes[1][2] + w*b.axes[2][2]) / steepness
		sharpness := 1 / (s.blur * root(1+stretch*upright*upright))

		shade := b.slope * along
		core, rind := b.core+shade+b.grain*s.grain[i], b.rind+shade
		inBody, inCore := unit(0.5+depth*sharpness), unit(0.5+(depth-b.rindWidth)*sharpness)
		s.seen[i] += inBody*(rind-s.seen[i]) + inCore*(core-rind)
		if depth > 0 {
			s.clean[i] = material{tone: b.whole.tone + shade, value: rind, contrast: b.whole.contrast}
			if depth > b.rindWidth {
				s.clean[i].value = core
			}
		}
	}
}

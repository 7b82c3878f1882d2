package solid

import (
	"iter"
	"math"

	"voxroom/internal/volume"
)

// Pick returns the point that shows at a pixel: on the cut, else on the first solid structure, else
// on the first see-through one. Of the image it is the highest value in a MIP, and else the first bright one.
func (s Scene) Pick(x, y float64) (patient volume.Vec, ok bool) {
	if s.Grey == nil {
		return patient, false
	}
	nearest := math.Inf(-1)
	if cut, isCut := s.CutDepth(); isCut {
		nearest = cut.Dot(volume.Vec{x, y, 1}) * s.Plane.Pixel
		if onCut := s.Plane.At(x, y).Add(s.Plane.Normal().Scale(nearest)); !s.MIP && s.inBody(onCut) {
			return onCut, true
		}
	}
	g, hasSurfaces := s.Surfaces()
	if !hasSurfaces || s.MIP {
		return s.pickValue(s.ray(s.Grey.Grid, x, y, nearest))
	}
	for at := range s.ray(g, x, y, nearest) {
		if opacity := s.opacityAt(at); opacity >= 1 {
			return at, true
		} else if opacity > 0 && !ok {
			patient, ok = at, true
		}
	}
	return patient, ok
}

// ray yields the points behind a pixel that may lie in a grid, half a voxel apart, from a depth on.
func (s Scene) ray(g volume.Grid, x, y, nearest float64) iter.Seq[volume.Vec] {
	return func(yield func(volume.Vec) bool) {
		start, direction, spacing, radius := s.Plane.At(x, y), s.Plane.Normal(), g.Spacing(), Radius(g)
		middle := g.ToPatient(volume.Vec{float64(g.Dims[0] - 1), float64(g.Dims[1] - 1), float64(g.Dims[2] - 1)}.Scale(0.5)).Sub(start).Dot(direction)
		for depth := max(nearest, middle-radius); depth < middle+radius && yield(start.Add(direction.Scale(depth))); {
			depth += min(spacing[0], spacing[1], spacing[2]) / 2
		}
	}
}

func (s Scene) pickValue(ray iter.Seq[volume.Vec]) (patient volume.Vec, ok bool) {
	const bright = 0.3 // of the window: a little over where the shader begins to draw
	highest := math.Inf(-1)
	for at := range ray {
		switch value, inside := s.Grey.at(at); {
		case inside && s.MIP && value > highest:
			patient, ok, highest = at, true, value
		case inside && !s.MIP && (value-s.Ramp.Black)/(s.Ramp.White-s.Ramp.Black) > bright:
			return at, true
		}
	}
	return patient, ok
}

// at returns the value nearest to a patient position, if the grid reaches there.
func (g *Grey) at(patient volume.Vec) (value float64, inside bool) {
	voxel, index := g.Grid.ToVoxel(patient), 0
	for axis := 2; axis >= 0; axis-- {
		n := math.Round(voxel[axis])
		if !(n >= 0 && n < float64(g.Grid.Dims[axis])) {
			return 0, false
		}
		index = index*g.Grid.Dims[axis] + int(n)
	}
	return g.Low + float64(g.Values[index])/math.MaxUint16*(g.High-g.Low), true
}

func (s Scene) inBody(patient volume.Vec) bool {
	if s.Labels == nil {
		_, scanned := s.Grey.at(patient)
		return scanned
	}
	code, inside := s.Labels.Atlas.CodeAt(patient)
	return inside && int(code) != s.Labels.Atlas.Outside
}

// opacityAt returns the greatest opacity of the structures at a patient position.
func (s Scene) opacityAt(patient volume.Vec) (opacity float32) {
	if s.Table != nil {
		if code, inside := s.Labels.Atlas.CodeAt(patient); inside && s.Table.LayerOf[code] > 0 {
			opacity = s.Table.Layers[s.Table.LayerOf[code]-1].Opacity
		}
	}
	if s.Masks != nil {
		for _, layer := range s.Masks.Layers {
			if layer.Opacity > opacity && s.Masks.Scan.InMask(layer.Mask, patient) {
				opacity = layer.Opacity
			}
		}
	}
	return opacity
}

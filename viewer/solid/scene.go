package solid

import (
	"math"

	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// Scene describes a 3D picture. Equal scenes give equal pictures.
type Scene struct {
	// Plane is the camera: one parallel ray passes through each of its pixels.
	Plane slice.Plane
	Grey  *Grey
	Ramp  slice.Ramp
	// With Labels, the structures of Table are drawn instead of the grey values.
	Labels *Labels
	Table  *explore.Table
	// A CutNormal other than zero takes away all on the camera's side of the plane through
	// CutPoint, and shows the image on that plane.
	CutPoint, CutNormal volume.Vec
}

// ToTexture returns the matrix, by columns, that maps a pixel's x, y and depth behind the camera's
// plane (also in pixels) to texture coordinates on a grid.
func (s Scene) ToTexture(g volume.Grid) (m [16]float32) {
	inverse, corner := g.Inverse(), g.ToVoxel(s.Plane.At(0, 0))
	for axis, size := range g.Dims {
		for column, direction := range [3]volume.Vec{s.Plane.Right, s.Plane.Down, s.Plane.Normal()} {
			m[4*column+axis] = float32(inverse[axis].Dot(direction) * s.Plane.Pixel / float64(size))
		}
		m[12+axis] = float32((corner[axis] + 0.5) / float64(size))
	}
	m[15] = 1
	return m
}

// CutDepth returns a, b and c such that the ray of pixel (x, y) meets the cut at depth ax + by + c,
// in pixels. With no cut, or one seen edge on, ok is false.
func (s Scene) CutDepth() (coefficients volume.Vec, ok bool) {
	facing := s.CutNormal.Dot(s.Plane.Normal())
	if math.Abs(facing) < 1e-3 {
		return volume.Vec{}, false
	}
	offset := s.CutPoint.Sub(s.Plane.At(0, 0)).Dot(s.CutNormal) / s.Plane.Pixel
	return volume.Vec{-s.CutNormal.Dot(s.Plane.Right), -s.CutNormal.Dot(s.Plane.Down), offset}.Scale(1 / facing), true
}

// Radius returns half the longest diagonal of a grid.
func Radius(g volume.Grid) (radius float64) {
	for _, signs := range [4][2]float64{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}} {
		diagonal := g.ToPatient(volume.Vec{float64(g.Dims[0]), signs[0] * float64(g.Dims[1]), signs[1] * float64(g.Dims[2])}).Sub(g.Origin)
		radius = max(radius, diagonal.Norm()/2)
	}
	return radius
}

// Pick returns the point that shows at a pixel: on the cut, else on the first solid structure, else
// on the first see-through one.
func (s Scene) Pick(x, y float64) (patient volume.Vec, ok bool) {
	if s.Labels == nil {
		return patient, false
	}
	atlas, start, direction := s.Labels.Atlas, s.Plane.At(x, y), s.Plane.Normal()
	middle, radius := atlas.Centre().Sub(start).Dot(direction), Radius(atlas.Grid)
	depth := middle - radius
	if cut, isCut := s.CutDepth(); isCut {
		cutDepth := cut.Dot(volume.Vec{x, y, 1}) * s.Plane.Pixel
		onCut := start.Add(direction.Scale(cutDepth))
		if code, inside := atlas.CodeAt(onCut); inside && int(code) != atlas.Outside {
			return onCut, true
		}
		depth = max(depth, cutDepth)
	}
	spacing := atlas.Grid.Spacing()
	for ; depth < middle+radius; depth += min(spacing[0], spacing[1], spacing[2]) / 2 {
		at := start.Add(direction.Scale(depth))
		code, inside := atlas.CodeAt(at)
		if layer := s.Table.LayerOf[code]; inside && layer > 0 {
			if s.Table.Layers[layer-1].Opacity >= 1 {
				return at, true
			}
			if !ok {
				patient, ok = at, true
			}
		}
	}
	return patient, ok
}

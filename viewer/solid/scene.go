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
	MIP   bool // the grey values are projected, not shaded, and structures only tint them
	// With a Table or Masks, their structures are drawn instead of the grey values. The table's are
	// made of Labels, which also tell the air around the body; the masks must then be on their grid.
	Labels *Labels
	Table  *explore.Table
	Masks  *Masks
	// A CutNormal other than zero takes away all on the camera's side of the plane through
	// CutPoint, and shows the image on that plane.
	CutPoint, CutNormal volume.Vec
}

// Surfaces returns the grid in which the structures' surfaces are found, if there are any.
func (s Scene) Surfaces() (g volume.Grid, ok bool) {
	switch {
	case s.Masks != nil:
		return s.Masks.Grid, true
	case s.Table != nil:
		return s.Labels.Grid, true
	}
	return g, false
}

// Reduced reports whether what is drawn is coarser than it would be with more room.
func (s Scene) Reduced() bool {
	switch {
	case s.MIP: // a tint has no detail to lose
	case s.Masks != nil:
		return s.Masks.Reduced
	case s.Table != nil:
		return s.Labels.Reduced
	}
	return s.Grey != nil && s.Grey.Reduced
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

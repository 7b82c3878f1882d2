package explore

import (
	"math"
	"slices"

	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// Shape is what the harmonic rules take of a structure: the spatial variance σ² of its voxels and
// their centroid's distance D from the middle of the scan, as in [census.shape], and their mean gradient.
type Shape struct{ variance, distance, gradient float64 }

// ShapeOf measures a sample of a mask's voxels.
func ShapeOf(scan *volume.Volume, mask *structure.Mask) Shape {
	const samples = 4000
	g, dims := &scan.Geometry, scan.Dims
	half := g.Position(float64(dims[0]-1), float64(dims[1]-1), dims[2]-1).Sub(g.Origins[0]).Scale(0.5)
	centre, reach := g.Origins[0].Add(half), max(half.Norm(), g.Column.Norm())
	var sum moments
	for voxel := range mask.Voxels(1 + mask.Count()/samples) {
		i, j, k := voxel[0], voxel[1], voxel[2]
		p, here := g.Position(float64(i), float64(j), k).Sub(centre).Scale(1/reach), scan.Value(i, j, k, 0)
		rise := volume.Vec{here - scan.Value(max(i-1, 0), j, k, 0), here - scan.Value(i, max(j-1, 0), k, 0), here - scan.Value(i, j, max(k-1, 0), 0)}
		if volume.Finite(rise.Norm()) {
			sum.add(moments{count: 1, position: p, squares: p.Dot(p), gradient: rise.Norm()})
		}
	}
	variance, distance := sum.shape()
	return Shape{variance, distance, sum.gradient / max(sum.count, 1)}
}

// Harmonise returns how structures of such looks and shapes are drawn together.
func Harmonise(looks []Look, shapes []Shape) []Layer {
	shapes, steepest := slices.Clone(shapes), math.SmallestNonzeroFloat64
	for _, s := range shapes {
		steepest = max(steepest, s.gradient)
	}
	for n := range shapes {
		shapes[n].gradient /= steepest
	}
	return layers(looks, shapes)
}

// layers is Harmonise for gradients that run from 0 to 1.
func layers(looks []Look, shapes []Shape) []Layer {
	widest := math.SmallestNonzeroFloat64
	for _, s := range shapes {
		widest = max(widest, s.variance)
	}
	result, opacities := make([]Layer, len(looks)), make([]float64, len(looks))
	for n, s := range shapes {
		result[n] = Layer{Colour: looks[n].harmonic(s.variance, s.distance, 0.5), Opacity: looks[n].Opacity}
		if s != (Shape{}) {
			opacities[n] = harmonicOpacity(s.variance, widest, s.gradient)
		}
	}
	// Opacities are relative: the most opaque structure, and any near it, is solid.
	const nearlySolid = 0.75
	for n, opacity := range opacities {
		if result[n].Opacity == 0 {
			result[n].Opacity = 1
			if share := opacity / slices.Max(opacities); share < nearlySolid {
				result[n].Opacity = float32(max(share, minOpacity))
			}
		}
	}
	return result
}

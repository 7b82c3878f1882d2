package explore

import "voxroom/internal/analysis"

// Layer is one structure as it is drawn.
type Layer struct {
	Colour  Colour
	Opacity float32 // of its surface in 3D
}

// Table says how each code is drawn. It never changes, so views can cache by its address.
type Table struct {
	Layers []Layer
	// LayerOf holds, for each code, 1 + its index in Layers, or 0 if the code is hidden.
	LayerOf [analysis.MaxCodes]uint16
	// Shades holds each code's own shade of its layer's colour.
	Shades [analysis.MaxCodes]Colour
}

// codeSet is a set of codes that is drawn as one.
type codeSet struct {
	codes []int
	look  Look
}

// table lays structures over each other, the last on top.
func (a *Atlas) table(structures []codeSet) *Table {
	t, gradients := &Table{}, a.census.gradientFactors()
	looks, shapes := make([]Look, len(structures)), make([]Shape, len(structures))
	for n, s := range structures {
		shape, voxels := &shapes[n], 0
		shape.variance, shape.distance = a.census.shape(s.codes)
		for _, code := range s.codes {
			t.LayerOf[code] = uint16(n + 1)
			t.Shades[code] = s.look.harmonic(shape.variance, shape.distance, gradients[code])
			shape.gradient, voxels = shape.gradient+gradients[code]*float64(a.Counts[code]), voxels+a.Counts[code]
		}
		looks[n], shape.gradient = s.look, shape.gradient/float64(max(voxels, 1))
	}
	t.Layers = layers(looks, shapes)
	return t
}

func (a *Atlas) colour(s codeSet) Colour {
	variance, distance := a.census.shape(s.codes)
	return s.look.harmonic(variance, distance, 0.5)
}

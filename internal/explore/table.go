package explore

import (
	"math"
	"slices"

	"voxroom/internal/analysis"
)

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
	widest := math.SmallestNonzeroFloat64
	for _, s := range structures {
		variance, _ := a.census.shape(s.codes)
		widest = max(widest, variance)
	}
	t, gradients := &Table{}, a.census.gradientFactors()
	opacities := make([]float64, len(structures))
	for n, s := range structures {
		variance, distance := a.census.shape(s.codes)
		t.Layers = append(t.Layers, Layer{Colour: a.colour(s), Opacity: s.look.Opacity})
		gradient, voxels := 0.0, 0
		for _, code := range s.codes {
			t.LayerOf[code] = uint16(len(t.Layers))
			t.Shades[code] = s.look.harmonic(variance, distance, gradients[code])
			gradient, voxels = gradient+gradients[code]*float64(a.Counts[code]), voxels+a.Counts[code]
		}
		if voxels > 0 {
			opacities[n] = harmonicOpacity(variance, widest, gradient/float64(voxels))
		}
	}
	// Opacities are relative: the most opaque structure, and any near it, is solid.
	const nearlySolid = 0.75
	for n, opacity := range opacities {
		if t.Layers[n].Opacity == 0 {
			t.Layers[n].Opacity = 1
			if share := opacity / slices.Max(opacities); share < nearlySolid {
				t.Layers[n].Opacity = float32(max(share, minOpacity))
			}
		}
	}
	return t
}

func (a *Atlas) colour(s codeSet) Colour {
	variance, distance := a.census.shape(s.codes)
	return s.look.harmonic(variance, distance, 0.5)
}

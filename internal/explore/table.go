package explore

import (
	"math"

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

// structure is a set of codes that is drawn as one.
type structure struct {
	codes []int
	look  Look
}

// table lays structures over each other, the last on top.
func (a *Atlas) table(structures []structure) *Table {
	least, most := math.Inf(1), 0.0
	for _, s := range structures {
		if variance, _ := a.census.shape(s.codes); len(s.codes) > 0 {
			least, most = min(least, variance), max(most, variance)
		}
	}
	t, gradients := &Table{}, a.census.gradientFactors()
	for _, s := range structures {
		variance, distance := a.census.shape(s.codes)
		layer := Layer{Colour: a.colour(s), Opacity: s.look.Opacity}
		if layer.Opacity == 0 {
			layer.Opacity = harmonicOpacity(variance, least, most)
		}
		t.Layers = append(t.Layers, layer)
		for _, code := range s.codes {
			t.LayerOf[code] = uint16(len(t.Layers))
			t.Shades[code] = s.look.harmonic(variance, distance, gradients[code])
		}
	}
	return t
}

func (a *Atlas) colour(s structure) Colour {
	variance, distance := a.census.shape(s.codes)
	return s.look.harmonic(variance, distance, 0.5)
}

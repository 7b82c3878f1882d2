package explore

import "math"

// Colour is red, green and blue, from 0 to 1.
type Colour [3]float32

// ColourOf returns the colour of three bytes.
func ColourOf(rgb [3]uint8) Colour {
	return Colour{float32(rgb[0]) / 255, float32(rgb[1]) / 255, float32(rgb[2]) / 255}
}

// Bytes is the inverse of [ColourOf].
func (c Colour) Bytes() [3]uint8 {
	return [3]uint8{uint8(255*c[0] + 0.5), uint8(255*c[1] + 0.5), uint8(255*c[2] + 0.5)}
}

// hues holds the middle of each structure's range of hues, in degrees. Each four are a tetrad of
// the colour wheel, and the earlier ones are the easier to tell apart.
var hues = [...]float64{42, 222, 312, 132, 12, 192, 282, 102, 72, 252, 342, 162}

const (
	hueRange = 14 // degrees over which a structure's hue follows the gradient
	// muting takes the paper's saturations, which start at 1, down to ones that can be shaded.
	muting = 0.62
	// minOpacity keeps the widest structure visible, to which the paper's formula gives no opacity.
	minOpacity = 0.3
)

// Look is how one structure is drawn.
type Look struct {
	Hue uint8 `json:"hue"` // which of the harmonic hues
	// Colour and Opacity are the user's choices. Zero leaves each to the harmonic rules.
	Colour  Colour  `json:"colour,omitzero"`
	Opacity float32 `json:"opacity,omitzero"`
}

// harmonic returns a structure's colour by the paper's equations 1 to 3: the hue moves
// through its range with the gradient factor F, S = 1/(1+σ²) and V = 1/(1+D).
func (l Look) harmonic(variance, distance, gradient float64) Colour {
	if l.Colour != (Colour{}) {
		return l.Colour
	}
	return hsv(hues[int(l.Hue)%len(hues)]+hueRange*(gradient-0.5), muting/(1+variance), 1/(1+distance))
}

// harmonicOpacity is the paper's equation 4, (1 − σ²/max σ²)(1 + F), with a floor under its first factor.
func harmonicOpacity(variance, widest, gradient float64) float64 {
	return (1 - (1-minOpacity)*variance/widest) * (1 + gradient)
}

func hsv(degrees, saturation, value float64) (c Colour) {
	for channel, n := range [3]float64{5, 3, 1} {
		k := math.Mod(n+degrees/60+6, 6)
		c[channel] = float32(value * (1 - saturation*max(0, min(k, 4-k, 1))))
	}
	return c
}

// NewLook returns a look with the first of the hues that the fewest others have.
func NewLook(taken []Look) Look {
	var uses [len(hues)]int
	for _, look := range taken {
		uses[int(look.Hue)%len(hues)]++
	}
	rarest := 0
	for hue, n := range uses {
		if n < uses[rarest] {
			rarest = hue
		}
	}
	return Look{Hue: uint8(rarest)}
}

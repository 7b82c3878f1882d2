package solid

import (
	"image"
	"image/color"
	"math"
	"slices"

	"voxroom/internal/analysis"
	"voxroom/internal/explore"
	"voxroom/internal/volume"
)

const (
	silhouetteSide  = 96
	silhouetteDepth = 96
)

// Silhouettes draws small radiograph-like pictures of sets of codes, seen from the front.
type Silhouettes struct {
	codes []int16 // along each ray in turn; −1 beyond the grid
}

// NewSilhouettes samples an atlas once for all pictures.
func NewSilhouettes(a *explore.Atlas) *Silhouettes {
	var size volume.Vec
	for axis := range size {
		for along, step := range a.Grid.Steps {
			size[axis] += math.Abs(step[axis]) * float64(a.Grid.Dims[along])
		}
	}
	side, middle := max(size[0], size[2]), a.Centre()
	s := &Silhouettes{codes: make([]int16, silhouetteSide*silhouetteSide*silhouetteDepth)}
	offset := func(n, count int) float64 { return (float64(n)+0.5)/float64(count) - 0.5 }
	for n := range s.codes {
		pixel := n / silhouetteDepth
		s.codes[n] = -1
		if code, ok := a.CodeAt(middle.Add(volume.Vec{
			side * offset(pixel%silhouetteSide, silhouetteSide),
			size[1] * offset(n%silhouetteDepth, silhouetteDepth),
			-side * offset(pixel/silhouetteSide, silhouetteSide),
		})); ok {
			s.codes[n] = int16(code)
		}
	}
	return s
}

// Of returns a grey picture that is brighter where the codes lie thicker.
func (s *Silhouettes) Of(codes []int) *image.RGBA {
	var member [1 + analysis.MaxCodes]int
	for _, code := range codes {
		member[1+code] = 1
	}
	thickness := make([]int, silhouetteSide*silhouetteSide)
	for n, code := range s.codes {
		thickness[n/silhouetteDepth] += member[1+code]
	}
	picture, thickest := image.NewRGBA(image.Rect(0, 0, silhouetteSide, silhouetteSide)), max(1, slices.Max(thickness))
	for n, t := range thickness {
		picture.Set(n%silhouetteSide, n/silhouetteSide, color.Gray{Y: uint8(255 * math.Sqrt(float64(t)/float64(thickest)))})
	}
	return picture
}

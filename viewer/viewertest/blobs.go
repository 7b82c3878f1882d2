package viewertest

import (
	"image"
	"image/color"
)

// Blob is a connected patch of pixels.
type Blob struct {
	X, Y   float64 // centroid; pixel centres lie at halves
	Pixels int
}

// Blobs returns the patches of at least so many pixels that match, within a rectangle of a picture.
func Blobs(picture image.Image, within image.Rectangle, least int, match func(color.RGBA) bool) (blobs []Blob) {
	open := map[image.Point]bool{}
	var seeds []image.Point
	for y := within.Min.Y; y < within.Max.Y; y++ {
		for x := within.Min.X; x < within.Max.X; x++ {
			if match(color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)) {
				open[image.Pt(x, y)], seeds = true, append(seeds, image.Pt(x, y))
			}
		}
	}
	for _, seed := range seeds {
		var blob Blob
		for queue := []image.Point{seed}; len(queue) > 0; queue = queue[1:] {
			if p := queue[0]; open[p] {
				delete(open, p)
				blob = Blob{X: blob.X + float64(p.X) + 0.5, Y: blob.Y + float64(p.Y) + 0.5, Pixels: blob.Pixels + 1}
				queue = append(queue, p.Add(image.Pt(1, 0)), p.Add(image.Pt(-1, 0)), p.Add(image.Pt(0, 1)), p.Add(image.Pt(0, -1)))
			}
		}
		if blob.Pixels >= least {
			blobs = append(blobs, Blob{X: blob.X / float64(blob.Pixels), Y: blob.Y / float64(blob.Pixels), Pixels: blob.Pixels})
		}
	}
	return blobs
}

// Bright matches the markers in a slice with a window around them, tinted or not.
func Bright(c color.RGBA) bool { return min(c.R, c.G, c.B) > 190 }

// Coloured matches a structure's pixels, and no grey one.
func Coloured(c color.RGBA) bool { return max(c.R, c.G, c.B)-min(c.R, c.G, c.B) > 24 }

package slice

import (
	"voxroom/internal/explore"
	"voxroom/internal/volume"
)

// Overlay says which structures are drawn over the image, and how.
type Overlay struct {
	Atlas *explore.Atlas // nil for none
	Table *explore.Table
	Fill  bool // tint the inside, besides the outline
	Line  int  // width of the outline, in pixels
}

const (
	fillOpacity    = 0.3
	outlineOpacity = 0.85
)

// layerMap holds the layer of each pixel of a picture, numbered as in [explore.Table.LayerOf].
type layerMap struct {
	coarse, pixels []uint16
}

func (m *layerMap) fill(s *Scan, p Plane, o Overlay) {
	inverse := o.Atlas.Grid.Inverse()
	l := newLattice(p, s, o.Atlas.Grid.Origin, func(d volume.Vec) float64 {
		return 1 / volume.Vec{inverse[0].Dot(d), inverse[1].Dot(d), inverse[2].Dot(d)}.Norm()
	})
	m.coarse = resized(m.coarse, l.x.count*l.y.count)
	InBands(l.y.count, func(first, end int) {
		for row := first; row < end; row++ {
			start, step := l.row(row)
			for n := range l.x.count {
				var layer uint16
				if code, ok := o.Atlas.CodeAt(start.Add(step.Scale(float64(n)))); ok {
					layer = o.Table.LayerOf[code]
				}
				m.coarse[row*l.x.count+n] = layer
			}
		}
	})
	m.pixels = resized(m.pixels, p.Width*p.Height)
	raster := l.raster()
	InBands(p.Height, func(first, end int) {
		for y := first; y < end; y++ {
			clear(m.pixels[y*p.Width:][:p.Width])
			row, covered := raster.row(y)
			if !covered {
				continue
			}
			above := m.coarse[int(row.tick)*l.x.count:]
			below, dst := above[l.x.count:], m.pixels[y*p.Width+raster.left:]
			for x, at := range raster.columns {
				a, b, c, d := above[at.tick], above[at.tick+1], below[at.tick], below[at.tick+1]
				if a != b || a != c || a != d {
					a = vote([4]uint16{a, b, c, d}, at.share, row.share)
				}
				dst[x] = a
			}
		}
	})
}

// vote returns the layer with the most bilinear weight among a cell's corners. Layers are labels:
// blending their numbers would invent a third between two.
func vote(corners [4]uint16, x, y float32) (winner uint16) {
	weights := [4]float32{(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y}
	var most float32
	for _, candidate := range &corners {
		var sum float32
		for n, layer := range &corners {
			if layer == candidate {
				sum += weights[n]
			}
		}
		if sum >= 0.5 {
			return candidate
		}
		if sum > most {
			winner, most = candidate, sum
		}
	}
	return winner
}

// tint lays a colour over a pixel: the pixel times keep/256, plus add.
type tint struct{ keep, add uint32 }

func newTint(c explore.Colour, opacity float32) tint {
	level := func(channel int) uint32 { return uint32(c[channel] * opacity * 255) }
	return tint{keep: uint32((1 - opacity) * 256), add: opaque | level(0) | level(1)<<8 | level(2)<<16}
}

func (t tint) over(pixel uint32) uint32 {
	return (pixel&0xff00ff*t.keep>>8&0xff00ff | pixel&0xff00*t.keep>>8&0xff00) + t.add
}

// draw tints the rows from first up to end. Pixels with no image beneath them stay as they are.
func (m *layerMap) draw(pixels []uint32, p Plane, o Overlay, first, end int) {
	insides, outlines := make([]tint, len(o.Table.Layers)), make([]tint, len(o.Table.Layers))
	for n, layer := range o.Table.Layers {
		insides[n], outlines[n] = newTint(layer.Colour, fillOpacity), newTint(layer.Colour, outlineOpacity)
	}
	row := func(y int) []uint16 { return m.pixels[min(max(y, 0), p.Height-1)*p.Width:][:p.Width] }
	for y := first; y < end; y++ {
		above, here, below, dst := row(y-o.Line), row(y), row(y+o.Line), pixels[y*p.Width:][:p.Width]
		for x, layer := range here {
			switch {
			case layer == 0 || dst[x] == blank:
			case above[x] != layer || below[x] != layer || here[max(x-o.Line, 0)] != layer || here[min(x+o.Line, p.Width-1)] != layer:
				dst[x] = outlines[layer-1].over(dst[x])
			case o.Fill:
				dst[x] = insides[layer-1].over(dst[x])
			}
		}
	}
}

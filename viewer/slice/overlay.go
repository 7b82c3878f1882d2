package slice

import (
	"voxroom/internal/explore"
)

// Overlay says which structures are drawn over the image, and how.
type Overlay struct {
	Atlas *explore.Atlas // nil for none
	Table *explore.Table
	// Masks lie over the atlas's structures, the last on top. Their voxels are those of MaskScan.
	Masks    []explore.MaskLayer
	MaskScan *Scan
	Fill     bool // tint the inside, besides the outline
	Line     int  // width of the outline, in pixels
}

const (
	fillOpacity    = 0.25
	outlineOpacity = 0.85
	markOpacity    = 0.75
)

// tint lays a colour over a pixel: the pixel times keep/256, plus add. The zero tint is none.
type tint struct{ keep, add uint32 }

func newTint(c explore.Colour, opacity float32) tint {
	level := func(channel int) uint32 { return uint32(c[channel] * opacity * 255) }
	return tint{keep: uint32((1 - opacity) * 256), add: opaque | level(0) | level(1)<<8 | level(2)<<16}
}

func (t tint) over(pixel uint32) uint32 {
	return (pixel&0xff00ff*t.keep>>8&0xff00ff | pixel&0xff00*t.keep>>8&0xff00) + t.add
}

// paint is how one layer is drawn.
type paint struct{ inside, outline tint }

func newPaint(c explore.Colour, fill bool) (p paint) {
	if p.outline = newTint(c, outlineOpacity); fill {
		p.inside = newTint(c, fillOpacity)
	}
	return p
}

func (o Overlay) tablePaints() (paints []paint) {
	for _, layer := range o.Table.Layers {
		paints = append(paints, newPaint(layer.Colour, o.Fill))
	}
	return paints
}

func (o Overlay) maskPaint(layer explore.MaskLayer) paint {
	if layer.Mark {
		return paint{newTint(layer.Colour, markOpacity), newTint(layer.Colour, markOpacity)}
	}
	return newPaint(layer.Colour, o.Fill && !layer.Outline)
}

// draw tints the rows from first up to end, with outlines so many pixels wide. Pixels with no image
// beneath them stay as they are.
func (m *layerMap) draw(pixels []uint32, p Plane, paints []paint, line, first, end int) {
	width := m.rect.Dx()
	row := func(y int) []uint16 { return m.pixels[min(max(y-m.rect.Min.Y, 0), m.rect.Dy()-1)*width:][:width] }
	for y := max(first, m.rect.Min.Y); y < min(end, m.rect.Max.Y); y++ {
		above, here, below, dst := row(y-line), row(y), row(y+line), pixels[y*p.Width+m.rect.Min.X:][:width]
		for x, layer := range here {
			switch {
			case layer == 0 || dst[x] == blank:
			case above[x] != layer || below[x] != layer || here[max(x-line, 0)] != layer || here[min(x+line, width-1)] != layer:
				dst[x] = paints[layer-1].outline.over(dst[x])
			case paints[layer-1].inside != tint{}:
				dst[x] = paints[layer-1].inside.over(dst[x])
			}
		}
	}
}

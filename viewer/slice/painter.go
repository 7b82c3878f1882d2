package slice

import (
	"image"
	"slices"

	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// Pixels are RGBA, red in the lowest byte. Where there is no image they are clear black.
const (
	blank  uint32 = 0
	opaque uint32 = 0xff << 24
)

// Request describes a picture.
type Request struct {
	Scan    *Scan
	Plane   Plane
	Slab    Slab
	Ramp    Ramp
	Overlay Overlay
}

// Painter draws the pictures of one view, redoing only the steps that a change affects.
type Painter struct {
	last    Request
	missing int
	cut     cut
	codes   layerMap
	masks   map[*structure.Mask]*layerMap
	pixels  []uint32
}

// Paint returns the picture, which is good until the next call, and whether it is a new one.
func (p *Painter) Paint(r Request) (picture *image.RGBA, changed bool) {
	moved := r.Scan != p.last.Scan || r.Plane != p.last.Plane
	recut := moved || r.Slab != p.last.Slab || r.Scan.missing != p.missing
	if recut {
		p.cut.fill(r.Scan, r.Plane, r.Slab)
	}
	o, old := r.Overlay, p.last.Overlay
	recoded := o.Atlas != old.Atlas || o.Table != old.Table
	if o.Atlas != nil && (moved || recoded) {
		p.codes.ofCodes(r.Scan, r.Plane, o.Atlas, o.Table)
	}
	remasked := o.MaskScan != old.MaskScan || !slices.Equal(o.Masks, old.Masks)
	if moved || remasked {
		p.mapMasks(r, moved || o.MaskScan != old.MaskScan)
	}
	changed = recut || recoded || remasked || r.Ramp != p.last.Ramp || o.Fill != old.Fill || o.Line != old.Line
	p.last, p.missing = r, r.Scan.missing
	p.last.Overlay.Masks = slices.Clone(o.Masks)
	width, height := r.Plane.Width, r.Plane.Height
	if changed {
		p.pixels = resized(p.pixels, width*height)
		raster := p.cut.raster()
		InBands(height, func(first, end int) {
			p.shade(raster, first, end)
			if o.Atlas != nil {
				p.codes.draw(p.pixels, r.Plane, o.tablePaints(), o.Line, first, end)
			}
			for _, layer := range o.Masks {
				p.masks[layer.Mask].draw(p.pixels, r.Plane, []paint{o.maskPaint(layer)}, o.Line, first, end)
			}
		})
	}
	return &image.RGBA{Pix: volume.AsBytes(p.pixels), Stride: 4 * width, Rect: image.Rect(0, 0, width, height)}, changed
}

// mapMasks finds the pixels of the masks that are new, or of all if the view has moved.
func (p *Painter) mapMasks(r Request, moved bool) {
	maps := make(map[*structure.Mask]*layerMap, len(r.Overlay.Masks))
	for _, layer := range r.Overlay.Masks {
		m, known := p.masks[layer.Mask]
		if !known {
			m = &layerMap{}
		}
		if maps[layer.Mask] = m; moved || !known {
			m.ofMask(r.Overlay.MaskScan, r.Plane, layer.Mask)
		}
	}
	p.masks = maps
}

// shade spreads the cut over the pixels, and only then clips it to the window.
func (p *Painter) shade(r raster, first, end int) {
	gain, black := float32(255/(p.last.Ramp.White-p.last.Ramp.Black)), float32(p.last.Ramp.Black)
	count, channels := p.cut.x.count, p.last.Scan.Channels
	levels := make([]float32, count)
	for y := first; y < end; y++ {
		dst := p.pixels[y*p.last.Plane.Width:][:p.last.Plane.Width]
		clear(dst)
		row, covered := r.row(y)
		if !covered {
			continue
		}
		dst = dst[r.left:][:len(r.columns)]
		for channel, values := range p.cut.channels[:channels] {
			above := values[int(row.tick)*count:]
			for n := range levels {
				levels[n] = (blend(above[n], above[n+count], row.share)-black)*gain + 0.5
			}
			lanes := uint32(1) << (8 * channel)
			if channels == 1 {
				lanes = 0x010101
			}
			for x, at := range r.columns {
				level := blend(levels[at.tick], levels[at.tick+1], at.share)
				switch {
				case level >= 255:
					dst[x] |= opaque | 255*lanes
				case level >= 0:
					dst[x] |= opaque | uint32(level)*lanes
				case level < 0: // not NaN, which stays blank
					dst[x] |= opaque
				}
			}
		}
	}
}

// blend interpolates. Beside a NaN it takes the nearer value, so the image ends where its voxels do.
func blend(a, b, share float32) float32 {
	if mixed := a + (b-a)*share; !isNothing(mixed) {
		return mixed
	}
	if share < 0.5 {
		return a
	}
	return b
}

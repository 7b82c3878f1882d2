package slice

import (
	"image"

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
	layers  layerMap
	pixels  []uint32
}

// Paint returns the picture, which is good until the next call, and whether it is a new one.
func (p *Painter) Paint(r Request) (picture *image.RGBA, changed bool) {
	moved := r.Scan != p.last.Scan || r.Plane != p.last.Plane
	recut := moved || r.Slab != p.last.Slab || r.Scan.missing != p.missing
	if recut {
		p.cut.fill(r.Scan, r.Plane, r.Slab)
	}
	if r.Overlay.Atlas != nil && (moved || r.Overlay != p.last.Overlay) {
		p.layers.fill(r.Scan, r.Plane, r.Overlay)
	}
	changed = recut || r != p.last
	p.last, p.missing = r, r.Scan.missing
	width, height := r.Plane.Width, r.Plane.Height
	if changed {
		p.pixels = resized(p.pixels, width*height)
		raster := p.cut.raster()
		InBands(height, func(first, end int) {
			p.shade(raster, first, end)
			if r.Overlay.Atlas != nil {
				p.layers.draw(p.pixels, r.Plane, r.Overlay, first, end)
			}
		})
	}
	return &image.RGBA{Pix: volume.AsBytes(p.pixels), Stride: 4 * width, Rect: image.Rect(0, 0, width, height)}, changed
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

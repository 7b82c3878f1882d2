package slice

import (
	"image"

	"voxroom/internal/explore"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// layerMap holds the layer of each pixel in a part of a picture: from 1 up, or 0 for none.
type layerMap struct {
	rect           image.Rectangle
	coarse, pixels []uint16
}

// ofCodes numbers the layers as the table does.
func (m *layerMap) ofCodes(s *Scan, p Plane, atlas *explore.Atlas, table *explore.Table) {
	inverse, dims := atlas.Grid.Inverse(), atlas.Grid.Dims
	inVoxels := func(d volume.Vec) volume.Vec {
		return volume.Vec{inverse[0].Dot(d), inverse[1].Dot(d), inverse[2].Dot(d)}
	}
	l := newLattice(p, s.reach, atlas.Grid.Origin, func(d volume.Vec) float64 { return 1 / inVoxels(d).Norm() })
	m.fill(l, func(dst []uint16, start, step volume.Vec) {
		start, step = inVoxels(start.Sub(atlas.Grid.Origin)).Add(volume.Vec{0.5, 0.5, 0.5}), inVoxels(step)
		for n := range dst {
			x, y, z := start[0]+float64(n)*step[0], start[1]+float64(n)*step[1], start[2]+float64(n)*step[2]
			if i, j, k := int(x), int(y), int(z); x >= 0 && y >= 0 && z >= 0 && i < dims[0] && j < dims[1] && k < dims[2] {
				dst[n] = table.LayerOf[atlas.Codes[(k*dims[1]+j)*dims[0]+i]]
			}
		}
	})
}

// ofMask makes a mask of a scan's voxels layer 1. The work follows the size of the mask.
func (m *layerMap) ofMask(s *Scan, p Plane, mask *structure.Mask) {
	reach := func(direction volume.Vec) (low, high float64) { return s.BoxReach(mask.Bounds(), direction) }
	if low, high := reach(p.Normal()); !(low <= p.Centre.Dot(p.Normal()) && p.Centre.Dot(p.Normal()) <= high) {
		m.rect = image.Rectangle{}
		return
	}
	m.fill(newLattice(p, reach, s.Anchor(p.Centre, p.Normal()), s.Pitch), func(dst []uint16, start, step volume.Vec) {
		for first, end := range s.Crossings(mask, start, step, len(dst)) {
			for n := first; n < end; n++ {
				dst[n] = 1
			}
		}
	})
}

// fill has sample set the layers along each row of a lattice, and spreads them over the pixels.
func (m *layerMap) fill(l lattice, sample func(dst []uint16, start, step volume.Vec)) {
	m.coarse = resized(m.coarse, l.x.count*l.y.count)
	InBands(l.y.count, func(first, end int) {
		clear(m.coarse[first*l.x.count : end*l.x.count])
		for row := first; row < end; row++ {
			start, step := l.row(row)
			sample(m.coarse[row*l.x.count:][:l.x.count], start, step)
		}
	})
	raster := l.raster()
	m.rect = image.Rect(0, 0, len(raster.columns), len(raster.rows)).Add(image.Pt(raster.left, raster.top))
	m.pixels = resized(m.pixels, m.rect.Dx()*m.rect.Dy())
	InBands(len(raster.rows), func(first, end int) {
		for y := first; y < end; y++ {
			row := raster.rows[y]
			above := m.coarse[int(row.tick)*l.x.count:]
			below, dst := above[l.x.count:], m.pixels[y*m.rect.Dx():][:len(raster.columns)]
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

package solid

import (
	"math"
	"slices"

	"voxroom/internal/explore"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// MaxMasks is the most masks that one picture holds.
const MaxMasks = 255

// Masks is mask layers as the 3D view takes them: on a grid that fits the card. It never changes.
type Masks struct {
	Scan     *slice.Scan
	Layers   []explore.MaskLayer
	Channels []uint8 // of each layer
	Grid     volume.Grid
	Reduced  bool // coarser than the scan, for want of room
}

// NewMasks puts the first [MaxMasks] layers on the grid of the labels that they are drawn with or,
// if that is nil, on as fine a one as the space that they take allows.
func NewMasks(s *slice.Scan, layers []explore.MaskLayer, with *Labels, limits Limits) *Masks {
	m := &Masks{Scan: s, Layers: slices.Clone(layers[:min(len(layers), MaxMasks)])}
	var bounds structure.Box
	for n, layer := range m.Layers {
		bounds, m.Channels = bounds.Union(layer.Mask.Bounds()), append(m.Channels, m.freeChannel(n))
	}
	if with != nil {
		m.Grid, m.Reduced = with.Grid, with.Reduced
		return m
	}
	// Whole steps of the box let most edits keep the grid.
	const step = 32
	m.Grid = s.Grid()
	box := m.gridBox(bounds)
	var low volume.Vec
	for axis, n := range m.Grid.Dims {
		first := min(box.Low[axis], n-1) / step * step
		low[axis], m.Grid.Dims[axis] = float64(first), min(box.High[axis]/step*step+step, n)-first
	}
	m.Grid.Origin = m.Grid.ToPatient(low)
	limits.Voxels /= 2 // a voxel takes more bytes than one of labels
	strides := limits.strides(m.Grid)
	m.Grid, m.Reduced = thinned(m.Grid, strides, volume.Vec{}), strides != [3]int{1, 1, 1}
	return m
}

// freeChannel returns the channel for layer n. A see-through one takes that in which the earlier
// layers leave it the most room, as structures in one channel have no wall between them.
func (m *Masks) freeChannel(n int) uint8 {
	if m.Layers[n].Opacity >= 1 {
		return 0
	}
	var crowding [Channels]int
	own := m.Layers[n].Mask.Bounds().Padded([3]int{2, 2, 2}, m.Scan.Dims)
	for earlier, channel := range m.Channels {
		other, shared := m.Layers[earlier].Mask.Bounds(), 1
		for axis := range 3 {
			shared *= max(0, min(own.High[axis], other.High[axis])-max(own.Low[axis], other.Low[axis]))
		}
		crowding[channel] += shared
	}
	if crowding[1] < crowding[2] {
		return 1
	}
	return 2 // the preview's first see-through structure has the other
}

// gridBox returns the part of the grid in which a box of the scan's voxels can appear.
func (m *Masks) gridBox(voxels structure.Box) (box structure.Box) {
	if voxels.Empty() {
		return box
	}
	for axis, perStep := range m.Grid.Inverse() {
		low, high := m.Scan.BoxReach(voxels, perStep.Unit())
		index := func(offset float64) int {
			return int(min(max(math.Ceil(offset*perStep.Norm()-perStep.Dot(m.Grid.Origin)), 0), float64(m.Grid.Dims[axis])))
		}
		box.Low[axis], box.High[axis] = index(low), index(high)
	}
	return box
}

// Changes returns the part of the grid in which the texels can differ from those of old, which
// must be on the same grid and scan.
func (m *Masks) Changes(old *Masks) structure.Box {
	var changed structure.Box
	for n := range max(len(m.Layers), len(old.Layers)) {
		if n < min(len(m.Layers), len(old.Layers)) && m.Channels[n] == old.Channels[n] {
			if a, b := m.Layers[n].Mask, old.Layers[n].Mask; a != b {
				box, _ := a.Changed(b)
				changed = changed.Union(box)
			}
			continue
		}
		for _, layers := range [2][]explore.MaskLayer{m.Layers, old.Layers} {
			if n < len(layers) {
				changed = changed.Union(layers[n].Mask.Bounds())
			}
		}
	}
	return m.gridBox(changed)
}

// Slab returns the texels of the slices in one layer of cells, and sets those cells' fillings. A
// texel's first three bytes give, for each channel, 1 + the top layer there, or 0.
func (m *Masks) Slab(buffer []uint32, cells Cells, slab int, fillings []Filling) (texels []uint32) {
	dims, first := m.Grid.Dims, slab*cells.Side
	depth := min(cells.Side, dims[2]-first)
	texels = slices.Grow(buffer[:0], dims[0]*dims[1]*depth)[:dims[0]*dims[1]*depth]
	clear(texels)
	for n, layer := range m.Layers {
		box, shift := m.gridBox(layer.Mask.Bounds()), 8*m.Channels[n]
		others, own := ^(uint32(0xff) << shift), uint32(n+1)<<shift|1<<(24+m.Channels[n]) // the last byte is for the fillings
		for k := max(box.Low[2], first); k < min(box.High[2], first+depth); k++ {
			for j := box.Low[1]; j < box.High[1]; j++ {
				row := texels[((k-first)*dims[1]+j)*dims[0]:][box.Low[0]:box.High[0]]
				for from, to := range m.Scan.Crossings(layer.Mask, m.Grid.ToPatient(volume.Vec{float64(box.Low[0]), float64(j), float64(k)}), m.Grid.Steps[0], len(row)) {
					for i := from; i < to; i++ {
						row[i] = row[i]&others | own
					}
				}
			}
		}
	}
	fillings = fillings[slab*cells.Dims[0]*cells.Dims[1]:][:cells.Dims[0]*cells.Dims[1]]
	for n := range fillings {
		fillings[n] = Filling{all: math.MaxUint8}
	}
	for row := range dims[1] * depth {
		line := fillings[row%dims[1]/cells.Side*cells.Dims[0]:]
		for cell, rest := 0, texels[row*dims[0]:][:dims[0]]; len(rest) > 0; cell++ {
			n, some, all := min(cells.Side, len(rest)), uint32(0), uint32(math.MaxUint32)
			for _, texel := range rest[:n] {
				some, all = some|texel, all&texel
			}
			line[cell], rest = Filling{line[cell].some | uint8(some>>24), line[cell].all & uint8(all>>24)}, rest[n:]
		}
	}
	return texels
}

package solid

import (
	"voxroom/internal/analysis"
	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// Channels is the number of fields whose surfaces the 3D view finds. The first holds all solid
// structures, which hide whatever lies between them; see-through ones share the others in turn.
const Channels = 3

// codeSet has one bit for each code.
type codeSet [analysis.MaxCodes / 64]uint64

func (s *codeSet) add(code byte) { s[code/64] |= 1 << (code % 64) }

func (s *codeSet) meets(other *codeSet) bool {
	return s[0]&other[0]|s[1]&other[1]|s[2]&other[2]|s[3]&other[3] != 0
}

// Labels is an atlas's codes on a grid that fits the card.
type Labels struct {
	Atlas   *explore.Atlas
	Grid    volume.Grid
	Codes   []byte
	Reduced bool // coarser than the analysis

	// Cell is the side, in voxels, of the cubes by which rays skip ahead; Cells counts them.
	Cell     int
	Cells    [3]int
	contents []codeSet
}

// NewLabels reduces an atlas by leaving voxels out, as codes cannot be averaged.
func NewLabels(a *explore.Atlas, limits Limits) *Labels {
	l := &Labels{Atlas: a, Grid: a.Grid, Codes: a.Codes, Cell: 4}
	if strides := limits.strides(a.Grid); strides != [3]int{1, 1, 1} {
		l.Grid, l.Reduced = thinned(a.Grid, strides, volume.Vec{}), true
		l.Codes = make([]byte, 0, l.Grid.Voxels())
		for row := range l.Grid.Dims[1] * l.Grid.Dims[2] {
			j, k := row%l.Grid.Dims[1]*strides[1], row/l.Grid.Dims[1]*strides[2]
			source := a.Codes[(k*a.Grid.Dims[1]+j)*a.Grid.Dims[0]:]
			for i := range l.Grid.Dims[0] {
				l.Codes = append(l.Codes, source[i*strides[0]])
			}
		}
	}
	if len(l.Codes) > 1<<22 {
		l.Cell = 8
	}
	dims := l.Grid.Dims
	for axis, n := range dims {
		l.Cells[axis] = (n + l.Cell - 1) / l.Cell
	}
	l.contents = make([]codeSet, l.Cells[0]*l.Cells[1]*l.Cells[2])
	slice.InBands(l.Cells[2], func(first, end int) {
		for row := first * l.Cell * dims[1]; row < min(end*l.Cell, dims[2])*dims[1]; row++ {
			cells := l.contents[(row/dims[1]/l.Cell*l.Cells[1]+row%dims[1]/l.Cell)*l.Cells[0]:]
			for cell, codes := 0, l.Codes[row*dims[0]:][:dims[0]]; len(codes) > 0; cell++ {
				n := min(l.Cell, len(codes))
				for _, code := range codes[:n] {
					cells[cell].add(code)
				}
				codes = codes[n:]
			}
		}
	})
	return l
}

// ChannelsOf returns, for each code, 1 + its channel, or 0 if it is hidden.
func ChannelsOf(t *explore.Table) (channels [analysis.MaxCodes]uint8) {
	ofLayer, seeThrough := make([]uint8, 1+len(t.Layers)), 0
	for n, layer := range t.Layers {
		ofLayer[1+n] = 1
		if layer.Opacity < 1 {
			ofLayer[1+n] = uint8(2 + seeThrough%(Channels-1))
			seeThrough++
		}
	}
	for code, layer := range t.LayerOf {
		channels[code] = ofLayer[layer]
	}
	return channels
}

// Clearances returns, for each cell, how many voxels a ray may advance along every axis from
// anywhere in it without meeting a surface.
func (l *Labels) Clearances(channels [analysis.MaxCodes]uint8) []uint8 {
	var members [1 + Channels]codeSet
	for code, channel := range channels {
		members[channel].add(byte(code))
	}
	// A rim of empty cells stands for the outside, where surfaces close, and spares bounds checks.
	const empty = 1
	nx, ny, nz := l.Cells[0]+2, l.Cells[1]+2, l.Cells[2]+2
	padded := make([]int, 0, len(l.contents))
	kinds, distances := make([]uint8, nx*ny*nz), make([]uint8, nx*ny*nz)
	for n := range kinds {
		kinds[n], distances[n] = empty, uint8(255/l.Cell)
	}
	for n := range l.contents {
		at := ((n/(l.Cells[0]*l.Cells[1])+1)*ny+n/l.Cells[0]%l.Cells[1]+1)*nx + n%l.Cells[0] + 1
		padded, kinds[at] = append(padded, at), 0
		for channel := range members {
			if l.contents[n].meets(&members[channel]) {
				kinds[at] |= 1 << channel
			}
		}
	}
	for _, at := range padded {
		for _, step := range [...]int{-1, 1, -nx, nx, -nx * ny, nx * ny} {
			if kinds[at]&(kinds[at]-1) != 0 || kinds[at] != kinds[at+step] {
				distances[at] = 0
			}
		}
	}
	spread(distances, padded, nx, nx*ny)

	clearances := make([]uint8, len(padded))
	for n, at := range padded {
		clearances[n] = uint8(max(0, (int(distances[at])-1)*l.Cell-1))
	}
	return clearances
}

// spread turns zeros into Chebyshev distances from them, in one sweep forward and one back.
func spread(distances []uint8, cells []int, row, layer int) {
	var earlier [13]int
	for n := range earlier {
		earlier[n] = (n/9-1)*layer + (n/3%3-1)*row + n%3 - 1
	}
	relax := func(at, sign int) {
		for _, step := range &earlier {
			distances[at] = min(distances[at], distances[at+sign*step]+1)
		}
	}
	for _, at := range cells {
		relax(at, 1)
	}
	for n := len(cells) - 1; n >= 0; n-- {
		relax(cells[n], -1)
	}
}

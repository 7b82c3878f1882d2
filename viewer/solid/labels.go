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

	contents []codeSet // of each of the grid's cells
}

// NewLabels reduces an atlas by leaving voxels out, as codes cannot be averaged.
func NewLabels(a *explore.Atlas, limits Limits) *Labels {
	l := &Labels{Atlas: a, Grid: a.Grid, Codes: a.Codes}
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
	dims, cells := l.Grid.Dims, NewCells(l.Grid)
	l.contents = make([]codeSet, cells.Count())
	slice.InBands(cells.Dims[2], func(first, end int) {
		for row := first * cells.Side * dims[1]; row < min(end*cells.Side, dims[2])*dims[1]; row++ {
			line := l.contents[(row/dims[1]/cells.Side*cells.Dims[1]+row%dims[1]/cells.Side)*cells.Dims[0]:]
			for cell, codes := 0, l.Codes[row*dims[0]:][:dims[0]]; len(codes) > 0; cell++ {
				n := min(cells.Side, len(codes))
				for _, code := range codes[:n] {
					line[cell].add(code)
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

// Fillings returns those of the grid's cells, given what [ChannelsOf] returns.
func (l *Labels) Fillings(channels [analysis.MaxCodes]uint8) []Filling {
	var members [1 + Channels]codeSet
	for code, channel := range channels {
		members[channel].add(byte(code))
	}
	fillings := make([]Filling, len(l.contents))
	for n := range fillings {
		var kinds uint8
		for channel := range members {
			if l.contents[n].meets(&members[channel]) {
				kinds |= 1 << channel
			}
		}
		if fillings[n].some = kinds >> 1; kinds&(kinds-1) == 0 {
			fillings[n].all = kinds >> 1
		}
	}
	return fillings
}

package mesh

import (
	"voxroom/internal/analysis"
	"voxroom/internal/parallel"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// brick is the size, in voxels, of the boxes whose codes are listed.
var brick = [3]int{16, 8, 8}

// codeSet has a bit for each code.
type codeSet [analysis.MaxCodes / 64]uint64

func newCodeSet(member *[analysis.MaxCodes]bool) (set codeSet) {
	for code, in := range member {
		set[code/64] |= asBit(in) << (code % 64)
	}
	return set
}

func (s *codeSet) meets(t *codeSet) bool { return s[0]&t[0]|s[1]&t[1]|s[2]&t[2]|s[3]&t[3] != 0 }

func asBit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Codes is an analysis's array of codes, with the set of codes in each brick. Build it once, and
// ask it for many surfaces.
type Codes struct {
	header volume.Header
	codes  []byte
	bricks level
	sets   []codeSet
}

// NewCodes indexes one code for each point of a grid.
func NewCodes(grid volume.Grid, codes []byte) *Codes {
	c := &Codes{header: volume.Header{Dims: grid.Dims, Geometry: grid.Geometry(), Thickness: grid.Steps[2].Norm()}, codes: codes}
	for axis, size := range grid.Dims {
		c.bricks.dims[axis] = (size + brick[axis] - 1) / brick[axis]
	}
	c.sets = make([]codeSet, c.bricks.dims[0]*c.bricks.dims[1]*c.bricks.dims[2])
	across := c.bricks.dims[0]
	parallel.Each(len(c.sets)/across, func(row int) {
		for n := row * across; n < (row+1)*across; n++ {
			var present [analysis.MaxCodes]bool
			box := c.bounds(n)
			for k := box.Low[2]; k < box.High[2]; k++ {
				for j := box.Low[1]; j < box.High[1]; j++ {
					for _, code := range codes[(k*grid.Dims[1]+j)*grid.Dims[0]:][box.Low[0]:box.High[0]] {
						present[code] = true
					}
				}
			}
			c.sets[n] = newCodeSet(&present)
		}
	})
	return c
}

// Surface returns the surface of the voxels whose codes are members. Of each row it reads the
// stretch whose bricks hold any.
func (c *Codes) Surface(member *[analysis.MaxCodes]bool, finish Finish) (*Mesh, error) {
	in := newCodeSet(member)
	var stretches []structure.Box
	var all structure.Box
	for row, across := 0, c.bricks.dims[0]; row < len(c.sets); row += across {
		first, last := row, row+across-1
		for first <= last && !c.sets[first].meets(&in) {
			first++
		}
		for first < last && !c.sets[last].meets(&in) {
			last--
		}
		if first <= last {
			stretch := c.bounds(first).Union(c.bounds(last))
			stretches, all = append(stretches, stretch), all.Union(stretch)
		}
	}
	if all.Empty() {
		return &Mesh{}, nil
	}
	f, members := newField(&c.header, all.Low, all.High), newPicker(member)
	parallel.Each(len(stretches), func(n int) { c.fill(f, stretches[n], members) })
	return f.surface(finish)
}

// fill sets the field's bits for the members in a box, whose rows have none outside it.
func (c *Codes) fill(f *field, box structure.Box, members *picker) {
	skipped := (box.Low[0] - f.low[0]) / 64
	first, dims := f.low[0]+64*skipped, c.header.Dims
	count := box.High[0] - first
	words := make([]uint64, (count+63)/64)
	for k := box.Low[2]; k < box.High[2]; k++ {
		for j := box.Low[1]; j < box.High[1]; j++ {
			members.pick(words, c.codes[(k*dims[1]+j)*dims[0]+first:], count)
			line, carry := f.bits[f.lineStart(j, k)+skipped:], uint64(0)
			for n, word := range words { // the margin moves them up by one
				line[n], carry = word<<1|carry, word>>63
			}
			if carry != 0 {
				line[len(words)] = carry
			}
		}
	}
}

func (c *Codes) bounds(n int) (box structure.Box) {
	for axis, at := range c.bricks.cell(n) {
		box.Low[axis], box.High[axis] = at*brick[axis], min((at+1)*brick[axis], c.header.Dims[axis])
	}
	return box
}

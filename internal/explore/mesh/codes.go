package mesh

import (
	"voxroom/internal/analysis"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

const brickWidth = 16

// brick is the size, in voxels, of the boxes whose codes are listed.
var brick = [3]int{brickWidth, 8, 8}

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
	c.eachBrick(func(n int, low, high [3]int) {
		var present [analysis.MaxCodes]bool
		for k := low[2]; k < high[2]; k++ {
			for j := low[1]; j < high[1]; j++ {
				for _, code := range codes[(k*grid.Dims[1]+j)*grid.Dims[0]:][low[0]:high[0]] {
					present[code] = true
				}
			}
		}
		c.sets[n] = newCodeSet(&present)
	})
	return c
}

// Surface returns the surface of the voxels whose codes are members. It reads no brick that holds
// none of them, or nothing else.
func (c *Codes) Surface(member *[analysis.MaxCodes]bool, finish Finish) (*Mesh, error) {
	in := newCodeSet(member)
	out := codeSet{^in[0], ^in[1], ^in[2], ^in[3]}
	low, high := c.header.Dims, [3]int{}
	for n := range c.sets {
		if c.sets[n].meets(&in) {
			from, to := c.bounds(n)
			for axis := range low {
				low[axis], high[axis] = min(low[axis], from[axis]), max(high[axis], to[axis])
			}
		}
	}
	if high[0] == 0 {
		return &Mesh{}, nil
	}
	f := newField(&c.header, low, high)
	var bit [analysis.MaxCodes]uint64
	for code, is := range member {
		bit[code] = asBit(is)
	}
	c.eachBrick(func(n int, low, high [3]int) {
		if !c.sets[n].meets(&in) {
			return
		}
		mixed, x, width := c.sets[n].meets(&out), uint(low[0]-f.low[0]+1), high[0]-low[0]
		for k := low[2]; k < high[2]; k++ {
			word, voxel := f.lineStart(low[1], k)+int(x/64), (k*c.header.Dims[1]+low[1])*c.header.Dims[0]+low[0]
			for range high[1] - low[1] {
				inside := uint64(1)<<(width&63) - 1
				if mixed {
					inside = members(c.codes[voxel:voxel+width], &bit)
				}
				f.bits[word] |= inside << (x % 64)
				if spill := inside >> (64 - x%64); spill != 0 {
					f.bits[word+1] |= spill
				}
				word, voxel = word+f.words, voxel+c.header.Dims[0]
			}
		}
	})
	return f.surface(finish)
}

// members returns a bit for each code, the first lowest.
func members(codes []byte, bit *[analysis.MaxCodes]uint64) (inside uint64) {
	if len(codes) < brickWidth {
		for n, code := range codes {
			inside |= bit[code] << n
		}
		return inside
	}
	four := func(n int) uint64 { return bit[codes[n]] + 2*bit[codes[n+1]] + 4*(bit[codes[n+2]]+2*bit[codes[n+3]]) }
	return four(0) | four(4)<<4 | four(8)<<8 | four(12)<<12
}

func (c *Codes) bounds(n int) (low, high [3]int) {
	for axis, at := range c.bricks.cell(n) {
		low[axis], high[axis] = at*brick[axis], min((at+1)*brick[axis], c.header.Dims[axis])
	}
	return low, high
}

// eachBrick visits all bricks in parallel, but those that share rows in turn.
func (c *Codes) eachBrick(visit func(n int, low, high [3]int)) {
	across := c.bricks.dims[0]
	parallel.Each(len(c.sets)/across, func(row int) {
		low, high := c.bounds(row * across)
		for n := row * across; n < (row+1)*across; n++ {
			visit(n, low, high)
			low[0], high[0] = high[0], min(high[0]+brick[0], c.header.Dims[0])
		}
	})
}

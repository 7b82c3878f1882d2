package mesh

import (
	"math/bits"
	"slices"
	"sync"

	"voxroom/internal/parallel"
)

// A block is 64 cubes wide, as a word is, and blockSide deep and high.
const blockSide = 8

// marcher runs marching cubes over a field, a word of 64 cubes at a time. Each lattice point owns
// the vertices on its three edges towards +x, +y and +z, so no vertex is made twice.
type marcher struct {
	*field
	cases *[256]cubeCase
	steps *[256]step
	// firsts holds, for each word, the number of its first vertex on an edge along x, y and z.
	firsts [][3]uint32
	mesh   Mesh
}

// strip is 64 cubes in a row, some of which the surface crosses.
type strip struct {
	word    int
	y, z    float32
	cuts    [3]uint64 // the strip's own edges that carry a vertex, along each axis
	cubes   uint8     // how many are crossed
	lastToo bool      // the 64th is one of them
}

// crossings is what a block holds of the surface.
type crossings struct {
	strips []strip
	inside []uint8 // for each crossed cube, the set of its corners that are inside
}

// march returns the field's surface, in lattice coordinates.
func (f *field) march() (*Mesh, error) {
	hand := asBit(f.leftHanded)
	m := &marcher{field: f, cases: &cases()[hand], steps: &steps()[hand]}
	base := newLevel([3]int{f.words, (f.rows + blockSide - 2) / blockSide, (len(f.origins) + blockSide - 2) / blockSide})
	found := make([]crossings, len(base.counts))
	parallel.Each(base.dims[1]*base.dims[2], func(row int) {
		var strips [blockSide * blockSide]strip
		var inside [64 * blockSide * blockSide]uint8
		for n := row * f.words; n < (row+1)*f.words; n++ {
			if c, count := m.classify(base.cell(n), strips[:0], &inside); count.triangles > 0 {
				found[n], base.counts[n] = crossings{slices.Clone(c.strips), slices.Clone(c.inside)}, count
			}
		}
	})
	sums := newPyramid(base)
	if sums.total().triangles > MaxTriangles {
		return nil, ErrTooLarge
	}
	blocks := sums.compact()
	m.firsts = make([][3]uint32, len(f.bits))
	var clearing sync.WaitGroup // new memory is cleared on one core, so the others go ahead
	clearing.Go(func() { m.mesh.Triangles = make([][3]uint32, sums.total().triangles) })
	m.mesh.Vertices = make([][3]float32, sums.total().vertices)
	parallel.Each(len(blocks), func(n int) {
		b := blocks[n]
		m.writeVertices(found[b.index].strips, b.start.vertices)
	})
	clearing.Wait()
	parallel.Each(len(blocks), func(n int) {
		b := blocks[n]
		m.writeTriangles(found[b.index], m.mesh.Triangles[b.start.triangles:][:base.counts[b.index].triangles])
	})
	return &m.mesh, nil
}

// classify finds a block's crossings, in the memory given, and counts what they will make.
func (m *marcher) classify(cell [3]int, strips []strip, inside *[64 * blockSide * blockSide]uint8) (crossings, tally) {
	up, over := m.words, m.words*m.rows
	cubes, count := 0, tally{}
	for z := cell[2] * blockSide; z < min((cell[2]+1)*blockSide, len(m.origins)-1); z++ {
		for y := cell[1] * blockSide; y < min((cell[1]+1)*blockSide, m.rows-1); y++ {
			// a to d are the lattice rows at (y, z), (y+1, z), (y, z+1) and (y+1, z+1). The last cube's
			// far corners are the lowest bits of their next words, e to h.
			w := z*over + y*up + cell[0]
			a, b, c, d := m.bits[w], m.bits[w+up], m.bits[w+over], m.bits[w+up+over]
			e, f, g, h := m.bits[w+1], m.bits[w+up+1], m.bits[w+over+1], m.bits[w+up+over+1]
			some, all := a|b|c|d, a&b&c&d
			crossed := (some | some>>1 | (e|f|g|h)<<63) &^ (all & (all>>1 | (e&f&g&h)<<63))
			if crossed == 0 {
				continue
			}
			s := strip{w, float32(y), float32(z), [3]uint64{a ^ (a>>1 | e<<63), a ^ b, a ^ c}, uint8(bits.OnesCount64(crossed)), crossed>>63 == 1}
			strips = append(strips, s)
			count.vertices += bits.OnesCount64(s.cuts[0]) + bits.OnesCount64(s.cuts[1]) + bits.OnesCount64(s.cuts[2])
			beyond := uint8(e&1<<1 | f&1<<3 | g&1<<5 | h&1<<7)
			for ; crossed != 0; crossed, cubes = crossed&(crossed-1), cubes+1 {
				x := bits.TrailingZeros64(crossed) & 63
				inside[cubes] = uint8(a>>x&3 | b>>x&3<<2 | c>>x&3<<4 | d>>x&3<<6)
			}
			if s.lastToo {
				inside[cubes-1] |= beyond
			}
		}
	}
	for _, corners := range inside[:cubes] {
		count.triangles += int(m.cases[corners].count)
	}
	return crossings{strips, inside[:cubes]}, count
}

func (m *marcher) writeVertices(strips []strip, n int) {
	vertices, left := m.mesh.Vertices, float32(64*(strips[0].word%m.words))
	for i := range strips {
		s := &strips[i]
		for axis, cut := range &s.cuts {
			m.firsts[s.word][axis] = uint32(n)
			half := &halfSteps[axis]
			for x, y, z := left+half[0], s.y+half[1], s.z+half[2]; cut != 0; cut, n = cut&(cut-1), n+1 {
				v := &vertices[n]
				v[0], v[1], v[2] = x+float32(bits.TrailingZeros64(cut)), y, z
			}
		}
	}
}

var halfSteps = [3][3]float32{{0.5, 0, 0}, {0, 0.5, 0}, {0, 0, 0.5}}

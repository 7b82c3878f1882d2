package mesh

import (
	"math/bits"

	"voxroom/internal/parallel"
)

// A block is 64 cubes wide, as a word is, and blockSide deep and high.
const blockSide = 8

// marcher runs marching cubes over a field, a word of 64 cubes at a time. Each lattice point owns
// the vertices on its three edges towards +x, +y and +z, so no vertex is made twice.
type marcher struct {
	*field
	cases *[256]cubeCase
	// firsts holds, for each word, the number of its first vertex on an edge along x, y and z.
	firsts [][3]uint32
	mesh   Mesh
}

// march returns the field's surface, in lattice coordinates.
func (f *field) march() (*Mesh, error) {
	m := &marcher{field: f, cases: &cases()[0]}
	if f.leftHanded {
		m.cases = &cases()[1]
	}
	base := newLevel([3]int{f.words, (f.rows + blockSide - 2) / blockSide, (len(f.origins) + blockSide - 2) / blockSide})
	parallel.Each(base.dims[1]*base.dims[2], func(row int) {
		for n := row * f.words; n < (row+1)*f.words; n++ {
			base.counts[n] = m.count(base.cell(n))
		}
	})
	sums := newPyramid(base)
	if sums.total().triangles > MaxTriangles {
		return nil, ErrTooLarge
	}
	blocks := sums.compact()
	m.firsts = make([][3]uint32, len(f.bits))
	m.mesh = Mesh{Vertices: make([][3]float32, sums.total().vertices), Triangles: make([][3]uint32, sums.total().triangles)}
	parallel.Each(len(blocks), func(n int) { m.writeVertices(blocks[n]) })
	parallel.Each(len(blocks), func(n int) { m.writeTriangles(blocks[n]) })
	return &m.mesh, nil
}

// strip is 64 cubes in a row.
type strip struct {
	word, y, z int
	// a to d are the lattice rows at (y, z), (y+1, z), (y, z+1) and (y+1, z+1).
	a, b, c, d uint64
	// beyond holds the last cube's far corners, which lie in the next words, as they count in its case.
	beyond uint64
	// crossed has a bit for each cube that the surface passes through.
	crossed uint64
}

// eachStrip visits the strips of a block that the surface passes through.
func (m *marcher) eachStrip(cell [3]int, visit func(strip)) {
	up, over := m.words, m.words*m.rows
	for z := cell[2] * blockSide; z < min((cell[2]+1)*blockSide, len(m.origins)-1); z++ {
		for y := cell[1] * blockSide; y < min((cell[1]+1)*blockSide, m.rows-1); y++ {
			w := z*over + y*up + cell[0]
			a, b, c, d := m.bits[w], m.bits[w+up], m.bits[w+over], m.bits[w+up+over]
			e, f, g, h := m.bits[w+1], m.bits[w+up+1], m.bits[w+over+1], m.bits[w+up+over+1]
			some, all := a|b|c|d, a&b&c&d
			if crossed := (some | some>>1 | (e|f|g|h)<<63) &^ (all & (all>>1 | (e&f&g&h)<<63)); crossed != 0 {
				visit(strip{w, y, z, a, b, c, d, e&1<<1 | f&1<<3 | g&1<<5 | h&1<<7, crossed})
			}
		}
	}
}

// inside returns the set of cube x's corners that are inside.
func (s *strip) inside(x int) uint8 {
	x &= 63
	corners := s.a>>x&3 | s.b>>x&3<<2 | s.c>>x&3<<4 | s.d>>x&3<<6
	if x == 63 {
		corners |= s.beyond
	}
	return uint8(corners)
}

// cuts returns, for each axis, the strip's own edges that carry a vertex.
func (s *strip) cuts() [3]uint64 {
	return [3]uint64{s.a ^ (s.a>>1 | s.beyond>>1<<63), s.a ^ s.b, s.a ^ s.c}
}

func (m *marcher) count(cell [3]int) (t tally) {
	m.eachStrip(cell, func(s strip) {
		for _, cut := range s.cuts() {
			t.vertices += bits.OnesCount64(cut)
		}
		triangles := 0
		for left := s.crossed; left != 0; left &= left - 1 {
			triangles += int(m.cases[s.inside(bits.TrailingZeros64(left))].count)
		}
		t.triangles += triangles
	})
	return t
}

func (m *marcher) writeVertices(b block) {
	next := b.start.vertices
	m.eachStrip(b.cell, func(s strip) {
		vertices, n := m.mesh.Vertices, next
		for axis, cut := range s.cuts() {
			m.firsts[s.word][axis] = uint32(n)
			p := [3]float32{float32(64 * b.cell[0]), float32(s.y), float32(s.z)}
			p[axis] += 0.5
			for x, y, z := p[0], p[1], p[2]; cut != 0; cut, n = cut&(cut-1), n+1 {
				v := &vertices[n]
				v[0], v[1], v[2] = x+float32(bits.TrailingZeros64(cut)), y, z
			}
		}
		next = n
	})
}

func (m *marcher) writeTriangles(b block) {
	next, up, over := b.start.triangles, m.words, m.words*m.rows
	m.eachStrip(b.cell, func(s strip) {
		triangles, n := m.mesh.Triangles, next
		first := m.firsts[s.word:]
		// The vertex that each edge of the current cube has, if it has one.
		on := [16]uint32{first[0][0], first[up][0], first[over][0], first[up+over][0], first[0][1], first[over][1], first[0][2], first[up][2]}
		for left := s.crossed; left != 0; left &= left - 1 {
			x := bits.TrailingZeros64(left)
			c := &m.cases[s.inside(x)]
			on[8], on[9], on[10], on[11] = on[4]+uint32(c.cut[4]), on[5]+uint32(c.cut[5]), on[6]+uint32(c.cut[6]), on[7]+uint32(c.cut[7])
			if x == 63 {
				on[8], on[9], on[10], on[11] = first[1][1], first[over+1][1], first[1][2], first[up+1][2]
			}
			for t := range c.count {
				edges, triangle := &c.triangles[t], &triangles[n]
				triangle[0], triangle[1], triangle[2] = on[edges[0]&15], on[edges[1]&15], on[edges[2]&15]
				n++
			}
			on[0], on[1], on[2], on[3] = on[0]+uint32(c.cut[0]), on[1]+uint32(c.cut[1]), on[2]+uint32(c.cut[2]), on[3]+uint32(c.cut[3])
			on[4], on[5], on[6], on[7] = on[8], on[9], on[10], on[11]
		}
		next = n
	})
}

package mesh

import "sync"

// step is a cube's case in the form that takes a walk along a strip. The walk knows the next vertex
// on each of the edges 0–7. That on edge e ≥ 8 is the next on e − 4, once any on e − 4 itself is passed.
type step = [40]uint32

// The parts of a step: for each corner of its triangles an edge and what to add to its vertex; the
// number of triangles; and how far the cube moves each edge's vertex on.
const stepEdges, stepCount, stepOffsets, stepCuts = 0, 15, 16, 32

var steps = sync.OnceValue(func() *[2][256]step {
	all := new([2][256]step)
	for hand := range all {
		for corners, c := range &cases()[hand] {
			s := &all[hand][corners]
			s[stepCount] = uint32(c.count)
			copy(s[stepCuts:], c.cut[:])
			for n := range 3 * int(c.count) {
				if s[stepEdges+n] = uint32(c.triangles[n/3][n%3]); s[stepEdges+n] >= 8 {
					s[stepEdges+n] -= 4
					s[stepOffsets+n] = c.cut[s[stepEdges+n]]
				}
			}
		}
	}
	return all
})

// connectPlain writes the triangles of successive crossed cubes, moves on past them, and returns how many it wrote.
func connectPlain(triangles [][3]uint32, cubes []uint8, steps *[256]step, on *[8]uint32) (written int) {
	for _, corners := range cubes {
		s := &steps[corners]
		for t := range s[stepCount] {
			for corner := range uint32(3) {
				triangles[written][corner] = on[s[stepEdges+3*t+corner]%8] + s[stepOffsets+3*t+corner]
			}
			written++
		}
		for edge := range on {
			on[edge] += s[stepCuts+edge]
		}
	}
	return written
}

func (m *marcher) writeTriangles(found crossings, triangles [][3]uint32) {
	up, over, on := m.words, m.words*m.rows, new([8]uint32)
	for i := range found.strips {
		s := &found.strips[i]
		first, cubes := m.firsts[s.word:], found.inside[:s.cubes-uint8(asBit(s.lastToo))]
		on[0], on[1], on[2], on[3] = first[0][0], first[up][0], first[over][0], first[up+over][0]
		on[4], on[5], on[6], on[7] = first[0][1], first[over][1], first[0][2], first[up][2]
		// The vector kernel writes into the five triangles after its last, which must be this block's.
		// Each later cube has one at least.
		if connectVector != nil && len(cubes) > 0 && len(found.inside)-len(cubes) >= 5 {
			triangles = triangles[connectVector(triangles, cubes, m.steps, on):]
		} else {
			triangles = triangles[connectPlain(triangles, cubes, m.steps, on):]
		}
		if s.lastToo { // its far edges belong to the next word
			edges := [12]uint32{8: first[1][1], first[over+1][1], first[1][2], first[up+1][2]}
			copy(edges[:], on[:])
			c := &m.cases[found.inside[len(cubes)]]
			for n, t := range c.triangles[:c.count] {
				triangles[n] = [3]uint32{edges[t[0]], edges[t[1]], edges[t[2]]}
			}
			triangles = triangles[c.count:]
		}
		found.inside = found.inside[s.cubes:]
	}
}

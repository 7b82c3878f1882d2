package mesh

import "math"

const (
	// smoothingSteps halves ripples that are about ten voxels long.
	smoothingSteps = 10
	// trace is the share of the staircase that stays, so that a speck never collapses and has normals.
	trace = 0.03
	// maxShift, in voxels along each axis, keeps a vertex between the two voxel centres that made it.
	maxShift = 0.48
)

// smooth takes the staircase out of a mesh in lattice coordinates. As in the paper, each vertex moves
// to the mean of its neighbours, again and again. That alone would shrink a small lesion to nothing,
// so each then moves back along its normal, by as much as its surroundings have sunk on average.
func (m *Mesh) smooth() {
	rings, stepped := m.rings(), m.Vertices
	points, spare := make([][3]float32, len(stepped)), make([][3]float32, len(stepped))
	rings.averagePoints(points, stepped)
	for range smoothingSteps - 1 {
		rings.averagePoints(spare, points)
		points, spare = spare, points
	}
	for v := range points {
		p, was := &points[v], &stepped[v]
		p[0], p[1], p[2] = p[0]+trace*(was[0]-p[0]), p[1]+trace*(was[1]-p[1]), p[2]+trace*(was[2]-p[2])
	}

	normals, sunk, spareSunk := spare, make([]float32, len(points)), make([]float32, len(points))
	inParts(len(points), func(first, end int) {
		for v := first; v < end; v++ {
			n, p, was := rings.normal(v, points), points[v], stepped[v]
			normals[v], sunk[v] = n, (was[0]-p[0])*n[0]+(was[1]-p[1])*n[1]+(was[2]-p[2])*n[2]
		}
	})
	for range smoothingSteps {
		rings.average(spareSunk, sunk)
		sunk, spareSunk = spareSunk, sunk
	}
	inParts(len(points), func(first, end int) {
		for v := first; v < end; v++ {
			for axis, was := range &stepped[v] {
				points[v][axis] = min(max(points[v][axis]+sunk[v]*normals[v][axis], was-maxShift), was+maxShift)
			}
		}
	})
	m.Vertices = points
}

// rings lists the triangles around vertex v from starts[v] up to starts[v+1], by their two other
// corners. In a closed mesh each neighbour of v is next in exactly one of them.
type rings struct{ starts, next, last []uint32 }

func (m *Mesh) rings() rings {
	r := rings{make([]uint32, len(m.Vertices)+2), make([]uint32, 3*len(m.Triangles)), make([]uint32, 3*len(m.Triangles))}
	for _, t := range m.Triangles {
		r.starts[t[0]+2]++
		r.starts[t[1]+2]++
		r.starts[t[2]+2]++
	}
	for v := 2; v < len(r.starts); v++ {
		r.starts[v] += r.starts[v-1]
	}
	add := func(v, next, last uint32) {
		at := r.starts[v+1]
		r.starts[v+1], r.next[at], r.last[at] = at+1, next, last
	}
	for _, t := range m.Triangles {
		add(t[0], t[1], t[2])
		add(t[1], t[2], t[0])
		add(t[2], t[0], t[1])
	}
	return r
}

func (r rings) averagePoints(dst, src [][3]float32) {
	inParts(len(src), func(first, end int) {
		for v := first; v < end; v++ {
			var x, y, z float32
			around := r.next[r.starts[v]:r.starts[v+1]]
			for _, n := range around {
				p := &src[n]
				x, y, z = x+p[0], y+p[1], z+p[2]
			}
			share, p := 1/float32(len(around)), &dst[v]
			p[0], p[1], p[2] = share*x, share*y, share*z
		}
	})
}

func (r rings) average(dst, src []float32) {
	inParts(len(src), func(first, end int) {
		for v := first; v < end; v++ {
			var sum float32
			around := r.next[r.starts[v]:r.starts[v+1]]
			for _, n := range around {
				sum += src[n]
			}
			dst[v] = sum / float32(len(around))
		}
	})
}

// normal returns the mean of the normals around a vertex, weighted by area, at length 1 or else 0.
func (r rings) normal(v int, points [][3]float32) [3]float32 {
	var x, y, z float32
	p := &points[v]
	for n := r.starts[v]; n < r.starts[v+1]; n++ {
		a, b := &points[r.next[n]], &points[r.last[n]]
		ax, ay, az, bx, by, bz := a[0]-p[0], a[1]-p[1], a[2]-p[2], b[0]-p[0], b[1]-p[1], b[2]-p[2]
		x, y, z = x+ay*bz-az*by, y+az*bx-ax*bz, z+ax*by-ay*bx
	}
	scale := 1 / (float32(math.Sqrt(float64(x*x+y*y+z*z))) + 1e-20)
	return [3]float32{scale * x, scale * y, scale * z}
}

package mesh

import (
	"math"
	"slices"
	"sync"

	"voxroom/internal/volume"
)

// A cube's corner is numbered x + 2y + 4z. Edges 0–3 run along x, edges 4–7 lie in the face x = 0,
// and edges 8–11 are their twins in the face x = 1.
var edgeCorners = [12][2]int{
	{0, 1}, {2, 3}, {4, 5}, {6, 7},
	{0, 2}, {4, 6}, {0, 4}, {2, 6},
	{1, 3}, {5, 7}, {1, 5}, {3, 7},
}

// faceCorners goes round each face counter-clockwise, as seen from outside the cube.
var faceCorners = [6][4]int{{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}}

// cubeCase is the surface in a cube with a given set of corners inside.
type cubeCase struct {
	count     uint8
	triangles [5][3]uint8 // as edges
	cut       [8]uint32   // 1 for each of the first eight edges that the surface crosses
}

// cases holds the 256 cases for a right-handed lattice, and then for a left-handed one. They are
// derived, so that two cubes always agree on the face between them.
var cases = sync.OnceValue(func() *[2][256]cubeCase {
	var tables [2][256]cubeCase
	for inside := range 256 {
		c := &tables[0][inside]
		for _, loop := range loops(inside) {
			triangles, _ := triangulate(loop)
			c.count += uint8(copy(c.triangles[c.count:], triangles))
		}
		for e := range c.cut {
			c.cut[e] = uint32((inside>>edgeCorners[e][0] ^ inside>>edgeCorners[e][1]) & 1)
		}
		tables[1][inside] = *c
		for t := range c.triangles {
			slices.Reverse(tables[1][inside].triangles[t][:])
		}
	}
	return &tables
})

// loops returns the outlines in which the surface meets the cube's faces, counter-clockwise from
// outside the structure. Inside corners that share only a diagonal stay apart, as objects do.
func loops(inside int) (outlines [][]uint8) {
	next := map[uint8]uint8{}
	for _, face := range faceCorners {
		in := func(n int) bool { return inside>>face[n%4]&1 == 1 }
		edge := func(n int) uint8 {
			a, b := face[n%4], face[(n+1)%4]
			return uint8(slices.Index(edgeCorners[:], [2]int{min(a, b), max(a, b)}))
		}
		for enter := range 4 {
			if !in(enter) && in(enter+1) {
				leave := enter + 1
				for in(leave + 1) {
					leave++
				}
				next[edge(enter)] = edge(leave)
			}
		}
	}
	for start := range uint8(len(edgeCorners)) {
		var loop []uint8
		for e := start; ; {
			following, open := next[e]
			if !open {
				break
			}
			delete(next, e)
			loop, e = append(loop, e), following
		}
		if loop != nil {
			outlines = append(outlines, loop)
		}
	}
	return outlines
}

// triangulate fills a loop with the triangles whose diagonals are shortest in all.
func triangulate(loop []uint8) (best [][3]uint8, length float64) {
	last := len(loop) - 1
	if last < 2 {
		return nil, 0
	}
	length = math.Inf(1)
	for apex := 1; apex < last; apex++ {
		left, leftLength := triangulate(loop[:apex+1])
		right, rightLength := triangulate(loop[apex:])
		if sum := leftLength + rightLength + diagonal(loop[:apex+1]) + diagonal(loop[apex:]); sum < length {
			best, length = slices.Concat(left, right, [][3]uint8{{loop[0], loop[apex], loop[last]}}), sum
		}
	}
	return best, length
}

// diagonal returns the length of the line that cuts off part of a loop. One that lies in a face
// counts as endless: the next cube might draw it too, and four triangles would share it.
func diagonal(part []uint8) float64 {
	if len(part) == 2 {
		return 0
	}
	a, b := midpoint(part[0]), midpoint(part[len(part)-1])
	for axis := range a {
		if a[axis] == b[axis] && a[axis] != 0.5 {
			return math.Inf(1)
		}
	}
	return a.Sub(b).Norm()
}

func midpoint(edge uint8) (p volume.Vec) {
	for axis := range p {
		p[axis] = float64(edgeCorners[edge][0]>>axis&1+edgeCorners[edge][1]>>axis&1) / 2
	}
	return p
}

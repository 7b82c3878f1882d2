package brain

import (
	"cmp"
	"math"
	"slices"

	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// balloon is a closed surface in patient space.
type balloon struct {
	points []volume.Vec
	faces  [][3]int   // anticlockwise from outside
	fans   [][][2]int // the far edge of each face at a point
}

// sphere returns the unit icosahedron with its faces quartered so many times.
func sphere(divisions int) *balloon {
	b := &balloon{}
	for n := range 12 {
		var corner volume.Vec
		corner[n%3], corner[(n+1)%3] = float64(n/3%2*2-1), float64(n/6*2-1)*math.Phi
		b.points = append(b.points, corner.Unit())
	}
	near := func(i, j int) bool { return i != j && b.points[i].Dot(b.points[j]) > 0 }
	for n := range 12 * 12 * 12 {
		i, j, k := n/144, n/12%12, n%12
		if i < j && i < k && near(i, j) && near(j, k) && near(k, i) && b.points[i].Cross(b.points[j]).Dot(b.points[k]) > 0 {
			b.faces = append(b.faces, [3]int{i, j, k})
		}
	}
	for range divisions {
		b.divide()
		for n, point := range b.points {
			b.points[n] = point.Unit()
		}
	}
	return b
}

// divide cuts each face into four.
func (b *balloon) divide() {
	middles := map[[2]int]int{}
	middle := func(i, j int) int {
		edge := [2]int{min(i, j), max(i, j)}
		if _, known := middles[edge]; !known {
			middles[edge], b.points = len(b.points), append(b.points, b.points[i].Add(b.points[j]).Scale(0.5))
		}
		return middles[edge]
	}
	var faces [][3]int
	for _, f := range b.faces {
		x, y, z := middle(f[0], f[1]), middle(f[1], f[2]), middle(f[2], f[0])
		faces = append(faces, [3]int{f[0], x, z}, [3]int{f[1], y, x}, [3]int{f[2], z, y}, [3]int{x, y, z})
	}
	b.faces, b.fans = faces, make([][][2]int, len(b.points))
	for _, f := range faces {
		for n, point := range f {
			b.fans[point] = append(b.fans[point], [2]int{f[(n+1)%3], f[(n+2)%3]})
		}
	}
}

func (b *balloon) normal(n int) volume.Vec {
	var x, y, z float64
	for _, edge := range b.fans[n] { // around a closed fan, the point's own position cancels
		p, q := &b.points[edge[0]], &b.points[edge[1]]
		x, y, z = x+p[1]*q[2]-p[2]*q[1], y+p[2]*q[0]-p[0]*q[2], z+p[0]*q[1]-p[1]*q[0]
	}
	return volume.Vec{x, y, z}.Unit()
}

// inflate grows a small sphere to the surface of the brain. Few points do most of the way, which
// also carries them over the ventricles.
func inflate(h *head) *balloon {
	b := sphere(3)
	for n, point := range b.points {
		b.points[n] = h.centre.Add(point.Scale(coreRadius))
	}
	b.settle(h, 200)
	b.divide()
	b.settle(h, 80)
	return b
}

// settle moves every point so many times: towards the middle of its neighbours along the surface,
// towards it across the surface where that is sharply bent, and in or out as the image says.
func (b *balloon) settle(h *head, rounds int) {
	const (
		sharp, gentle = 1 / 3.33, 1 / 10.0 // curvatures, per mm, that are smoothed wholly and hardly
		pace          = 0.05               // of an edge's length
	)
	next := make([]volume.Vec, len(b.points))
	for range rounds {
		var length float64
		for n, point := range b.points {
			length += point.Sub(b.points[b.fans[n][0][0]]).Norm() / float64(len(b.points))
		}
		for n, point := range b.points {
			var x, y, z float64
			for _, edge := range b.fans[n] {
				p := &b.points[edge[0]]
				x, y, z = x+p[0], y+p[1], z+p[2]
			}
			normal, toMiddle := b.normal(n), volume.Vec{x, y, z}.Scale(1/float64(len(b.fans[n]))).Sub(point)
			across := toMiddle.Dot(normal)
			curvature := 2 * math.Abs(across) / (length * length)
			stiffness := (1 + math.Tanh(6*(curvature-(sharp+gentle)/2)/(sharp-gentle))) / 2
			out := (stiffness-0.5)*across + pace*length*h.push(point, normal)
			next[n] = point.Add(toMiddle.Scale(0.5)).Add(normal.Scale(out))
		}
		b.points, next = next, b.points
	}
}

// shrunk returns the balloon with each point so many mm nearer to its centre.
func (b *balloon) shrunk(by float64) *balloon {
	var centre volume.Vec
	for _, point := range b.points {
		centre = centre.Add(point.Scale(1 / float64(len(b.points))))
	}
	inner := &balloon{faces: b.faces, fans: b.fans}
	for _, point := range b.points {
		inner.points = append(inner.points, point.Add(centre.Sub(point).Unit().Scale(by)))
	}
	return inner
}

// voxels returns those of a grid that the balloon winds around, from where its faces cross each row.
func (b *balloon) voxels(grid volume.Grid) *structure.Mask {
	type crossing struct {
		column float64
		turn   int
	}
	points := make([]volume.Vec, len(b.points))
	for n, point := range b.points {
		points[n] = grid.ToVoxel(point).Add(volume.Vec{0, 1e-5 * math.Pi, 1e-5 * math.E}) // so that no row meets an edge
	}
	rows := make([][]crossing, grid.Dims[1]*grid.Dims[2])
	for _, f := range b.faces {
		p, q, r := points[f[0]], points[f[1]], points[f[2]]
		span := func(axis int) (first, last int) {
			return max(0, int(math.Ceil(min(p[axis], q[axis], r[axis])))), min(grid.Dims[axis]-1, int(max(p[axis], q[axis], r[axis])))
		}
		for k, lastK := span(2); k <= lastK; k++ {
			for j, lastJ := span(1); j <= lastJ; j++ {
				at := volume.Vec{0, float64(j), float64(k)}
				area := func(from, to volume.Vec) float64 { return from.Sub(at).Cross(to.Sub(at))[0] }
				if u, v, w := area(q, r), area(r, p), area(p, q); u*v > 0 && u*w > 0 {
					row := &rows[k*grid.Dims[1]+j]
					*row = append(*row, crossing{(u*p[0] + v*q[0] + w*r[0]) / (u + v + w), cmp.Compare(u, 0)})
				}
			}
		}
	}
	builder := structure.NewBuilder(grid.Dims)
	for n, row := range rows {
		slices.SortFunc(row, func(x, y crossing) int { return cmp.Compare(x.column, y.column) })
		for i, winding := 1, 0; i < len(row); i++ {
			if winding += row[i-1].turn; winding != 0 {
				builder.Add(n%grid.Dims[1], n/grid.Dims[1], int(math.Ceil(row[i-1].column)), int(math.Ceil(row[i].column)))
			}
		}
	}
	return builder.Mask()
}

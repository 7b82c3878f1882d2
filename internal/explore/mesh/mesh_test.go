package mesh_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"voxroom/internal/explore/mesh"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

func header(grid volume.Grid) *volume.Header {
	return &volume.Header{Dims: grid.Dims, Geometry: grid.Geometry()}
}

func surface(t *testing.T, mask *structure.Mask, h *volume.Header, finish mesh.Finish) *mesh.Mesh {
	t.Helper()
	m, err := mesh.FromMask(mask, h, finish)
	if err != nil {
		t.Fatal(err)
	}
	if testing.Short() && len(m.Triangles) > 20_000 {
		return m
	}
	edges, used := map[[2]uint32]int{}, map[uint32]bool{}
	for _, triangle := range m.Triangles {
		for n, from := range triangle {
			edges[[2]uint32{from, triangle[(n+1)%3]}]++
			used[from] = true
		}
	}
	for edge, count := range edges {
		if back := edges[[2]uint32{edge[1], edge[0]}]; count != 1 || back != 1 {
			t.Fatalf("edge %v is walked %d times one way and %d the other", edge, count, back)
		}
	}
	if len(used) != len(m.Vertices) {
		t.Fatalf("%d of %d vertices are used", len(used), len(m.Vertices))
	}
	return m
}

// enclosed returns the signed volume inside a mesh, and its centre.
func enclosed(m *mesh.Mesh) (size float64, centre volume.Vec) {
	for _, triangle := range m.Triangles {
		p := m.Corners(triangle)
		cone := p[0].Cross(p[1]).Dot(p[2]) / 6
		size, centre = size+cone, centre.Add(p[0].Add(p[1]).Add(p[2]).Scale(cone/4))
	}
	return size, centre.Scale(1 / size)
}

// windings counts how often the mesh wraps a point, by the solid angles of its triangles.
func windings(m *mesh.Mesh, point volume.Vec) int {
	angle := 0.0
	for _, triangle := range m.Triangles {
		p := m.Corners(triangle)
		a, b, c := p[0].Sub(point).Unit(), p[1].Sub(point).Unit(), p[2].Sub(point).Unit()
		angle += 2 * math.Atan2(a.Cross(b).Dot(c), 1+a.Dot(b)+b.Dot(c)+c.Dot(a))
	}
	return int(math.Round(angle / (4 * math.Pi)))
}

func ball(h *volume.Header, centre volume.Vec, radius float64) *structure.Mask {
	return structure.Where(h.Dims, func(i, j, k int) bool {
		return h.Geometry.Position(float64(i), float64(j), k).Sub(centre).Norm() < radius
	})
}

func TestNoiseIsClosedAndWrapsItsOwnVoxels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, dims := range [][3]int{{1, 1, 1}, {62, 3, 2}, {63, 2, 3}, {64, 3, 1}, {131, 10, 18}} {
		for _, sign := range []float64{1, -1} {
			h := header(volume.Grid{Dims: dims, Origin: volume.Vec{5, -7, 9}, Steps: [3]volume.Vec{{0, sign, 0}, {0.6, 0, 0.8}, {2, 0.5, -1}}})
			labels := make([]bool, h.Voxels())
			for n := range labels {
				labels[n] = n == 0 || n == len(labels)-1 || random.IntN(2) == 0
			}
			mask := structure.FromLabels(dims, labels)[true]
			m := surface(t, mask, h, mesh.Stepped)
			for range min(30, 600_000/len(m.Triangles)) {
				i, j, k := random.IntN(dims[0]), random.IntN(dims[1]), random.IntN(dims[2])
				if got := windings(m, h.Geometry.Position(float64(i), float64(j), k)); got != 0 && got != 1 || (got == 1) != mask.At(i, j, k) {
					t.Fatalf("%v, sign %v: voxel %d,%d,%d is wrapped %d times", dims, sign, i, j, k, got)
				}
			}
		}
	}
}

func TestBallKeepsItsSizeAndPlaceOnTiltedUnevenSlices(t *testing.T) {
	h := header(volume.Grid{Dims: [3]int{70, 60, 40}, Steps: [3]volume.Vec{{-0.7, 0, 0}, {0, 0.8, -0.3}}})
	z := 0.0
	for k := range h.Geometry.Origins {
		h.Geometry.Origins[k], z = volume.Vec{10, 0, z}, z+1+float64(k/20)
	}
	centre := volume.Vec{-14, 23, 13}
	for _, finish := range []mesh.Finish{mesh.Stepped, mesh.Smooth} {
		size, middle := enclosed(surface(t, ball(h, centre, 15), h, finish))
		if share := size / (4 * math.Pi / 3 * 15 * 15 * 15); math.Abs(share-1) > 0.01 || middle.Sub(centre).Norm() > 0.1 {
			t.Errorf("smooth %v: %.3f of the volume, around %v", finish, share, middle)
		}
	}
}

func TestSmoothingRemovesStepsAndKeepsSmallThings(t *testing.T) {
	h, centre := header(volume.IndexGrid([3]int{50, 50, 50})), volume.Vec{24.3, 24.6, 25.1}
	// tilt returns the mean angle, in degrees, between the surface and the true sphere.
	tilt := func(m *mesh.Mesh) float64 {
		var sum, area float64
		for _, triangle := range m.Triangles {
			p := m.Corners(triangle)
			normal := p[1].Sub(p[0]).Cross(p[2].Sub(p[0]))
			sum += normal.Norm() * math.Acos(min(1, normal.Unit().Dot(p[0].Add(p[1]).Add(p[2]).Scale(1.0/3).Sub(centre).Unit())))
			area += normal.Norm()
		}
		return sum / area * 180 / math.Pi
	}
	for _, radius := range []float64{1.5, 2.5, 5, 20} {
		mask := ball(h, centre, radius)
		stepped, smooth := surface(t, mask, h, mesh.Stepped), surface(t, mask, h, mesh.Smooth)
		before, _ := enclosed(stepped)
		after, _ := enclosed(smooth)
		t.Logf("radius %v: %d voxels, %.1f stepped, %.1f smooth; tilt %.1f° and %.1f°", radius, mask.Count(), before, after, tilt(stepped), tilt(smooth))
		if radius > 2 && (math.Abs(after/before-1) > 0.05 || tilt(smooth) > tilt(stepped)/2) {
			t.Errorf("radius %v: the ball changed size, or kept its steps", radius)
		}
	}
	for _, size := range [][3]int{{1, 1, 1}, {1, 1, 30}, {2, 2, 30}, {1, 30, 30}} {
		thin := structure.FromBox(h.Dims, structure.Box{High: size})
		before, _ := enclosed(surface(t, thin, h, mesh.Stepped))
		if after, _ := enclosed(surface(t, thin, h, mesh.Smooth)); math.Abs(after/before-1) > 0.2 {
			t.Errorf("a box of %v went from %.2f to %.2f", size, before, after)
		}
	}
}

func TestSurfaceDoesNotBridgeMissingSlices(t *testing.T) {
	h := header(volume.IndexGrid([3]int{3, 3, 4}))
	h.Geometry.Origins[2][2], h.Geometry.Origins[3][2], h.Geometry.Holes = 10, 11, []int{1}
	m := surface(t, structure.FromBox(h.Dims, structure.Box{High: h.Dims}), h, mesh.Stepped)
	for z, want := range map[float64]int{-0.6: 0, 1.4: 1, 1.6: 0, 9.4: 0, 9.6: 1, 11.6: 0} {
		if got := windings(m, volume.Vec{1, 1, z}); got != want {
			t.Errorf("z = %v is wrapped %d times", z, got)
		}
	}
}

func TestCodesGiveTheSurfaceOfTheirMask(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	grid := volume.IndexGrid([3]int{151, 37, 29})
	codes := make([]byte, grid.Voxels())
	for n := range codes { // plain stretches, which fill whole bricks, between noisy ones
		if codes[n] = byte(n % 151 / 40 * 70); n/151%37 > 20 {
			codes[n] += byte(random.IntN(3))
		}
	}
	index := mesh.NewCodes(grid, codes)
	for _, chosen := range [][]byte{{70}, {1, 210, 212}, {0, 70, 140, 141}, {9}} {
		var member [256]bool
		for _, code := range chosen {
			member[code] = true
		}
		got, err := index.Surface(&member, mesh.Stepped)
		want := surface(t, structure.Where(grid.Dims, func(i, j, k int) bool { return member[codes[(k*37+j)*151+i]] }), header(grid), mesh.Stepped)
		if err != nil || !slices.Equal(centres(got), centres(want)) {
			t.Errorf("codes %v give another surface: %v", chosen, err)
		}
	}
}

func centres(m *mesh.Mesh) (sums []volume.Vec) {
	for _, triangle := range m.Triangles {
		p := m.Corners(triangle)
		sums = append(sums, p[0].Add(p[1]).Add(p[2]))
	}
	slices.SortFunc(sums, func(a, b volume.Vec) int { return slices.Compare(a[:], b[:]) })
	return sums
}

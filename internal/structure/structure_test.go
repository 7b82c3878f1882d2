package structure_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

var dims = [3]int{13, 7, 5}

// speckled returns a mask of random voxels, some of its slices empty, and the same as an array.
func speckled(random *rand.Rand) (*structure.Mask, []uint8) {
	dense := make([]uint8, dims[0]*dims[1]*dims[2])
	for slice := range slices.Chunk(dense, dims[0]*dims[1]) {
		share := max(0, 1.3*random.Float64()-0.3)
		for n := range slice {
			if random.Float64() < share {
				slice[n] = 1
			}
		}
	}
	return structure.Where(dims, func(i, j, k int) bool { return dense[(k*dims[1]+j)*dims[0]+i] == 1 }), dense
}

func TestSetOperationsAgreeWithArrays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		a, x := speckled(random)
		b, y := speckled(random)
		for result, rule := range map[*structure.Mask]func(p, q uint8) uint8{
			a.Union(b):     func(p, q uint8) uint8 { return p | q },
			a.Subtract(b):  func(p, q uint8) uint8 { return p &^ q },
			a.Intersect(b): func(p, q uint8) uint8 { return p & q },
		} {
			want, got := make([]uint8, len(x)), make([]uint8, len(x))
			for n := range want {
				want[n] = rule(x[n], y[n])
				if result.At(n%dims[0], n/dims[0]%dims[1], n/dims[0]/dims[1]) != (want[n] == 1) {
					t.Fatalf("voxel %d is wrong", n)
				}
			}
			if result.Fill(got, 1); !bytes.Equal(got, want) || result.Count() != bytes.Count(want, []byte{1}) {
				t.Fatalf("%d voxels %v, want %v", result.Count(), got, want)
			}
			if again := structure.FromLabels(dims, want)[1]; again != nil && (!again.Equal(result) || again.Bounds() != result.Bounds()) {
				t.Fatal("the same voxels make another mask")
			}
		}
	}
}

func TestChangedBoundsAnEdit(t *testing.T) {
	whole, cut := structure.FromBox(dims, structure.Box{High: dims}), structure.Box{Low: [3]int{2, 3, 1}, High: [3]int{5, 4, 3}}
	if box, changed := whole.Subtract(structure.FromBox(dims, cut)).Changed(whole); !changed || box != cut {
		t.Errorf("changed in %v, want %v", box, cut)
	}
	if _, changed := whole.Changed(whole.Union(structure.FromBox(dims, cut))); changed {
		t.Error("equal masks differ")
	}
}

func TestBinaryFormRoundTripsAndRefusesDamage(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		m, _ := speckled(random)
		data, _ := m.MarshalBinary()
		var back structure.Mask
		if err := back.UnmarshalBinary(data); err != nil || !back.Equal(m) {
			t.Fatalf("came back changed: %v", err)
		}
		for end := range data {
			if new(structure.Mask).UnmarshalBinary(data[:end]) == nil {
				t.Fatalf("took the first %d of %d bytes", end, len(data))
			}
			damaged := slices.Clone(data)
			damaged[end] = byte(random.UintN(256))
			if back.UnmarshalBinary(damaged) == nil && back.Bounds() != back.Bounds().Padded([3]int{}, back.Dims()) {
				t.Fatal("took voxels outside the volume")
			}
		}
	}
}

func TestFewBytesCannotClaimMuchMemory(t *testing.T) {
	const side, runs = 1 << 20, 200
	data := []byte("vxm1")
	for _, n := range []uint64{1, side, side, runs} {
		data = binary.AppendUvarint(data, n)
	}
	for range runs / 2 { // the first and the last row of a slice
		data = append(binary.AppendUvarint(append(data, 0, 1), side-2), 1)
	}
	if new(structure.Mask).UnmarshalBinary(data) == nil {
		t.Error("took a mask of a hundred million rows")
	}
}

func TestObjectsAreJoinedByFaces(t *testing.T) {
	box := func(low, high [3]int) *structure.Mask {
		return structure.FromBox(dims, structure.Box{Low: low, High: high})
	}
	arch := box([3]int{0, 0, 0}, [3]int{7, 2, 4}).Subtract(box([3]int{1, 0, 0}, [3]int{6, 2, 3}))
	corner := box([3]int{7, 2, 4}, [3]int{10, 3, 5})
	within := box([3]int{3, 0, 0}, [3]int{4, 1, 2})
	objects := arch.Union(corner).Union(within).Objects()
	if !slices.EqualFunc(objects, []*structure.Mask{arch, corner, within}, (*structure.Mask).Equal) {
		t.Errorf("found %d objects, or the wrong ones", len(objects))
	}
}

func TestCarryGoesByPatientPosition(t *testing.T) {
	m, _ := speckled(rand.New(rand.NewPCG(5, 6)))
	grid := volume.Grid{Dims: dims, Origin: volume.Vec{4, -9, 30}, Steps: [3]volume.Vec{{0.6, 0.8, 0}, {-0.8, 0.6, 0}, {0, 0, 3}}}
	// The same voxels, with rows for slices and the columns reversed.
	turned := volume.Grid{
		Dims: [3]int{dims[0], dims[2], dims[1]}, Origin: grid.ToPatient(volume.Vec{float64(dims[0] - 1), 0, 0}),
		Steps: [3]volume.Vec{grid.Steps[0].Scale(-1), grid.Steps[2], grid.Steps[1]},
	}
	got := m.Carry(&volume.New(grid, volume.Uint8).Header, &volume.New(turned, volume.Uint8).Header)
	if !got.Equal(structure.Where(turned.Dims, func(i, j, k int) bool { return m.At(dims[0]-1-i, k, j) })) {
		t.Error("the voxels moved")
	}
}

func TestUnevenSlicesComeBackFromTheGrid(t *testing.T) {
	m, _ := speckled(rand.New(rand.NewPCG(7, 8)))
	h := &volume.New(volume.IndexGrid(dims), volume.Uint8).Header
	for k, z := range []float64{0, 1, 2, 5, 8} {
		h.Geometry.Origins[k][2] = z
	}
	if even := m.OnGrid(h); even.Dims() != h.Grid().Dims || even.Dims() == dims || !even.FromGrid(h).Equal(m) {
		t.Errorf("the mask changed on its way through a grid of %v", even.Dims())
	}
}

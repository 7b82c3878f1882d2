package mesh

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"voxroom/internal/volume"
)

func TestPickingSetsTheBitsOfMembers(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for count := 1; count < 200; count++ {
		var member [256]bool
		codes, want := make([]byte, 256), make([]uint64, (count+63)/64)
		for n, code := range random.Perm(256) {
			if codes[n], member[code] = byte(code), random.IntN(2) == 0; n < count {
				want[n/64] |= asBit(member[code]) << (n % 64)
			}
		}
		for _, codes := range [][]byte{codes, codes[:count]} { // with no room after them, the plain loop runs
			got := slices.Repeat([]uint64{0xbad}, len(want))
			if newPicker(&member).pick(got, codes, count); !slices.Equal(got, want) {
				t.Fatalf("%d of %d codes give %x, want %x", count, len(codes), got, want)
			}
		}
	}
}

func TestVectorsChangeNoSurface(t *testing.T) {
	random, grid := rand.New(rand.NewPCG(7, 8)), volume.IndexGrid([3]int{150, 19, 11})
	codes := make([]byte, grid.Voxels())
	for n := range codes {
		codes[n] = byte(random.IntN(2 + n/3000*4))
	}
	index, member := NewCodes(grid, codes), &[256]bool{1: true}
	fast, _ := index.Surface(member, Stepped)
	pick, connect := pickVector, connectVector
	defer func() { pickVector, connectVector = pick, connect }()
	pickVector, connectVector = nil, nil
	if plain, err := index.Surface(member, Stepped); err != nil || len(plain.Triangles) == 0 || !reflect.DeepEqual(fast, plain) {
		t.Errorf("the plain loops give another surface: %v", err)
	}
}

package mesh

import (
	"math/rand/v2"
	"slices"
	"testing"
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

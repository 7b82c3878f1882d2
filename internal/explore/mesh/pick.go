package mesh

import "voxroom/internal/analysis"

// picker is a set of codes, as tables that a vector shuffle can look up. Code 128t + 16r + c is
// bit r of byte c in table t. The third table gives 2^r by a code's upper four bits.
type picker [3][16]byte

func newPicker(member *[analysis.MaxCodes]bool) *picker {
	p := new(picker)
	for code, in := range member {
		p[code/128][code%16] |= byte(asBit(in)) << (code / 16 % 8)
		p[2][code/16] = 1 << (code / 16 % 8)
	}
	return p
}

// pick fills words with a bit for each of the first count codes, lowest first, and then zeros.
// It may read the codes after those.
func (p *picker) pick(words []uint64, codes []byte, count int) {
	if pickVector == nil || len(codes) < 64*len(words) {
		p.pickPlain(words, codes[:count])
		return
	}
	pickVector(words, codes, (*[3][16]byte)(p))
	words[len(words)-1] &= ^uint64(0) >> (-count & 63)
}

func (p *picker) pickPlain(words []uint64, codes []byte) {
	clear(words)
	for n, code := range codes {
		words[n/64] |= uint64(p[code/128][code%16]>>(code/16%8)&1) << (n % 64)
	}
}

package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// eachVector visits the vectors in a run of floats by byte offset. The last overlaps the one before
// it if the run, which must hold at least one, does not divide evenly.
func (s isa) eachVector(bytes reg.Register, body func(offset reg.Register)) {
	offset, last, top, done := asm.GP64(), asm.GP64(), label(), label()
	asm.XORQ(offset, offset)
	asm.LEAQ(at(bytes).Offset(-s.bytes()), last)
	asm.Label(top)
	body(offset)
	asm.CMPQ(offset, last)
	asm.JEQ(operand.LabelRef(done))
	advance(s.bytes(), offset)
	asm.CMPQ(offset, last)
	asm.CMOVQGT(last, offset)
	asm.JMP(operand.LabelRef(top))
	asm.Label(done)
}

func (s isa) blend(kind string) {
	s.text("blend"+kind, "func(dst, src []float32, offsets []int32, weights []float32, taps, width int)")
	dst, src, offsets, weights := base("dst"), base("src"), base("offsets"), base("weights")
	remaining, taps, width := length("offsets"), number("taps"), stride("width")
	top := label()
	asm.Label(top)
	s.eachVector(width, func(offset reg.Register) {
		from, tap, result, next := asm.GP64(), asm.GP64(), s.zero(), label()
		asm.LEAQ(indexed(src, offset, 1), from)
		asm.XORQ(tap, tap)
		input := func() operand.Mem {
			p := asm.GP64()
			asm.MOVLQSX(indexed(offsets, tap, 4), p)
			return indexed(from, p, 4)
		}
		if kind == "Max" {
			asm.VMOVUPS(input(), result)
		}
		asm.Label(next)
		if kind == "Max" {
			asm.VMAXPS(input(), result, result)
		} else {
			weight := s.vec()
			asm.VBROADCASTSS(indexed(weights, tap, 4), weight)
			asm.VFMADD231PS(input(), weight, result)
		}
		asm.INCQ(tap)
		asm.CMPQ(tap, taps)
		asm.JLT(operand.LabelRef(next))
		asm.VMOVUPS(result, indexed(dst, offset, 1))
	})
	asm.ADDQ(width, dst)
	asm.LEAQ(indexed(offsets, taps, 4), offsets)
	asm.LEAQ(indexed(weights, taps, 4), weights)
	asm.SUBQ(taps, remaining)
	asm.JG(operand.LabelRef(top))
	finish()
}

func (s isa) pointwise() {
	s.text("pointwise", "func(dst, src, scale, shift, slopes, residual []float32, pixels, channels int)")
	dst, src, scale, shift, slopes, residual := base("dst"), base("src"), base("scale"), base("shift"), base("slopes"), base("residual")
	width, zero := stride("channels"), s.zero()
	countDown(number("pixels"), 1, func() {
		s.eachVector(width, func(offset reg.Register) {
			x := s.load(indexed(shift, offset, 1))
			asm.VFMADD231PS(indexed(src, offset, 1), s.load(indexed(scale, offset, 1)), x)
			ifGiven(residual, func() { asm.VADDPS(indexed(residual, offset, 1), x, x) })
			ifGiven(slopes, func() { s.prelu(x, zero, indexed(slopes, offset, 1)) })
			asm.VMOVUPS(x, indexed(dst, offset, 1))
		})
		asm.ADDQ(width, dst)
		asm.ADDQ(width, src)
		ifGiven(residual, func() { asm.ADDQ(width, residual) })
	})
	finish()
}

// Predicates of VCMPPS.
const (
	equal   = operand.U8(0)
	greater = operand.U8(14)
)

// choose sets dst to value in the lanes where a compares to b as the predicate says.
func (s isa) choose(dst, value, a reg.Register, predicate operand.U8, b reg.Register) {
	if s.lanes == avx512.lanes {
		mask := asm.K()
		asm.VCMPPS(predicate, b, a, mask)
		asm.VBLENDMPS(value, dst, mask, dst)
		return
	}
	mask := s.vec()
	asm.VCMPPS(predicate, b, a, mask)
	asm.VBLENDVPS(mask, value, dst, dst)
}

// reduce returns v's lanes combined, in every lane.
func (s isa) reduce(v reg.Register, combine func(...operand.Op)) reg.VecVirtual {
	result, other := s.load(v), s.vec()
	const swapHalves, swapPairs = operand.U8(0x4e), operand.U8(0xb1)
	if s.lanes == avx512.lanes {
		asm.VSHUFF32X4(swapHalves, result, result, other)
		combine(other, result, result)
		asm.VSHUFF32X4(swapPairs, result, result, other)
	} else {
		asm.VPERM2F128(operand.U8(1), result, result, other)
	}
	combine(other, result, result)
	for _, order := range []operand.U8{swapHalves, swapPairs} {
		asm.VPERMILPS(order, result, other)
		combine(other, result, result)
	}
	return result
}

// argmax keeps the best score of each lane beside its index, as a float.
func (s isa) argmax() {
	iota := asm.GLOBL("lanes"+s.name, asm.RODATA|asm.NOPTR)
	for lane := range s.lanes {
		asm.DATA(4*lane, operand.F32(lane))
	}
	s.text("argmax", "func(dst []uint8, scores []float32, width int)")
	dst, scores, width := base("dst"), base("scores"), number("width")
	first, step, none := s.load(iota), s.splat(float32(s.lanes)), s.splat(256)
	countDown(length("dst"), 1, func() {
		best, where, index := s.load(at(scores)), s.load(first), s.load(first)
		countDown(clone(width), s.lanes, func() {
			score := s.load(at(scores))
			s.choose(where, index, score, greater, best)
			asm.VMAXPS(score, best, best)
			asm.VADDPS(step, index, index)
			advance(s.bytes(), scores)
		})
		winners := s.load(none)
		s.choose(winners, where, best, equal, s.reduce(best, asm.VMAXPS))
		code := asm.GP32()
		asm.VCVTTSS2SI(s.reduce(winners, asm.VMINPS).AsX(), code)
		asm.MOVB(code.As8(), at(dst))
		asm.INCQ(dst)
	})
	finish()
}

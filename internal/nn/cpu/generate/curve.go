package main

import (
	"unsafe"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"voxroom/internal/nn"
)

// lookUp returns the entries of a table of 32 floats.
func (s isa) lookUp(table operand.Mem, index reg.Register) reg.VecVirtual {
	if s.lanes == avx512.lanes {
		entries := s.load(table)
		asm.VPERMT2PS(table.Offset(s.bytes()), index, entries)
		return entries
	}
	// Bits 3 and 4 of the index, moved into the sign, choose among the table's quarters.
	quarters := make([]reg.VecVirtual, 4)
	for i := range quarters {
		quarters[i] = s.vec()
		asm.VPERMPS(table.Offset(i*s.bytes()), index, quarters[i])
	}
	sign := s.vec()
	asm.VPSLLD(operand.U8(28), index, sign)
	asm.VBLENDVPS(sign, quarters[1], quarters[0], quarters[0])
	asm.VBLENDVPS(sign, quarters[3], quarters[2], quarters[2])
	asm.VPSLLD(operand.U8(27), index, sign)
	asm.VBLENDVPS(sign, quarters[2], quarters[0], quarters[0])
	return quarters[0]
}

func (s isa) curve() {
	s.text("curve", "func(dst, src, gate, table []float32)")
	dst, src, gate, table, bytes := base("dst"), base("src"), base("gate"), at(base("table")), length("dst")
	asm.SHLQ(operand.U8(2), bytes)
	var layout nn.Curve
	low, high := s.vec(), s.vec()
	asm.VBROADCASTSS(table.Offset(int(unsafe.Offsetof(layout.Low))), low)
	asm.VBROADCASTSS(table.Offset(int(unsafe.Offsetof(layout.High))), high)
	zero, reach, last := s.zero(), s.splat(nn.CurveReach), s.splat(nn.CurvePieces-1)
	s.eachVector(bytes, func(offset reg.Register) {
		x, piece := s.load(indexed(src, offset, 1)), s.vec()
		const down = operand.U8(9)
		if s.lanes == avx512.lanes {
			asm.VRNDSCALEPS(down, x, piece)
		} else {
			asm.VROUNDPS(down, x, piece)
		}
		asm.VADDPS(reach, piece, piece)
		asm.VMAXPS(zero, piece, piece)
		asm.VMINPS(last, piece, piece)
		asm.VCVTTPS2DQ(piece, piece)
		asm.VSUBPS(s.lookUp(table.Offset(int(unsafe.Offsetof(layout.Origins))), piece), x, x)
		term := func(k int) reg.VecVirtual { return s.lookUp(table.Offset(4*k*nn.CurvePieces), piece) }
		y := term(nn.CurveTerms - 1)
		for k := nn.CurveTerms - 2; k >= 0; k-- {
			asm.VFMADD213PS(term(k), x, y)
		}
		asm.VMAXPS(y, low, y)
		asm.VMINPS(y, high, y)
		ifGiven(gate, func() { asm.VMULPS(indexed(gate, offset, 1), y, y) })
		asm.VMOVUPS(y, indexed(dst, offset, 1))
	})
	finish()
}

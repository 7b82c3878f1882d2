package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tagMask is the low bits of a score, which give way to the number of its vector of centroids.
const tagMask = 31

// quantise returns the largest sum of squares that any lane meets in any one pixel.
func (s isa) quantise() {
	s.text("quantise", "func(dst []int16, src, shift []float32, scale float32, pixels, dstStride int) float32")
	dst, src, shift, width, dstStride := base("dst"), base("src"), base("shift"), length("shift"), number("dstStride")
	asm.SHLQ(operand.U8(2), width)
	scale, largest := s.vec(), s.zero()
	asm.VBROADCASTSS(asm.Load(asm.Param("scale"), asm.XMM()), scale)
	countDown(number("pixels"), 1, func() {
		squares := s.zero()
		s.eachVector(width, func(offset reg.Register) {
			x, half := s.difference(s.load(indexed(src, offset, 1)), indexed(shift, offset, 1)), clone(offset)
			asm.VMULPS(scale, x, x)
			asm.VFMADD231PS(x, x, squares)
			asm.VCVTPS2DQ(x, x)
			asm.SHRQ(operand.U8(1), half)
			if s.lanes == avx512.lanes {
				asm.VPMOVDW(x, x.AsY())
				asm.VMOVDQU(x.AsY(), indexed(dst, half, 1))
				return
			}
			high := asm.XMM()
			asm.VEXTRACTI128(operand.U8(1), x, high)
			asm.VPACKSSDW(high, x.AsX(), high)
			asm.VMOVDQU(high, indexed(dst, half, 1))
		})
		asm.VMAXPS(largest, squares, largest)
		asm.ADDQ(width, src)
		asm.LEAQ(indexed(dst, dstStride, 2), dst)
	})
	asm.Store(s.reduce(largest, asm.VMAXPS).AsX(), asm.ReturnIndex(0))
	finish()
}

// score writes a kernel that multiplies pairs of 16-bit integers, for blocks of six pixels and some
// vectors of centroids, and keeps each lane's best tagged score.
func (s isa) score(vectors int) {
	s.text(fmt.Sprint("score", vectors*s.lanes), "func(best []int32, pixels, centroids []int16, bias, tags []int32, count, pairs int)")
	best, pixels, rowBytes := base("best"), base("pixels"), stride("pairs")
	stride3, stride5 := asm.GP64(), asm.GP64()
	asm.LEAQ(indexed(rowBytes, rowBytes, 2), stride3)
	asm.LEAQ(indexed(rowBytes, rowBytes, 4), stride5)
	loadVectors := func(p reg.Register) (l line) {
		for v := range vectors {
			l = append(l, s.load(at(p).Offset(v*s.bytes())))
		}
		return l
	}
	countDown(number("count"), 6, func() {
		p, centroids, bias := clone(pixels), base("centroids"), base("bias")
		reach := sixRows(p, rowBytes, stride3, stride5)
		sums := make([]line, len(reach))
		for m := range sums {
			sums[m] = loadVectors(bias)
		}
		countDown(number("pairs"), 1, func() {
			weights := loadVectors(centroids)
			for m, row := range sums {
				pair := s.vec()
				asm.VPBROADCASTD(reach[m], pair)
				for v, sum := range row {
					s.multiplyPairs(weights[v], pair, sum)
				}
			}
			advance(4, p)
			advance(vectors*s.bytes(), centroids)
		})
		tags, kept := base("tags"), s.splatInt(^tagMask)
		for v := range vectors {
			tag := s.vec()
			asm.VPBROADCASTD(at(tags).Offset(4*v), tag)
			for _, row := range sums {
				if s.lanes == avx512.lanes {
					const andThenOr = operand.U8(0xea)
					asm.VPTERNLOGD(andThenOr, tag, kept, row[v])
				} else {
					asm.VPAND(kept, row[v], row[v])
					asm.VPOR(tag, row[v], row[v])
				}
				if v > 0 {
					asm.VPMAXSD(row[v], row[0], row[0])
				}
			}
		}
		for _, row := range sums {
			asm.VPMAXSD(at(best), row[0], row[0])
			asm.VMOVUPS(row[0], at(best))
			advance(s.bytes(), best)
		}
		asm.LEAQ(indexed(pixels, stride3, 2), pixels)
	})
	finish()
}

func (s isa) multiplyPairs(a, b, sum reg.Register) {
	if s.lanes == avx512.lanes {
		asm.VPDPWSSD(a, b, sum)
		return
	}
	product := s.vec()
	asm.VPMADDWD(a, b, product)
	asm.VPADDD(product, sum, sum)
}

func (s isa) splatInt(value int32) reg.VecVirtual {
	r, v := asm.GP32(), s.vec()
	asm.MOVL(operand.I32(value), r)
	asm.VMOVD(r, v.AsX())
	asm.VPBROADCASTD(v.AsX(), v)
	return v
}

// winner turns each pixel's best tagged scores into its code, and resets them.
func (s isa) winner() {
	s.text("winner", "func(dst []uint8, best []int32)")
	dst, best, lowest := base("dst"), base("best"), s.splatInt(-1<<31)
	countDown(length("dst"), 1, func() {
		scores, lanes, code := s.load(at(best)), asm.GP32(), asm.GP32()
		top := s.reduce(scores, asm.VPMAXSD)
		if s.lanes == avx512.lanes {
			mask := asm.K()
			asm.VPCMPEQD(top, scores, mask)
			asm.KMOVW(mask, lanes)
		} else {
			asm.VPCMPEQD(top, scores, scores)
			asm.VMOVMSKPS(scores, lanes)
		}
		asm.TZCNTL(lanes, lanes)
		asm.VMOVD(top.AsX(), code)
		asm.NOTL(code)
		asm.IMUL3L(operand.U8(s.lanes), code, code) // all but the tag leaves the low byte
		asm.ADDL(lanes, code)
		asm.MOVB(code.As8(), at(dst))
		asm.VMOVUPS(lowest, at(best))
		asm.INCQ(dst)
		advance(s.bytes(), best)
	})
	finish()
}

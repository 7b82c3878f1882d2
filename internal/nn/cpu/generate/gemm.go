package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// gemm writes a kernel that keeps a block of rows × vectors of the product in registers.
func (s isa) gemm(rows, vectors int) {
	s.text(fmt.Sprintf("gemm%dx%d", rows, vectors*s.lanes),
		"func(c, a, b, ahead, bias, slopes, residual []float32, offsets []int32, rows, cStride, aStride, bStride, residualStride int)")
	a, c, residual, remaining := base("a"), base("c"), base("residual"), number("rows")
	aStride, ahead := stride("aStride"), base("ahead")

	countDown(remaining, rows, func() {
		sums := make([][]reg.VecVirtual, rows)
		bias := base("bias")
		for m := range sums {
			for v := range vectors {
				sums[m] = append(sums[m], s.load(at(bias).Offset(v*s.bytes())))
			}
		}
		s.accumulate(sums, a, aStride, ahead)

		// eachRow visits the block beside the same block of another matrix, and steps past it.
		eachRow := func(matrix, stride reg.Register, visit func(sum reg.VecVirtual, other operand.Mem)) {
			for _, row := range sums {
				for v, sum := range row {
					visit(sum, at(matrix).Offset(v*s.bytes()))
				}
				asm.ADDQ(stride, matrix)
			}
		}
		ifGiven(residual, func() {
			eachRow(residual, stride("residualStride"), func(sum reg.VecVirtual, other operand.Mem) { asm.VADDPS(other, sum, sum) })
		})
		slopes := base("slopes")
		ifGiven(slopes, func() {
			zero := s.zero()
			for v := range vectors {
				slope := s.load(at(slopes).Offset(v * s.bytes()))
				for _, row := range sums {
					s.prelu(row[v], zero, slope)
				}
			}
		})
		eachRow(c, stride("cStride"), func(sum reg.VecVirtual, other operand.Mem) { asm.VMOVUPS(sum, other) })

		block := asm.GP64()
		asm.IMUL3Q(operand.U8(rows), aStride, block)
		asm.ADDQ(block, a)
	})
	finish()
}

// sixRows reaches six rows from one pointer, through the addressing modes.
func sixRows(p, stride, stride3, stride5 reg.Register) []operand.Mem {
	return []operand.Mem{at(p), indexed(p, stride, 1), indexed(p, stride, 2), indexed(p, stride3, 1), indexed(p, stride, 4), indexed(p, stride5, 1)}
}

// accumulate adds, for each k, a[row·stride + offsets[k]] times row k of b. Each k also fetches a
// line of what comes next.
func (s isa) accumulate(sums [][]reg.VecVirtual, a, aStride, ahead reg.Register) {
	offsets, depth, b, bStride := base("offsets"), length("offsets"), base("b"), stride("bStride")
	stride3, stride5 := asm.GP64(), asm.GP64()
	asm.LEAQ(indexed(aStride, aStride, 2), stride3)
	asm.LEAQ(indexed(aStride, aStride, 4), stride5)

	countDown(depth, 1, func() {
		p := asm.GP64()
		asm.MOVLQSX(at(offsets), p)
		asm.LEAQ(indexed(a, p, 4), p)
		weights := make([]reg.VecVirtual, len(sums[0]))
		for v := range weights {
			weights[v] = s.load(at(b).Offset(v * s.bytes()))
		}
		reach := sixRows(p, aStride, stride3, stride5)
		for m, row := range sums {
			if m == len(reach) {
				asm.LEAQ(indexed(p, stride3, 2), p)
			}
			value := s.vec()
			asm.VBROADCASTSS(reach[m%len(reach)], value)
			for v, sum := range row {
				asm.VFMADD231PS(weights[v], value, sum)
			}
		}
		ifGiven(ahead, func() {
			asm.PREFETCHT1(at(ahead))
			advance(64, ahead)
		})
		advance(4, offsets)
		asm.ADDQ(bStride, b)
	})
}

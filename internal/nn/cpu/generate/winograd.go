package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// maskRow is the bits of a tile's mask for each of its rows.
const maskRow = 8

type line = []reg.VecVirtual

// ifInside runs body if the mask has the bit of pixel (i, j) of a tile.
func ifInside(mask reg.Register, i, j int, body func()) {
	skip := label()
	asm.BTQ(operand.U8(i*maskRow+j), mask)
	asm.JCC(operand.LabelRef(skip))
	body()
	asm.Label(skip)
}

func (s isa) sum(a, b operand.Op) reg.VecVirtual {
	v := s.vec()
	asm.VADDPS(b, a, v)
	return v
}

func (s isa) difference(a, b operand.Op) reg.VecVirtual {
	v := s.vec()
	asm.VSUBPS(b, a, v)
	return v
}

// plus returns a + factor·b.
func (s isa) plus(a reg.Register, factor float32, b reg.Register) reg.VecVirtual {
	v := s.splat(factor)
	asm.VFMADD213PS(a, b, v)
	return v
}

// spread6 returns Bᵀd for the points 0, ±1, ±2 and ∞, using up d.
func (s isa) spread6(d line) line {
	two, four := s.splat(2), s.splat(4)
	c, e := s.difference(d[4], d[2]), s.difference(d[3], d[1])
	asm.VSUBPS(d[2], d[0], d[0])
	asm.VFMADD213PS(c, four, d[0]) // 4d0 − 5d2 + d4
	asm.VSUBPS(d[3], d[5], d[5])
	asm.VFNMADD231PS(e, four, d[5])    // 4d1 − 5d3 + d5
	asm.VFNMADD231PS(d[2], four, d[4]) // d4 − 4d2
	asm.VFNMADD231PS(d[1], four, d[3]) // d3 − 4d1
	minus := s.load(c)
	asm.VFNMADD231PS(e, two, minus)
	asm.VFMADD231PS(e, two, c)
	return line{d[0], s.sum(d[4], d[3]), s.difference(d[4], d[3]), c, minus, d[5]}
}

// spread8 is the same with the points ±½ too. A point's row of Bᵀ is the polynomial whose roots are
// all other finite points.
func (s isa) spread8(d line) line {
	result := line{s.plus(s.difference(d[6], d[0]), 5.25, s.difference(d[2], d[4]))}
	infinite := s.plus(s.difference(d[7], d[1]), 5.25, s.difference(d[3], d[5]))
	even, odd := s.plus(s.sum(d[6], d[2]), -4.25, d[4]), s.plus(s.sum(d[5], d[1]), -4.25, d[3])
	result = append(result, s.sum(even, odd), s.difference(even, odd))
	// x⁴ + ax² + b has the roots of the other two pairs.
	for _, c := range []struct{ point, a, b float32 }{{2, -1.25, 0.25}, {0.5, -5, 4}} {
		even, odd = s.plus(s.plus(d[6], c.a, d[4]), c.b, d[2]), s.plus(s.plus(d[5], c.a, d[3]), c.b, d[1])
		result = append(result, s.plus(even, c.point, odd), s.plus(even, -c.point, odd))
	}
	return append(result, infinite)
}

// collect returns Aᵀm: output i is Σ pⁱ·m_p over the finite points, and the last also takes m_∞.
func (s isa) collect(m line, outputs int) line {
	var pairs [2]line // the sums, then the differences, of the values at ±p
	for i := 1; i+1 < len(m); i += 2 {
		pairs[0], pairs[1] = append(pairs[0], s.sum(m[i], m[i+1])), append(pairs[1], s.difference(m[i], m[i+1]))
	}
	y := line{m[0]}
	for _, sum := range pairs[0] {
		y[0] = s.sum(y[0], sum)
	}
	for i := 1; i < outputs; i++ {
		y = append(y, pairs[i%2][0])
		for pair, value := range pairs[i%2][1:] {
			y[i] = s.plus(y[i], float32(math.Pow([]float64{2, 0.5}[pair], float64(i))), value)
		}
	}
	y[outputs-1] = s.sum(y[outputs-1], m[len(m)-1])
	return y
}

// scratch returns cache-line-aligned stack memory for one tile of vectors.
func (s isa) scratch(side int) func(i, j int) operand.Mem {
	p := asm.GP64()
	asm.LEAQ(asm.AllocLocal(side*side*s.bytes()+64).Offset(63), p)
	asm.ANDQ(operand.I8(-64), p)
	return func(i, j int) operand.Mem { return at(p).Offset((i*side + j) * s.bytes()) }
}

func (s isa) loadLine(length int, from func(n int) operand.Mem) line {
	l := make(line, length)
	for n := range l {
		l[n] = s.load(from(n))
	}
	return l
}

// winogradIn writes a kernel that applies a transform along both axes of a square of inputs.
func (s isa) winogradIn(name string, side, inputs int, transform func(d line) line) {
	s.text(name, "func(dst, src []float32, origin, ahead, down, across, dstStride, channels int, inside uint64)")
	tile := s.scratch(side)
	dst, src, channels, inside := base("dst"), base("src"), number("channels"), number("inside")
	asm.ADDQ(stride("origin"), src)
	ahead, down, across, dstStride := stride("ahead"), stride("down"), stride("across"), stride("dstStride")

	countDown(channels, s.lanes, func() {
		row := clone(src)
		for i := range inputs {
			p, d := clone(row), make(line, inputs)
			for j := range d {
				d[j] = s.zero()
				ifInside(inside, i, j, func() { asm.VMOVUPS(at(p), d[j]) })
				asm.PREFETCHT0(indexed(p, ahead, 1))
				asm.ADDQ(across, p)
			}
			for j, v := range transform(d) {
				asm.VMOVUPS(v, tile(i, j))
			}
			asm.ADDQ(down, row)
		}
		p := clone(dst)
		for j := range side {
			for _, v := range transform(s.loadLine(inputs, func(i int) operand.Mem { return tile(i, j) })) {
				asm.VMOVUPS(v, at(p))
				asm.ADDQ(dstStride, p)
			}
		}
		advance(s.bytes(), src, dst)
	})
	finish()
}

func (s isa) winogradOut(side, outputs int) {
	s.text(fmt.Sprintf("winogradOut%dof%d", outputs, side),
		"func(dst, src, bias, slopes, residual []float32, ahead, down, across, srcStride, residualDown, channels int, inside uint64)")
	tile := s.scratch(side)
	channels, inside, across, offset := number("channels"), number("inside"), stride("across"), asm.GP64()
	asm.XORQ(offset, offset)
	shifted := func(param string) reg.Register {
		p := base(param)
		asm.ADDQ(offset, p)
		return p
	}

	countDown(channels, s.lanes, func() {
		src, srcStride := shifted("src"), stride("srcStride")
		for j := range side {
			m := make(line, side)
			for i := range m {
				m[i] = s.load(at(src))
				asm.ADDQ(srcStride, src)
			}
			for i, v := range s.collect(m, outputs) {
				asm.VMOVUPS(v, tile(i, j))
			}
		}
		bias, slopes := s.load(at(shifted("bias"))), base("slopes")
		dst, down, residual, residualDown := shifted("dst"), stride("down"), base("residual"), stride("residualDown")
		for i := range outputs {
			y := s.collect(s.loadLine(side, func(j int) operand.Mem { return tile(i, j) }), outputs)
			eachPixel := func(p reg.Register, visit func(v reg.VecVirtual, pixel operand.Mem)) {
				for j, v := range y {
					ifInside(inside, i, j, func() { visit(v, at(p)) })
					asm.ADDQ(across, p)
				}
			}
			for _, v := range y {
				asm.VADDPS(bias, v, v)
			}
			ifGiven(residual, func() {
				p := clone(residual)
				asm.ADDQ(offset, p)
				ahead := stride("ahead")
				eachPixel(p, func(v reg.VecVirtual, pixel operand.Mem) {
					asm.VADDPS(pixel, v, v)
					asm.PREFETCHT0(indexed(pixel.Base, ahead, 1))
				})
				asm.ADDQ(residualDown, residual)
			})
			ifGiven(slopes, func() {
				slope, zero := s.load(indexed(slopes, offset, 1)), s.zero()
				for _, v := range y {
					s.prelu(v, zero, slope)
				}
			})
			ahead := stride("ahead")
			eachPixel(clone(dst), func(v reg.VecVirtual, pixel operand.Mem) {
				asm.VMOVUPS(v, pixel)
				asm.PREFETCHT0(indexed(pixel.Base, ahead, 1))
			})
			asm.ADDQ(down, dst)
		}
		advance(s.bytes(), offset)
	})
	finish()
}

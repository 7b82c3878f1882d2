package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// side is the size of a transformed tile: one value for each of the points 0, ±1, ±2 and ∞.
const side = 6

// lookAhead is how many bytes along each row of a plane are fetched early. The processor follows
// only so many rows by itself.
const lookAhead = 1024

type line = []reg.VecVirtual

// ifInside runs body if the mask has the bit of pixel (i, j) of a tile.
func ifInside(mask reg.Register, i, j int, body func()) {
	skip := label()
	asm.BTQ(operand.U8(i*side+j), mask)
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

// spread returns Bᵀd, using up d.
func (s isa) spread(d line, two, four reg.Register) line {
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

// collect returns Aᵀm: output i is Σ pⁱ·m_p over the finite points, and the last also takes m_∞.
func (s isa) collect(m line, outputs int, powersOfTwo line) line {
	even1, odd1 := s.sum(m[1], m[2]), s.difference(m[1], m[2])
	even2, odd2 := s.sum(m[3], m[4]), s.difference(m[3], m[4])
	y := line{s.sum(s.sum(m[0], even1), even2)}
	for i := 1; i < outputs; i++ {
		near, far := odd1, odd2
		if i%2 == 0 {
			near, far = even1, even2
		}
		if i == outputs-1 {
			y = append(y, s.sum(near, m[5]))
		} else {
			y = append(y, s.load(near))
		}
		asm.VFMADD231PS(far, powersOfTwo[i-1], y[i])
	}
	return y
}

// scratch returns cache-line-aligned stack memory for one tile of vectors.
func (s isa) scratch() func(i, j int) operand.Mem {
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
func (s isa) winogradIn(name string, inputs int, transform func(d line, two, four reg.Register) line) {
	s.text(name, "func(dst, src []float32, origin, down, across, dstStride, channels int, inside uint64)")
	tile := s.scratch()
	dst, src, channels, inside := base("dst"), base("src"), number("channels"), number("inside")
	asm.ADDQ(stride("origin"), src)
	down, across, dstStride := stride("down"), stride("across"), stride("dstStride")
	two, four := s.splat(2), s.splat(4)

	countDown(channels, s.lanes, func() {
		row := clone(src)
		for i := range inputs {
			p, d := clone(row), make(line, inputs)
			for j := range d {
				d[j] = s.zero()
				ifInside(inside, i, j, func() { asm.VMOVUPS(at(p), d[j]) })
				asm.PREFETCHT0(at(p).Offset(lookAhead))
				asm.ADDQ(across, p)
			}
			for j, v := range transform(d, two, four) {
				asm.VMOVUPS(v, tile(i, j))
			}
			asm.ADDQ(down, row)
		}
		p := clone(dst)
		for j := range side {
			for _, v := range transform(s.loadLine(inputs, func(i int) operand.Mem { return tile(i, j) }), two, four) {
				asm.VMOVUPS(v, at(p))
				asm.ADDQ(dstStride, p)
			}
		}
		advance(s.bytes(), src, dst)
	})
	finish()
}

func (s isa) winogradOut(outputs int) {
	s.text(fmt.Sprint("winogradOut", outputs),
		"func(dst, src, bias, slopes, residual []float32, down, across, srcStride, residualDown, channels int, inside uint64)")
	tile := s.scratch()
	channels, inside, across, offset := number("channels"), number("inside"), stride("across"), asm.GP64()
	asm.XORQ(offset, offset)
	powersOfTwo, zero := line{s.splat(2), s.splat(4), s.splat(8)}, s.zero()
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
			for i, v := range s.collect(m, outputs, powersOfTwo) {
				asm.VMOVUPS(v, tile(i, j))
			}
		}
		bias, slopes := s.load(at(shifted("bias"))), base("slopes")
		dst, down, residual, residualDown := shifted("dst"), stride("down"), base("residual"), stride("residualDown")
		for i := range outputs {
			y := s.collect(s.loadLine(side, func(j int) operand.Mem { return tile(i, j) }), outputs, powersOfTwo)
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
				eachPixel(p, func(v reg.VecVirtual, pixel operand.Mem) { asm.VADDPS(pixel, v, v) })
				asm.ADDQ(residualDown, residual)
			})
			ifGiven(slopes, func() {
				slope := s.load(indexed(slopes, offset, 1))
				for _, v := range y {
					s.prelu(v, zero, slope)
				}
			})
			eachPixel(clone(dst), func(v reg.VecVirtual, pixel operand.Mem) {
				asm.VMOVUPS(v, pixel)
				asm.PREFETCHT0(pixel.Offset(lookAhead))
			})
			asm.ADDQ(down, dst)
		}
		advance(s.bytes(), offset)
	})
	finish()
}

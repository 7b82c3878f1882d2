package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// evaluate returns Ad: the polynomial with two to four coefficients d at each point. At ∞ that is
// its last coefficient.
func (s isa) evaluate(d line) line {
	two, four := s.splat(2), s.splat(4)
	near, far := line{s.load(d[0]), s.load(d[1])}, line{s.load(d[0]), s.load(d[1])} // even and odd powers
	for i, higher := range d[2:] {
		asm.VADDPS(higher, near[i], near[i])
		asm.VFMADD231PS(higher, four, far[i])
	}
	asm.VMULPS(two, far[1], far[1])
	return line{
		d[0], s.sum(near[0], near[1]), s.difference(near[0], near[1]), s.sum(far[0], far[1]), s.difference(far[0], far[1]), d[len(d)-1],
	}
}

// unrectify takes only whole vectors of channels, as it would count an overlap twice.
func (s isa) unrectify() {
	s.text("unrectify", "func(delta, src, scale, shift, slopes, residual, sums []float32, pixels, channels int)")
	delta, src, scale, shift, slopes, residual := base("delta"), base("src"), base("scale"), base("shift"), base("slopes"), base("residual")
	width, zero, sums := stride("channels"), s.zero(), base("sums")
	countDown(number("pixels"), 1, func() {
		s.eachVector(width, func(offset reg.Register) {
			x, u, d := s.load(indexed(src, offset, 1)), s.load(indexed(shift, offset, 1)), s.load(indexed(delta, offset, 1))
			asm.VFMADD231PS(indexed(scale, offset, 1), x, u)
			ifGiven(residual, func() { asm.VADDPS(indexed(residual, offset, 1), u, u) })
			through := s.vec()
			asm.VMULPS(indexed(slopes, offset, 1), d, through)
			s.choose(through, d, u, greater, zero)
			asm.VMOVUPS(through, indexed(delta, offset, 1))

			first := asm.GP64()
			asm.LEAQ(indexed(sums, offset, 1), first)
			asm.VFMADD213PS(at(first), through, x)
			asm.VMOVUPS(x, at(first))
			asm.VMOVUPS(s.sum(through, indexed(first, width, 1)), indexed(first, width, 1))
			asm.VMINPS(u, zero, u)
			asm.VFMADD213PS(indexed(first, width, 2), d, u)
			asm.VMOVUPS(u, indexed(first, width, 2))
		})
		asm.ADDQ(width, delta)
		asm.ADDQ(width, src)
		ifGiven(residual, func() { asm.ADDQ(width, residual) })
	})
	finish()
}

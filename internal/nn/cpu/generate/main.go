// Command generate writes the CPU backend's assembly. Each kernel is described once, for vectors of
// either width. What the kernels compute is defined by their twins in plain.go.
package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// isa is a vector instruction set.
type isa struct {
	name  string
	lanes int
	vec   func() reg.VecVirtual
}

var (
	avx2   = isa{"AVX2", 8, asm.YMM}
	avx512 = isa{"AVX512", 16, asm.ZMM}
)

func main() {
	// The tallest blocks fill the registers with accumulators; the others finish a row.
	for _, shape := range []struct {
		isa
		vectors, rows int
	}{{avx2, 1, 12}, {avx2, 2, 6}, {avx512, 1, 12}, {avx512, 2, 12}, {avx512, 4, 6}} {
		for _, rows := range []int{shape.rows, 4, 1} {
			shape.gemm(rows, shape.vectors)
		}
	}
	for _, s := range []isa{avx2, avx512} {
		s.winogradIn("winogradIn6", 6, 6, s.spread6)
		s.winogradIn("winogradIn8", 8, 8, s.spread8)
		for outputs := 2; outputs <= 4; outputs++ {
			s.winogradOut(6, outputs)
			s.winogradOut(8, outputs+2)
			s.winogradIn(fmt.Sprint("winogradDelta", outputs), 6, outputs, s.evaluate)
		}
		s.blend("Sum")
		s.blend("Max")
		s.pointwise()
		s.curve()
		s.unrectify()
		s.argmax()
		s.quantise()
		s.score(s.lanes / 4)
		s.winner()
	}
	asm.Generate()
}

func (s isa) text(name, signature string) {
	asm.TEXT(name+s.name, 0, signature)
	asm.Pragma("noescape")
}

func (s isa) bytes() int { return 4 * s.lanes }

func (s isa) load(from operand.Op) reg.VecVirtual {
	v := s.vec()
	asm.VMOVUPS(from, v)
	return v
}

func (s isa) zero() reg.VecVirtual {
	v := s.vec()
	asm.VXORPS(v, v, v)
	return v
}

var constants = map[float32]operand.Mem{}

func (s isa) splat(value float32) reg.VecVirtual {
	if _, ok := constants[value]; !ok {
		constants[value] = asm.ConstData(fmt.Sprint("constant", len(constants)), operand.F32(value))
	}
	v := s.vec()
	asm.VBROADCASTSS(constants[value], v)
	return v
}

// prelu sets x to max(x, 0) + slope·min(x, 0).
func (s isa) prelu(x, zero reg.Register, slope operand.Op) {
	below := s.vec()
	asm.VMINPS(x, zero, below)
	asm.VMAXPS(x, zero, x)
	asm.VFMADD231PS(slope, below, x)
}

func base(param string) reg.Register   { return asm.Load(asm.Param(param).Base(), asm.GP64()) }
func length(param string) reg.Register { return asm.Load(asm.Param(param).Len(), asm.GP64()) }
func number(param string) reg.Register { return asm.Load(asm.Param(param), asm.GP64()) }

// stride loads a count of floats, as bytes.
func stride(param string) reg.Register {
	r := number(param)
	asm.SHLQ(operand.U8(2), r)
	return r
}

func clone(r reg.Register) reg.Register {
	c := asm.GP64()
	asm.MOVQ(r, c)
	return c
}

func at(r reg.Register) operand.Mem { return operand.Mem{Base: r} }

func indexed(r, index reg.Register, scale uint8) operand.Mem {
	return operand.Mem{Base: r, Index: index, Scale: scale}
}

var labels int

func label() string {
	labels++
	return fmt.Sprint("l", labels)
}

// ifGiven runs body unless the pointer is nil.
func ifGiven(pointer reg.Register, body func()) {
	skip := label()
	asm.TESTQ(pointer, pointer)
	asm.JZ(operand.LabelRef(skip))
	body()
	asm.Label(skip)
}

// countDown runs body, and takes step from count, until count is used up. It runs at least once.
func countDown(count reg.Register, step int, body func()) {
	top := label()
	asm.Label(top)
	body()
	asm.SUBQ(operand.U32(step), count)
	asm.JG(operand.LabelRef(top))
}

func advance(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		asm.ADDQ(operand.U32(bytes), p)
	}
}

func finish() {
	asm.VZEROUPPER()
	asm.RET()
}

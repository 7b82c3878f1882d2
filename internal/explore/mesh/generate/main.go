// Command generate writes the assembly twins of pickPlain and connectPlain.
package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	pick()
	connect()
	asm.Generate()
}

func pick() {
	asm.TEXT("pickAVX2", asm.NOSPLIT, "func(words []uint64, codes []byte, tables *[3][16]byte)")
	asm.Pragma("noescape")
	words, left := asm.Load(asm.Param("words").Base(), asm.GP64()), asm.Load(asm.Param("words").Len(), asm.GP64())
	codes, tables := asm.Load(asm.Param("codes").Base(), asm.GP64()), asm.Load(asm.Param("tables"), asm.GP64())
	var table [3]reg.VecVirtual
	for n := range table {
		table[n] = asm.YMM()
		asm.VBROADCASTI128(operand.Mem{Base: tables, Disp: 16 * n}, table[n])
	}
	nibble, top := everyByte(0x0f), everyByte(0x80)

	asm.Label("word")
	for half := range 2 {
		code, column, above, bit, picked := asm.YMM(), asm.YMM(), asm.YMM(), asm.YMM(), asm.GP32()
		asm.VMOVDQU(operand.Mem{Base: codes, Disp: 32 * half}, code)
		// A shuffle looks up by the low four bits, and gives 0 where the top one is set.
		asm.VPSHUFB(code, table[0], column)
		asm.VPXOR(code, top, above)
		asm.VPSHUFB(above, table[1], above)
		asm.VPOR(above, column, column)
		asm.VPSRLW(operand.Imm(4), code, bit)
		asm.VPAND(nibble, bit, bit)
		asm.VPSHUFB(bit, table[2], bit)
		asm.VPAND(bit, column, column)
		asm.VPCMPEQB(bit, column, column)
		asm.VPMOVMSKB(column, picked)
		asm.MOVL(picked, operand.Mem{Base: words, Disp: 4 * half})
	}
	asm.ADDQ(operand.Imm(64), codes)
	asm.ADDQ(operand.Imm(8), words)
	asm.DECQ(left)
	asm.JG(operand.LabelRef("word"))
	asm.VZEROUPPER()
	asm.RET()
}

func connect() {
	asm.TEXT("connectAVX2", asm.NOSPLIT, "func(triangles [][3]uint32, cubes []uint8, steps *[256][40]uint32, on *[8]uint32) int")
	asm.Pragma("noescape")
	triangles, cubes := asm.Load(asm.Param("triangles").Base(), asm.GP64()), asm.Load(asm.Param("cubes").Base(), asm.GP64())
	left, steps, onAt := asm.Load(asm.Param("cubes").Len(), asm.GP64()), asm.Load(asm.Param("steps"), asm.GP64()), asm.Load(asm.Param("on"), asm.GP64())
	on, written := asm.YMM(), asm.GP64()
	asm.VMOVDQU(operand.Mem{Base: onAt}, on)
	asm.XORQ(written, written)

	asm.Label("cube")
	step, count, at := asm.GP64(), asm.GP64(), asm.GP64()
	asm.MOVBQZX(operand.Mem{Base: cubes}, step)
	asm.IMUL3Q(operand.U32(4*40), step, step)
	asm.ADDQ(steps, step)
	asm.LEAQ(operand.Mem{Base: written, Index: written, Scale: 2}, at)
	for half := range 2 {
		indices := asm.YMM()
		asm.VMOVDQU(operand.Mem{Base: step, Disp: 32 * half}, indices)
		asm.VPERMD(on, indices, indices)
		asm.VPADDD(operand.Mem{Base: step, Disp: 64 + 32*half}, indices, indices)
		asm.VMOVDQU(indices, operand.Mem{Base: triangles, Index: at, Scale: 4, Disp: 32 * half})
	}
	asm.VPADDD(operand.Mem{Base: step, Disp: 128}, on, on)
	asm.MOVL(operand.Mem{Base: step, Disp: 60}, count.As32())
	asm.ADDQ(count, written)
	asm.INCQ(cubes)
	asm.DECQ(left)
	asm.JG(operand.LabelRef("cube"))
	asm.VMOVDQU(on, operand.Mem{Base: onAt})
	asm.Store(written, asm.ReturnIndex(0))
	asm.VZEROUPPER()
	asm.RET()
}

func everyByte(value uint32) reg.VecVirtual {
	scalar, vector := asm.GP32(), asm.YMM()
	asm.MOVL(operand.U32(value), scalar)
	asm.VMOVD(scalar, vector.AsX())
	asm.VPBROADCASTB(vector.AsX(), vector)
	return vector
}

package main

import (
	"golang.org/x/sys/cpu"

	"voxroom/bench/ops"
)

// Each of these does twelve vectors of multiply-adds a round, in registers.
func floats16(rounds int)
func integers32(rounds int)
func floats8(rounds int)
func integers16(rounds int)

// peaks returns the multiply-adds a second that one core can do in float32, and in the code search's type.
func peaks() (floats, search float64) {
	rate := func(lanes int, loop func(int)) float64 {
		const rounds = 1 << 20
		return float64(12*lanes*rounds) / ops.Fastest(func() { loop(rounds) })
	}
	switch {
	case cpu.X86.HasAVX512VNNI:
		return rate(16, floats16), rate(32, integers32)
	case cpu.X86.HasAVX512:
		return rate(16, floats16), rate(16, floats16)
	}
	return rate(8, floats8), rate(16, integers16)
}

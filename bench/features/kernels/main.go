//go:build amd64

// Command kernels prints each CPU kernel's share of what one core can do, as measured in the same run.
package main

import (
	"fmt"

	"voxroom/bench/ops"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
)

// side is that of a clinical slice on its working grid.
const side = 240

var backend = cpu.New(1)

func row(t ops.Timing, work, peak float64, unit string) {
	fmt.Printf("| %s | %.0f | %.0f | %s | %.0f%% |\n", t.Name, work/t.Seconds/1e9, peak/1e9, unit, 100*work/t.Seconds/peak)
}

func main() {
	fmt.Printf("\n### Kernels on one core with %s, on planes of %d×%d\n\n", backend.Instructions(), side, side)
	fmt.Println("| Kernel | Done | Peak | Unit | Share |\n|---|---|---|---|---|")
	const multiplyAdds = "G multiply-adds/s"
	bench := ops.Bench{Backend: backend, Side: side, Planes: 1, Rounds: 1}
	floats, search := peaks()
	for _, t := range bench.Convolutions() {
		saving := cpu.Saving(t.Kernel, t.Output)
		if saving > 1 {
			t.Name += fmt.Sprintf("; Winograd's 1/%.2g of the work", saving)
		}
		row(t, t.MultiplyAdds/saving, floats, multiplyAdds)
	}
	for _, t := range bench.Searches() {
		row(t, t.MultiplyAdds, search, multiplyAdds)
	}
	src, dst := nntest.Noise(1, side*side*ops.MoverChannels), make([]float32, side*side*ops.MoverChannels)
	copying := float64(8*len(src)) / ops.Fastest(func() { copy(dst, src) })
	for _, t := range bench.Movers() {
		row(t, t.Bytes, copying, "GB/s read and written")
	}
}

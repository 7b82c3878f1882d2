//go:build cuda

package main

import (
	"fmt"
	"slices"

	"voxroom/bench/ops"
	"voxroom/internal/nn"
)

// peaks is what the card does at best, as the peer measures it.
type peaks struct {
	MultiplyAdds, Bytes float64 // a second
}

const kernelSide, kernelPlanes = 512, 12

func timeKernels(backend nn.Backend) []ops.Timing {
	bench := ops.Bench{Backend: backend, Side: kernelSide, Planes: kernelPlanes, Rounds: 16}
	return slices.Concat(bench.Convolutions(), bench.Searches(), bench.Movers())
}

// printKernels holds each kernel against whichever peak it is nearer to.
func printKernels(timings []ops.Timing, peak *peaks) {
	fmt.Printf("\n| Kernel, on %d planes of %d×%d | T multiply-adds/s | GB/s | Share |\n|---|---|---|---|\n", kernelPlanes, kernelSide, kernelSide)
	if peak != nil {
		fmt.Printf("| Peaks: PyTorch's product of two 8192×8192 matrices, and its copy | %.0f | %.0f | |\n", peak.MultiplyAdds/1e12, peak.Bytes/1e9)
	}
	for _, t := range timings {
		multiplyAdds, bytes, share := t.MultiplyAdds/t.Seconds, t.Bytes/t.Seconds, "not measured"
		if peak != nil {
			share = fmt.Sprintf("%.0f%%", 100*max(multiplyAdds/peak.MultiplyAdds, bytes/peak.Bytes))
		}
		fmt.Printf("| %s | %.0f | %.0f | %s |\n", t.Name, multiplyAdds/1e12, bytes/1e9, share)
	}
}

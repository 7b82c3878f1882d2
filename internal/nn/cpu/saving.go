package cpu

import "voxroom/internal/nn"

// Saving returns how many times fewer multiplications a convolution's kernel does than its definition.
func Saving(kernel nn.Kernel) float64 {
	w, ok := kernel.(*winograd)
	if !ok {
		return 1
	}
	perAxis := float64(w.outputs*w.op.Axes[nn.X].Taps) / tileSide
	return perAxis * perAxis
}

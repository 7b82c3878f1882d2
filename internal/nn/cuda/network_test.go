package cuda

import (
	"slices"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
)

func TestNetworksAgreeWithTheCPU(t *testing.T) {
	for _, c := range nntest.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			backend := newBackend(t)
			c.Dims[nn.Z], c.Dims[nn.X] = 2, 37 // wide enough to be cut
			if backend.device.Multiprocessors() > 1 {
				c.Dims = [3]int{6, 291, 333} // a real card is given enough to keep it all busy
			}
			want, err := nntest.Run(cpu.New(0), c.Network, c.Dims, c.Input(), nn.TileBudget)
			must(t, err)
			whole, err := nntest.Run(backend, c.Network, c.Dims, c.Input(), nn.TileBudget)
			must(t, err)
			tiled, err := nntest.Run(backend, c.Network, c.Dims, c.Input(), 1)
			must(t, err)
			for i := range want {
				e := nntest.Error(whole[i], want[i])
				t.Logf("output %d is off by %.1e", i, e)
				if e > tolerance {
					t.Fail()
				}
				if !slices.Equal(tiled[i], whole[i]) {
					t.Errorf("tiles change output %d", i)
				}
			}
		})
	}
}

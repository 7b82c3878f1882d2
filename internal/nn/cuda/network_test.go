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
			c.Dims[nn.Z], c.Dims[nn.X] = 2, 37 // wide enough to be cut
			want, err := nntest.Run(cpu.Plain(), c.Network, c.Dims, c.Input(), nn.TileBudget)
			must(t, err)
			backend := newBackend(t)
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

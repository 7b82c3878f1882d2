package cuda

import (
	"io/fs"
	"os"
	"slices"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
	"voxroom/internal/nn/onnx"
)

// exported returns the U-Nets that PyTorch exported with free sizes, where the source tree is at hand.
func exported(t *testing.T) (cases []nntest.Case) {
	files := os.DirFS("../onnx/testdata/pytorch")
	names, err := fs.Glob(files, "*-script-dynamic.onnx")
	must(t, err)
	for _, name := range names {
		net, err := onnx.Read(files, name)
		must(t, err)
		cases = append(cases, nntest.Case{Name: name, Network: net, Dims: [3]int{2, 7, 37}})
	}
	return cases
}

func TestNetworksAgreeWithTheCPU(t *testing.T) {
	for _, c := range append(nntest.Cases(), exported(t)...) {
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
			backend.chunkBytes = 1 << 20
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

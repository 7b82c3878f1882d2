package nn_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
)

// meter adds up what is allocated.
type meter struct {
	nn.Backend
	allocated int
}

func (m *meter) Alloc(bytes int) (nn.Buffer, error) {
	m.allocated += bytes
	return m.Backend.Alloc(bytes)
}

func TestMemoryDoesNotGrowWithTheNumberOfSlices(t *testing.T) {
	for _, batch := range []int{1, 8} {
		allocated := func(slices int) int {
			c, m := nntest.Cases()[0], &meter{Backend: &batcher{Backend: cpu.New(1), size: batch}}
			c.Dims[nn.Z] = slices
			if _, err := nntest.Run(m, c.Network, c.Dims, c.Input(), nn.TileBudget); err != nil {
				t.Fatal(err)
			}
			return m.allocated
		}
		if few, many := allocated(80), allocated(320); many > few {
			t.Errorf("in batches of %d: %d bytes for 80 slices, %d for 320", batch, few, many)
		}
	}
}

func TestLargePlanesAreCutToTheBudget(t *testing.T) {
	net := nntest.Cases()[1].Network
	plan, err := nn.NewPlan(net, [3]int{3, 5000, 4000}, nn.TileBudget)
	if err != nil {
		t.Fatal(err)
	}
	area := 0
	for _, tile := range plan.Tiles {
		if area += tile.Dx() * tile.Dy(); 4*tile.Dx()*tile.Dy()*net.Channels(net.Features) > nn.TileBudget {
			t.Fatalf("the features of tile %v alone pass the budget", tile)
		}
	}
	if area != 5000*4000 {
		t.Errorf("the tiles cover %d pixels", area)
	}
}

func TestSomeSlicesEqualThoseOfTheWholeRun(t *testing.T) {
	c, backend := nntest.Cases()[0], cpu.New(2)
	c.Dims[nn.Z] = 30
	input := c.Input()
	whole, err := nntest.Run(backend, c.Network, c.Dims, input, nn.TileBudget)
	if err != nil {
		t.Fatal(err)
	}
	plan, errPlan := nn.NewPlan(c.Network, c.Dims, nn.TileBudget)
	engine, errEngine := nn.NewEngine(c.Network, backend)
	if errPlan != nil || errEngine != nil {
		t.Fatal(errPlan, errEngine)
	}
	defer engine.Close()
	var equal []int
	err = engine.Run(t.Context(), plan, nn.SourceOf(input, c.Dims), []int{0, 13, 29}, func(out nn.Output) error {
		if got := cpu.Values(out.Features); slices.Equal(got, whole[0][out.Z*len(got):][:len(got)]) {
			equal = append(equal, out.Z)
		}
		return nil
	})
	if err != nil || !slices.Equal(equal, []int{0, 13, 29}) {
		t.Errorf("slices %v are equal; error %v", equal, err)
	}
}

// batcher takes slices in batches, and leaves copies to the end of Together, last first.
type batcher struct {
	nn.Backend
	size int
	held []func() error
}

func (b *batcher) Batch(_, _ int) int { return b.size }

func (b *batcher) Place(dst, src nn.Plane, p nn.Placement) error {
	b.held = append(b.held, func() error { return b.Backend.Place(dst, src, p) })
	return nil
}

func (b *batcher) Upload(dst nn.Plane, rows nn.Rows) error {
	b.held = append(b.held, func() error { return b.Backend.Upload(dst, rows) })
	return nil
}

func (b *batcher) Together(calls func() error) error {
	err := calls()
	for _, call := range slices.Backward(b.held) {
		err = errors.Join(err, call())
	}
	b.held = nil
	return err
}

func TestBatchesChangeNothing(t *testing.T) {
	for _, c := range nntest.Cases() {
		c.Dims[nn.Z] = 23
		want, err := nntest.Run(cpu.New(1), c.Network, c.Dims, c.Input(), nn.TileBudget)
		for _, size := range []int{2, 9, 100} {
			got, errBatched := nntest.Run(&batcher{Backend: cpu.New(1), size: size}, c.Network, c.Dims, c.Input(), nn.TileBudget)
			if err != nil || errBatched != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s differs in batches of %d; errors %v, %v", c.Name, size, err, errBatched)
			}
		}
	}
}

func TestInflatedKernelBecomesABoxSumAndAFlatOne(t *testing.T) {
	same := nn.Sweep{Taps: 3, Stride: 1, Dilation: 1, Before: 1, After: 1}
	c := nntest.Case{Network: &nn.Network{InputChannels: 2}, Dims: [3]int{4, 5, 6}}
	inflated := &nn.Conv{In: 2, Out: 3, Axes: [3]nn.Sweep{same, same, same}, Weights: slices.Repeat(nntest.Noise(1, 9*2*3), 3), Bias: nntest.Noise(2, 3)}
	c.Network.Features = c.Network.Add("inflated", inflated, nn.Input)
	separated := c.Network.Separated()
	if taps := separated.Layer(separated.Features).Op.(*nn.Conv).Taps(); taps != 9 {
		t.Errorf("%d taps are left", taps)
	}
	want, errWhole := nntest.Run(cpu.Plain(), c.Network, c.Dims, c.Input(), nn.TileBudget)
	got, errSeparated := nntest.Run(cpu.Plain(), separated, c.Dims, c.Input(), nn.TileBudget)
	if errWhole != nil || errSeparated != nil || nntest.Error(got[0], want[0]) > 1e-6 {
		t.Errorf("got %v (%v), want %v (%v)", got, errSeparated, want, errWhole)
	}
}

func TestShortcutIsMergedUnlessOthersReadIt(t *testing.T) {
	for _, shared := range []bool{false, true} {
		net := &nn.Network{InputChannels: 2}
		conv := func(out int, inputs ...nn.Tensor) nn.Tensor {
			in, seed := net.Channels(inputs[0]), uint64(len(net.Layers))
			op := &nn.Conv{In: in, Out: out, Axes: [3]nn.Sweep{nn.Unit, nn.Unit, nn.Unit}, Weights: nntest.Noise(seed, in*out), Bias: nntest.Noise(seed+9, out)}
			return net.Add("", op, inputs...)
		}
		shortcut := conv(8, nn.Input)
		if net.Features = conv(8, conv(3, nn.Input), shortcut); shared {
			net.Classes = shortcut
		}
		merged, c := net.MergedShortcuts(), nntest.Case{Network: net, Dims: [3]int{2, 3, 4}}
		want, errWhole := nntest.Run(cpu.Plain(), net, c.Dims, c.Input(), nn.TileBudget)
		got, errMerged := nntest.Run(cpu.Plain(), merged, c.Dims, c.Input(), nn.TileBudget)
		if errWhole != nil || errMerged != nil || nntest.Error(got[0], want[0]) > 1e-6 {
			t.Errorf("got %v (%v), want %v (%v)", got, errMerged, want, errWhole)
		}
		if hasResidual := len(merged.Layer(merged.Features).Inputs) > 1; hasResidual != shared {
			t.Errorf("shared %v, but a residual %v", shared, hasResidual)
		}
	}
}

func TestWideHalosStretchTheBudgetRatherThanMultiplyTheWork(t *testing.T) {
	net, wide := &nn.Network{InputChannels: 1}, nn.Sweep{Taps: 3, Stride: 1, Dilation: 40, Before: 40, After: 40}
	for range 3 {
		net.Features = net.Add("", &nn.Conv{In: 1, Out: 1, Axes: [3]nn.Sweep{nn.Unit, wide, wide}, Weights: make([]float32, 9)}, net.Features)
	}
	const haloAlone = 4 * (240*240 + 160*160)
	plan, err := nn.NewPlan(net, [3]int{1, 1000, 1000}, haloAlone)
	if err != nil || plan.Tiles[0].Dx() < 120 {
		t.Errorf("first tile %v, error %v", plan.Tiles[0], err)
	}
}

func TestPaddingThatDependsOnTheSizeGetsASizeThatItHoldsFor(t *testing.T) {
	net, same, double := &nn.Network{InputChannels: 1}, nn.Sweep{Taps: 3, Stride: 2, Dilation: 1, After: 1, Whole: true}, nn.Resize{Inputs: 1, Outputs: 2}
	half := net.Add("", &nn.Window{Axes: [3]nn.Resampler{nn.Unit, same, same}}, nn.Input)
	net.Features = net.Add("", &nn.Window{Axes: [3]nn.Resampler{nn.Unit, double, double}}, half)
	if _, ok := net.Sizes(nn.X, 21); ok {
		t.Error("an odd size is taken")
	}
	if plan, err := nn.NewPlan(net, [3]int{1, 21, 24}, nn.TileBudget); err != nil || plan.Size(nn.Input) != [3]int{1, 22, 24} {
		t.Errorf("plan %v, error %v", plan, err)
	}
}

package onnx_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"google.golang.org/protobuf/proto"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
	"voxroom/internal/nn/onnx"
	"voxroom/internal/nn/onnx/onnxpb"
)

func written(t *testing.T, net *nn.Network) []byte {
	t.Helper()
	data, err := onnx.Marshal(net, "")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func read(data []byte) (*nn.Network, error) {
	return onnx.Read(fstest.MapFS{"models/net.onnx": {Data: data}, "secret": {Data: make([]byte, 1<<16)}}, "models/net.onnx")
}

func TestWrittenNetworkReadsBackFusedAndEqual(t *testing.T) {
	c := nntest.Cases()[0]
	back, err := read(written(t, c.Network))
	if err != nil || len(back.Layers) != len(c.Network.Layers) {
		t.Fatalf("read %v, error %v", back, err)
	}
	var results [2][]float32
	for i, net := range []*nn.Network{c.Network, back} {
		outputs, err := nntest.Run(cpu.New(1), net, c.Dims, c.Input(), nn.TileBudget)
		if err != nil {
			t.Fatal(err)
		}
		results[i] = slices.Concat(outputs...)
	}
	if !slices.Equal(results[0], results[1]) {
		t.Error("the outputs differ")
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	external := func(location string) func(*onnxpb.Graph) {
		return func(g *onnxpb.Graph) {
			g.Initializer[0].ExternalData = []*onnxpb.Entry{{Key: "location", Value: location}}
		}
	}
	for want, spoil := range map[string]func(*onnxpb.Graph){
		"cannot run GlobalAveragePool, InstanceNormalization": func(g *onnxpb.Graph) {
			g.Node[1].OpType, g.Node[3].OpType = "InstanceNormalization", "GlobalAveragePool"
		},
		"has a stride of 2 along D":      func(g *onnxpb.Graph) { g.Node[0].Attribute[2].Ints[0] = 2 },
		"expects 1 channels but gets 3":  func(g *onnxpb.Graph) { g.Input[0].Type.TensorType.Shape.Dim[1].DimValue = 3 },
		"FLOAT16":                        func(g *onnxpb.Graph) { g.Initializer[0].DataType = onnxpb.ElementType_FLOAT16 },
		"does not hold the 432 values":   func(g *onnxpb.Graph) { g.Initializer[0].FloatData = nil },
		"beyond the limit":               func(g *onnxpb.Graph) { g.Initializer[0].Dims[0] = 1 << 40 },
		"must lie in the model's folder": external("../secret"),
		"belong beside the model":        external("lost.data"),
		"not an ONNX file":               func(g *onnxpb.Graph) { g.Output = nil },
	} {
		var model onnxpb.Model
		if err := proto.Unmarshal(written(t, nntest.Cases()[0].Network), &model); err != nil {
			t.Fatal(err)
		}
		spoil(model.Graph)
		data, err := proto.Marshal(&model)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := read(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestDamagedFileIsRefusedOrRunsWithoutPanic(t *testing.T) {
	net := &nn.Network{InputChannels: 1}
	same, pool, double := nn.Sweep{Taps: 3, Stride: 1, Dilation: 1, Before: 1, After: 1}, nn.Pool{Sweep: nn.Sweep{Taps: 2, Stride: 2, Dilation: 1}}, nn.Resize{Inputs: 1, Outputs: 2}
	conv := &nn.Conv{In: 1, Out: 1, Axes: [3]nn.Sweep{nn.Unit, nn.Unit, same}, Weights: []float32{1, 2, 3}, Bias: []float32{0}, Slopes: []float32{0.5}}
	small := net.Add("", &nn.Window{Max: true, Axes: [3]nn.Resampler{pool, pool, pool}}, net.Add("", conv, nn.Input, nn.Input))
	net.Features = net.Add("", &nn.Concat{}, net.Add("", &nn.Window{Axes: [3]nn.Resampler{double, double, double}}, small), nn.Input)
	damage(t, written(t, net))
	for _, name := range []string{"pad-to-skip-script-dynamic", "crop-skip-script-dynamic", "resize-to-skip-2d-script-opset-11"} {
		data, err := os.ReadFile("testdata/pytorch/" + name + ".onnx")
		if err != nil {
			t.Fatal(err)
		}
		damage(t, data)
	}
}

func damage(t *testing.T, whole []byte) {
	random, ran := rand.New(rand.NewPCG(1, 1)), 0
	for range 1000 {
		data := slices.Clone(whole)
		data[random.IntN(len(data))] = byte(random.IntN(12))
		if damaged, err := read(data); err == nil {
			if _, err := nntest.Run(cpu.New(1), damaged, [3]int{2, 3, 4}, nntest.Noise(1, 24*damaged.InputChannels), nn.TileBudget); err == nil {
				ran++
			}
		}
	}
	if ran == 0 {
		t.Error("no damaged file got as far as running")
	}
}

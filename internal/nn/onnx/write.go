package onnx

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"voxroom/internal/nn"
	"voxroom/internal/nn/onnx/onnxpb"
)

const (
	irVersion = 8
	opset     = 17
)

// Marshal returns a network as an ONNX file. The input is N×C×H×W if no layer looks along z, and
// else N×C×D×H×W. It writes the layers that training builds: convolutions, pooling, linear resizing
// and concatenation.
func Marshal(net *nn.Network, description string) ([]byte, error) {
	w := writer{graph: &onnxpb.Graph{Name: "voxroom"}, first: nn.Y}
	if !net.Flat() {
		w.first = nn.Z
	}
	w.graph.Input = []*onnxpb.Value{w.image("input", net.InputChannels)}
	names := []string{"input"}
	for i, layer := range net.Layers {
		inputs := make([]string, len(layer.Inputs))
		for slot, t := range layer.Inputs {
			inputs[slot] = names[t]
		}
		name, ok := w.layer(layer.Op, inputs)
		if !ok {
			return nil, fmt.Errorf("onnx: cannot write layer %d (%s)", i, layer.Name)
		}
		names = append(names, name)
	}
	for i, t := range net.Outputs() {
		name := []string{"features", "classes"}[i]
		w.graph.Node = append(w.graph.Node, &onnxpb.Node{OpType: "Identity", Input: names[t : t+1], Output: []string{name}})
		w.graph.Output = append(w.graph.Output, w.image(name, net.Channels(t)))
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(&onnxpb.Model{
		IrVersion: irVersion, ProducerName: "voxroom", DocString: description,
		OpsetImport: []*onnxpb.OperatorSet{{Version: opset}}, Graph: w.graph,
	})
}

type writer struct {
	graph *onnxpb.Graph
	first int // the first spatial axis that the file has
}

func (w writer) layer(op nn.Op, inputs []string) (output string, ok bool) {
	switch op := op.(type) {
	case *nn.Conv:
		return w.finish(w.conv(op, inputs[0]), inputs[1:], op.Slopes), true
	case *nn.Concat:
		return w.node("Concat", inputs, &onnxpb.Attribute{Name: "axis", Type: onnxpb.Attribute_INT, I: 1}), true
	case *nn.Window:
		switch op.Axes[nn.X].(type) {
		case nn.Pool:
			return w.pool(op, inputs)
		case nn.Resize:
			return w.resize(op, inputs[0])
		}
	}
	return "", false
}

func (w writer) conv(op *nn.Conv, input string) string {
	taps, weights := op.Taps(), make([]float32, len(op.Weights))
	for i, v := range op.Weights {
		tap, in, out := i/(op.In*op.Out), i/op.Out%op.In, i%op.Out
		weights[(out*op.In+in)*taps+tap] = v
	}
	dims := []int{op.Out, op.In}
	for _, s := range op.Axes[w.first:] {
		dims = append(dims, s.Taps)
	}
	return w.node("Conv", []string{input, w.constant(weights, dims...), w.constant(op.Bias, op.Out)}, sweepAttributes(op.Axes[w.first:])...)
}

// finish adds the residual, if there is one, and the activation.
func (w writer) finish(output string, residual []string, slopes []float32) string {
	if len(residual) > 0 {
		output = w.node("Add", []string{output, residual[0]})
	}
	switch {
	case slopes == nil:
		return output
	case slices.Min(slopes) == 0 && slices.Max(slopes) == 0:
		return w.node("Relu", []string{output})
	}
	return w.node("PRelu", []string{output, w.constant(slopes, []int{len(slopes), 1, 1, 1}[:4-w.first]...)})
}

func (w writer) pool(op *nn.Window, inputs []string) (output string, ok bool) {
	var sweeps []nn.Sweep
	for _, r := range op.Axes[w.first:] {
		pool, ok := r.(nn.Pool)
		if !ok || pool.Ceil || pool.Whole || pool.CountPadding || pool.Dilation != 1 && !op.Max {
			return "", false
		}
		sweeps = append(sweeps, pool.Sweep)
	}
	if op.Max {
		return w.node("MaxPool", inputs, sweepAttributes(sweeps)...), true
	}
	return w.node("AveragePool", inputs, sweepAttributes(sweeps)[1:]...), true
}

func (w writer) resize(op *nn.Window, input string) (output string, ok bool) {
	scales := []float32{1, 1}
	for _, r := range op.Axes[w.first:] {
		resize, ok := r.(nn.Resize)
		if !ok || resize.Nearest != nil || resize.Align != nn.AlignEdges || resize.ToSize {
			return "", false
		}
		scales = append(scales, float32(resize.Outputs)/float32(resize.Inputs))
	}
	linear := &onnxpb.Attribute{Name: "mode", Type: onnxpb.Attribute_STRING, S: []byte("linear")}
	return w.node("Resize", []string{input, "", w.constant(scales, len(scales))}, linear), true
}

// sweepAttributes puts dilations first, so that average pooling can leave them out.
func sweepAttributes(sweeps []nn.Sweep) []*onnxpb.Attribute {
	list := func(name string, fields ...func(nn.Sweep) int) *onnxpb.Attribute {
		a := &onnxpb.Attribute{Name: name, Type: onnxpb.Attribute_INTS}
		for _, field := range fields {
			for _, s := range sweeps {
				a.Ints = append(a.Ints, int64(field(s)))
			}
		}
		return a
	}
	return []*onnxpb.Attribute{
		list("dilations", func(s nn.Sweep) int { return s.Dilation }),
		list("kernel_shape", func(s nn.Sweep) int { return s.Taps }),
		list("strides", func(s nn.Sweep) int { return s.Stride }),
		list("pads", func(s nn.Sweep) int { return s.Before }, func(s nn.Sweep) int { return s.After }),
	}
}

func (w writer) node(kind string, inputs []string, attributes ...*onnxpb.Attribute) (output string) {
	output = fmt.Sprintf("%s%d", kind, len(w.graph.Node))
	w.graph.Node = append(w.graph.Node, &onnxpb.Node{OpType: kind, Input: inputs, Output: []string{output}, Attribute: attributes})
	return output
}

func (w writer) constant(values []float32, dims ...int) (name string) {
	tensor := &onnxpb.Tensor{Name: fmt.Sprint("weights", len(w.graph.Initializer)), DataType: onnxpb.ElementType_FLOAT, FloatData: values}
	for _, d := range dims {
		tensor.Dims = append(tensor.Dims, int64(d))
	}
	w.graph.Initializer = append(w.graph.Initializer, tensor)
	return tensor.Name
}

func (w writer) image(name string, channels int) *onnxpb.Value {
	shape := &onnxpb.Shape{Dim: []*onnxpb.Dimension{{DimParam: "N"}, {DimValue: int64(channels)}}}
	for _, axis := range []string{"depth", "height", "width"}[w.first:] {
		shape.Dim = append(shape.Dim, &onnxpb.Dimension{DimParam: name + "_" + axis})
	}
	return &onnxpb.Value{Name: name, Type: &onnxpb.Type{TensorType: &onnxpb.TensorType{ElemType: onnxpb.ElementType_FLOAT, Shape: shape}}}
}

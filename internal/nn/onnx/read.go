// Package onnx reads and writes networks as ONNX files.
//
// The input is N×C×H×W, which runs slice by slice, or N×C×D×H×W. The first output holds the
// features, and an optional second one the class logits. Declared spatial sizes are ignored.
package onnx

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"voxroom/internal/nn"
	"voxroom/internal/nn/onnx/onnxpb"
)

// operators maps each supported operator to the function that rewrites it into layers.
var operators = map[string]func(*node) (nn.Tensor, error){
	"Conv":               convolution,
	"ConvTranspose":      convolution,
	"BatchNormalization": batchNorm,
	"Relu":               rectifier,
	"LeakyRelu":          rectifier,
	"PRelu":              rectifier,
	"Add":                arithmetic,
	"Sub":                arithmetic,
	"Mul":                arithmetic,
	"Div":                arithmetic,
	"MaxPool":            pooling,
	"AveragePool":        pooling,
	"Resize":             resize,
	"Pad":                pad,
	"Concat":             concat,
	"Identity":           passThrough,
	"Dropout":            passThrough,
}

// reader turns a graph into a network, node by node.
type reader struct {
	files     fs.FS // the folder of the ONNX file, for weights kept beside it
	net       *nn.Network
	rank      int    // spatial axes: 2 or 3
	declared  [3]int // the input's size; 0 where it is free
	tensors   map[string]nn.Tensor
	constants map[string]*onnxpb.Tensor
}

// Read loads the network in the named file, ready to run.
func Read(files fs.FS, name string) (*nn.Network, error) {
	net, err := read(files, name)
	if err != nil {
		return nil, fmt.Errorf("onnx: %s: %w", name, err)
	}
	return net, nil
}

func read(files fs.FS, name string) (*nn.Network, error) {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	var model onnxpb.Model
	if proto.Unmarshal(data, &model) != nil || len(model.GetGraph().GetOutput()) == 0 {
		return nil, errors.New("not an ONNX file, or cut short")
	}
	graph := model.GetGraph()
	if err := checkOperators(graph); err != nil {
		return nil, err
	}
	r := &reader{net: &nn.Network{}, tensors: map[string]nn.Tensor{}, constants: map[string]*onnxpb.Tensor{}}
	if r.files, err = fs.Sub(files, path.Dir(name)); err != nil {
		return nil, err
	}
	for _, tensor := range graph.GetInitializer() {
		r.constants[tensor.GetName()] = tensor
	}
	if err := r.input(graph.GetInput()); err != nil {
		return nil, err
	}
	for _, n := range graph.GetNode() {
		if err := r.node(&node{Node: n, reader: r}); err != nil {
			return nil, err
		}
	}
	if err := r.outputs(graph.GetOutput()); err != nil {
		return nil, err
	}
	net := r.net.Fused().Separated()
	return net, net.Validate()
}

// checkOperators names every unsupported operator at once, so that one round of changes will do.
func checkOperators(graph *onnxpb.Graph) error {
	unsupported := map[string]bool{}
	for _, n := range graph.GetNode() {
		if domain := n.GetDomain(); domain != "" && domain != "ai.onnx" {
			unsupported[domain+"."+n.GetOpType()] = true
		} else if operators[n.GetOpType()] == nil && n.GetOpType() != "Constant" {
			unsupported[n.GetOpType()] = true
		}
	}
	if len(unsupported) == 0 {
		return nil
	}
	return fmt.Errorf("cannot run %s; the supported operators are %s",
		strings.Join(slices.Sorted(maps.Keys(unsupported)), ", "), strings.Join(slices.Sorted(maps.Keys(operators)), ", "))
}

func (r *reader) input(inputs []*onnxpb.Value) error {
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(v *onnxpb.Value) bool { return r.constants[v.GetName()] != nil })
	if len(inputs) != 1 {
		return fmt.Errorf("the network has %d inputs, not one", len(inputs))
	}
	declared := inputs[0].GetType().GetTensorType()
	if declared.GetElemType() != onnxpb.ElementType_FLOAT {
		return fmt.Errorf("the input is of type %v, not float32", declared.GetElemType())
	}
	dims := declared.GetShape().GetDim()
	if len(dims) != 4 && len(dims) != 5 {
		return fmt.Errorf("the input has %d axes, and is neither N×C×H×W nor N×C×D×H×W", len(dims))
	}
	channels := dims[1].GetDimValue()
	if channels < 0 || channels > maxChannels {
		return fmt.Errorf("the input has %d channels; the limit is %d", channels, maxChannels)
	}
	r.rank, r.net.InputChannels = len(dims)-2, max(int(channels), 1)
	for i, dim := range dims[2:] {
		r.declared[3-r.rank+i] = int(min(max(dim.GetDimValue(), 0), 1<<20))
	}
	r.tensors[inputs[0].GetName()] = nn.Input
	return nil
}

func (r *reader) node(n *node) error {
	if len(n.GetOutput()) == 0 {
		return fmt.Errorf("a %s has no output", n.GetOpType())
	}
	output := n.GetOutput()[0]
	switch {
	case n.GetOpType() == "Constant":
		r.constants[output] = n.literal()
	case n.GetOpType() == "Identity" && n.isConstant(0):
		r.constants[output] = r.constants[n.inputName(0)]
	default:
		tensor, err := operators[n.GetOpType()](n)
		if err != nil {
			return fmt.Errorf("%s: %w", n.label(), err)
		}
		r.tensors[output] = tensor
	}
	return nil
}

func (r *reader) outputs(outputs []*onnxpb.Value) error {
	if len(outputs) > 2 {
		return fmt.Errorf("the network has %d outputs; give the features and, optionally, the class logits", len(outputs))
	}
	for i, target := range []*nn.Tensor{&r.net.Features, &r.net.Classes}[:len(outputs)] {
		name := outputs[i].GetName()
		tensor, ok := r.tensors[name]
		if !ok {
			return fmt.Errorf("output %q is not computed from the input", name)
		}
		if tensor == nn.Input {
			tensor = r.net.Add(name, identity(r.net.InputChannels), tensor)
		}
		*target = tensor
	}
	return nil
}

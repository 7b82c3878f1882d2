// Package onnx reads and writes networks as ONNX files.
//
// The input is N×C×H×W, which runs slice by slice, or N×C×D×H×W. The first output holds the
// features, and an optional second one the class logits. It runs at any size, whatever it declares.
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
	"Clip":               activation,
	"Elu":                activation,
	"Erf":                activation,
	"Gelu":               activation,
	"HardSigmoid":        activation,
	"HardSwish":          activation,
	"Mish":               activation,
	"Selu":               activation,
	"Sigmoid":            activation,
	"Softplus":           activation,
	"Tanh":               activation,
	"Max":                bound,
	"Min":                bound,
	"Softmax":            softmax,
	"LogSoftmax":         softmax,
	"Transpose":          transpose,
	"Slice":              slice,
	"Cast":               passThrough,
	"CastLike":           passThrough,
	"Add":                arithmetic,
	"Sub":                arithmetic,
	"Mul":                arithmetic,
	"Div":                arithmetic,
	"MaxPool":            pooling,
	"AveragePool":        pooling,
	"Resize":             windowed(resize),
	"Pad":                windowed(pad),
	"Concat":             concat,
	"Split":              split,
	"Tile":               repeat,
	"Expand":             repeat,
	"DepthToSpace":       depthToSpace,
	"Neg":                negate,
	"Identity":           passThrough,
	"Dropout":            passThrough,
}

// reader turns a graph into a network, node by node.
type reader struct {
	files     fs.FS // the folder of the ONNX file, for weights kept beside it
	net       *nn.Network
	rank      int // spatial axes: 2 or 3
	opset     int64
	free      [3]bool // the axes whose size the input leaves open
	typical   [3]int  // the input's size, with a stand-in where it is free
	tensors   map[string]nn.Tensor
	turned    map[string]turned
	constants map[string]*onnxpb.Tensor
	// foldable holds the nodes that compute constants, which are worked out when they are needed.
	foldable map[string]*onnxpb.Node
	// refits holds the rules of the windows that depend on a free size.
	refits map[nn.Tensor]func(*sizing) ([3]nn.Resampler, error)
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
	r := &reader{
		net: &nn.Network{}, tensors: map[string]nn.Tensor{}, turned: map[string]turned{}, constants: map[string]*onnxpb.Tensor{},
		foldable: map[string]*onnxpb.Node{}, refits: map[nn.Tensor]func(*sizing) ([3]nn.Resampler, error){},
	}
	for _, set := range model.GetOpsetImport() {
		if isStandard(set.GetDomain()) {
			r.opset = set.GetVersion()
		}
	}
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
		if err := r.node(&node{n, r, newSizing(r.typical)}); err != nil {
			return nil, err
		}
	}
	if err := r.outputs(graph.GetOutput()); err != nil {
		return nil, err
	}
	net := r.net.Fused().Separated().MergedShortcuts()
	return net, net.Validate()
}

func isStandard(domain string) bool { return domain == "" || domain == "ai.onnx" }

// checkOperators names every unsupported operator at once, so that one round of changes will do.
func checkOperators(graph *onnxpb.Graph) error {
	unsupported := map[string]bool{}
	for _, n := range graph.GetNode() {
		if domain := n.GetDomain(); !isStandard(domain) {
			unsupported[domain+"."+n.GetOpType()] = true
		} else if kind := n.GetOpType(); operators[kind] == nil && folders[kind] == nil && kind != "Constant" && kind != "Shape" {
			unsupported[kind] = true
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
	r.typical[nn.Z] = 1
	for i, dim := range dims[2:] {
		axis := 3 - r.rank + i
		if r.typical[axis] = int(min(dim.GetDimValue(), maxSide)); r.typical[axis] < 1 {
			r.typical[axis], r.free[axis] = typicalSize, true
		}
	}
	r.tensors[inputs[0].GetName()] = nn.Input
	return nil
}

func (r *reader) node(n *node) error {
	if len(n.GetOutput()) == 0 {
		return fmt.Errorf("a %s has no output", n.GetOpType())
	}
	output, kind := n.GetOutput()[0], n.GetOpType()
	if _, isImage := r.tensors[output]; isImage || r.constants[output] != nil || r.foldable[output] != nil {
		return fmt.Errorf("two nodes are called %q", output)
	}
	switch {
	case kind == "Constant":
		r.constants[output] = n.literal()
	case n.isFoldable():
		r.foldable[output] = n.Node
	case operators[kind] == nil:
		return fmt.Errorf("%s: is supported only on constants and sizes, not on an image", n.label())
	default:
		tensor, err := operators[kind](n)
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
		if _, ok := r.turned[name]; ok {
			return fmt.Errorf("output %q is transposed; keep the axes in the input's order", name)
		}
		tensor, ok := r.tensors[name]
		if !ok {
			return fmt.Errorf("output %q is not computed from the input", name)
		}
		if tensor == nn.Input {
			tensor = r.net.Add(name, identity(r.net.InputChannels), tensor)
		}
		*target = tensor
	}
	if len(outputs) == 2 && r.net.Channels(r.net.Classes) == 1 {
		r.addRestClass()
	}
	return nil
}

// addRestClass makes two classes of a single logit, or of a single probability.
func (r *reader) addRestClass() {
	both, layer := mixer(1, 2), r.net.Layer(r.net.Classes)
	both.Weights[1] = 1
	if curve, ok := layer.Op.(*nn.Curve); ok && curve.Low == 0 && curve.High == 1 {
		both.Bias[0] = 0.5
	}
	r.net.Classes = r.net.Add(layer.Name, both, r.net.Classes)
}

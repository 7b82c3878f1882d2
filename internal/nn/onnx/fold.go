package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"voxroom/internal/nn/onnx/onnxpb"
)

// folders work out the operators that exporters apply to constants and to the sizes of images.
// They get all inputs, and at least two.
var folders = map[string]func(n *node, in []constant) (constant, error){
	"Identity":        func(_ *node, in []constant) (constant, error) { return in[0], nil },
	"Cast":            cast,
	"CastLike":        cast,
	"Concat":          joinConstants,
	"ConstantOfShape": expand,
	"Expand":          expand,
	"Gather":          gather,
	"Reshape":         reshape,
	"Slice":           sliceConstant,
	"Squeeze":         squeeze,
	"Transpose":       transposeConstant,
	"Unsqueeze":       unsqueeze,
	"Add":             elementwise(2, func(v []float64) float64 { return v[0] + v[1] }),
	"Sub":             elementwise(2, func(v []float64) float64 { return v[0] - v[1] }),
	"Mul":             elementwise(2, func(v []float64) float64 { return v[0] * v[1] }),
	"Div":             elementwise(2, func(v []float64) float64 { return v[0] / v[1] }),
	"Mod":             elementwise(2, func(v []float64) float64 { return v[0] - v[1]*math.Floor(v[0]/v[1]) }),
	"Max":             elementwise(2, slices.Max),
	"Min":             elementwise(2, slices.Min),
	"Neg":             elementwise(1, func(v []float64) float64 { return -v[0] }),
	"Floor":           elementwise(1, func(v []float64) float64 { return math.Floor(v[0]) }),
	"Ceil":            elementwise(1, func(v []float64) float64 { return math.Ceil(v[0]) }),
	"Sqrt":            elementwise(1, func(v []float64) float64 { return math.Sqrt(v[0]) }),
}

// isFoldable reports whether the node needs no more of any image than its size or type.
func (n *node) isFoldable() bool {
	for i, name := range n.GetInput() {
		_, isImage := n.tensors[name]
		if name != "" && !n.isConstant(i) && (!isImage || n.GetOpType() != "Shape" && (n.GetOpType() != "CastLike" || i == 0)) {
			return false
		}
	}
	return n.GetOpType() == "Shape" || folders[n.GetOpType()] != nil
}

// fold returns the output of a node whose inputs are constants.
func (n *node) fold() (constant, error) {
	if n.GetOpType() == "Shape" {
		return n.shape()
	}
	in := make([]constant, max(len(n.GetInput()), 2))
	for i := range in {
		var err error
		if n.GetOpType() == "CastLike" && !n.isConstant(i) {
			continue // an image, and so float32
		}
		if in[i], err = n.constant(i); err != nil {
			return constant{}, err
		}
	}
	if n.inputName(0) == "" || n.GetOpType() != "Slice" && slices.Contains(n.GetInput(), "") {
		return constant{}, errors.New("lacks an input")
	}
	return folders[n.GetOpType()](n, in)
}

// elementwise broadcasts at least count inputs against each other.
func elementwise(count int, f func([]float64) float64) func(*node, []constant) (constant, error) {
	return func(n *node, in []constant) (constant, error) {
		if len(n.GetInput()) < count || n.attribute("fmod").GetI() != 0 {
			return constant{}, errors.New("lacks an input, or asks for fmod")
		}
		in = in[:len(n.GetInput())]
		var dims []int
		for _, c := range in {
			var err error
			if dims, err = c.broadcast(dims); err != nil {
				return constant{}, err
			}
		}
		values := make([]float64, len(in))
		return tabulate(dims, in[0].whole, func(at []int) float32 {
			for i, c := range in {
				values[i] = float64(c.at(at))
			}
			return float32(f(values))
		})
	}
}

func cast(n *node, in []constant) (constant, error) {
	whole := in[1].whole
	if to := onnxpb.ElementType(n.attribute("to").GetI()); n.GetOpType() == "Cast" {
		whole = to == onnxpb.ElementType_INT32 || to == onnxpb.ElementType_INT64
		if !whole && to != onnxpb.ElementType_FLOAT && to != onnxpb.ElementType_DOUBLE {
			return constant{}, fmt.Errorf("type %v is not supported; export the network in float32", to)
		}
	}
	return tabulate(in[0].dims, whole, in[0].at)
}

func expand(n *node, in []constant) (_ constant, err error) {
	value, shape := in[0], in[1]
	if n.GetOpType() == "ConstantOfShape" {
		value, shape = constant{values: []float32{0}}, in[0]
		if given := n.attribute("value").GetT(); given != nil {
			if value, err = decode(given, n.files); err != nil {
				return constant{}, err
			}
		}
		if value.dims = nil; len(value.values) != 1 {
			return constant{}, errors.New("needs a single value")
		}
	}
	dims, err := value.broadcast(shape.ints())
	if err != nil {
		return constant{}, err
	}
	return tabulate(dims, value.whole, value.at)
}

package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"voxroom/internal/nn"
)

var (
	alignments = map[string]nn.Alignment{
		"half_pixel": nn.AlignEdges, "pytorch_half_pixel": nn.AlignEdges, "asymmetric": nn.AlignFirst, "align_corners": nn.AlignCorners,
	}
	roundings = map[string]func(float64) float64{
		"floor": math.Floor, "ceil": math.Ceil, "round_prefer_ceil": math.Round,
		"round_prefer_floor": func(x float64) float64 { return math.Ceil(x - 0.5) },
	}
	extensions = map[string]func(at, size int) int{"constant": nil, "reflect": nn.Reflect, "edge": nn.Clamp}
)

func pooling(n *node) (nn.Tensor, error) {
	input, err := n.tensor(0)
	if err != nil {
		return 0, err
	}
	taps, err := n.spatial("kernel_shape", 1, 1)
	if err != nil {
		return 0, err
	}
	sweeps, err := n.sweeps(taps[0])
	if err != nil {
		return 0, err
	}
	op := &nn.Window{Max: n.GetOpType() == "MaxPool"}
	for axis, s := range sweeps {
		op.Axes[axis] = nn.Pool{Sweep: s, Ceil: n.attribute("ceil_mode").GetI() != 0, CountPadding: n.attribute("count_include_pad").GetI() != 0}
	}
	return n.add(op, input), nil
}

func resize(n *node) (nn.Tensor, error) {
	input, err := n.tensor(0)
	if err != nil {
		return 0, err
	}
	scales, err := n.scales(input)
	if err != nil {
		return 0, err
	}
	mode, alignment := n.text("mode", "nearest"), n.text("coordinate_transformation_mode", "half_pixel")
	align, known := alignments[alignment]
	base := nn.Resize{Align: align}
	if mode == "nearest" {
		base.Nearest = roundings[n.text("nearest_mode", "round_prefer_floor")]
	}
	if !known || (base.Nearest == nil && mode != "linear") || n.attribute("antialias").GetI() != 0 {
		return 0, fmt.Errorf("mode %s with %s is not supported; use nearest or linear, without antialiasing", mode, alignment)
	}
	op := &nn.Window{}
	for axis, scale := range scales {
		factor := math.Round(float64(max(scale, 1/scale)))
		if scale <= 0 || factor > maxReach || math.Abs(factor-float64(max(scale, 1/scale))) > 1e-4 {
			return 0, fmt.Errorf("scale %g is neither a whole number nor the inverse of one", scale)
		}
		base.Inputs, base.Outputs = 1, int(factor)
		if scale < 1 {
			base.Inputs, base.Outputs = int(factor), 1
		}
		op.Axes[axis] = base
	}
	return n.add(op, input), nil
}

// scales returns a Resize's factors. Fixed sizes mean the factors that they have at the declared size.
func (n *node) scales(input nn.Tensor) (scales [3]float32, err error) {
	if n.inputName(3) == "" {
		groups, err := n.everyAxis(2, 1, 1)
		if err != nil {
			return scales, err
		}
		return groups[0], nil
	}
	sizes, err := n.constant(3)
	if err != nil {
		return scales, err
	}
	scales[nn.Z] = 1
	for axis := 3 - n.rank; axis < 3; axis++ {
		declared, ok := n.net.Sizes(axis, n.declared[axis])
		if !ok || declared[input] == 0 || len(sizes.values) != n.rank+2 {
			return scales, errors.New("has fixed sizes, but the input declares none that suit them; resize by a scale factor instead")
		}
		scales[axis] = sizes.values[axis+n.rank-1] / float32(declared[input])
	}
	return scales, nil
}

func pad(n *node) (nn.Tensor, error) {
	input, err := n.tensor(0)
	if err != nil {
		return 0, err
	}
	pads, errPads := n.everyAxis(1, 2, 0)
	fill, errFill := n.constant(2)
	if err := errors.Join(errPads, errFill); err != nil {
		return 0, err
	}
	extend, known := extensions[n.text("mode", "constant")]
	if !known || slices.ContainsFunc(fill.values, func(v float32) bool { return v != 0 }) || n.inputName(3) != "" {
		return 0, errors.New("only zeros, reflect and edge are supported, with pads for every axis")
	}
	op := &nn.Window{}
	for axis := range op.Axes {
		before, after := pads[0][axis], pads[1][axis]
		if max(before, -before, after, -after) > maxReach {
			return 0, fmt.Errorf("pads by more than the limit of %d", maxReach)
		}
		op.Axes[axis] = nn.Pad{Before: int(before), After: int(after), Extend: extend}
	}
	return n.add(op, input), nil
}

// everyAxis reads a constant input that has, in each of its groups, a number for every axis.
// Those of the batch and the channels must be neutral, and a 2D network's z becomes so.
func (n *node) everyAxis(input, groups int, neutral float32) ([][3]float32, error) {
	c, err := n.constant(input)
	if err != nil {
		return nil, err
	}
	if len(c.values) != groups*(n.rank+2) {
		return nil, fmt.Errorf("input %d needs %d values and has %d; export with opset 11 or later", input, groups*(n.rank+2), len(c.values))
	}
	var result [][3]float32
	for group := range slices.Chunk(c.values, n.rank+2) {
		if group[0] != neutral || group[1] != neutral {
			return nil, errors.New("may change only the spatial axes")
		}
		axes := [3]float32{neutral}
		copy(axes[3-n.rank:], group[2:])
		result = append(result, axes)
	}
	return result, nil
}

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

// windowed makes an operator of a rule.
func windowed(rule windowRule) func(*node) (nn.Tensor, error) {
	return func(n *node) (nn.Tensor, error) {
		input, err := n.tensor(0)
		if err != nil {
			return 0, err
		}
		return n.window(input, rule)
	}
}

func resize(n *node, input nn.Tensor) (axes [3]nn.Resampler, err error) {
	mode, alignment := n.text("mode", "nearest"), n.text("coordinate_transformation_mode", "half_pixel")
	align, known := alignments[alignment]
	r := nn.Resize{Align: align}
	if mode == "nearest" {
		r.Nearest = roundings[n.text("nearest_mode", "round_prefer_floor")]
	}
	if !known || (r.Nearest == nil && mode != "linear") || n.attribute("antialias").GetI() != 0 || n.text("keep_aspect_ratio_policy", "stretch") != "stretch" {
		return axes, fmt.Errorf("mode %s with %s is not supported; use nearest or linear, without antialiasing or a kept aspect ratio", mode, alignment)
	}
	sizes, err := n.constant(3)
	if err != nil {
		return axes, err
	}
	if len(sizes.values) > 0 {
		return n.resizeTo(r, input, sizes.ints())
	}
	scales, err := n.everyAxis(2, 1, 1)
	if err != nil {
		return axes, err
	}
	for axis, scale := range scales[0] {
		if r.Inputs, r.Outputs = wholeRatio(float64(scale)); !(math.Abs(float64(scale)*step(r)-1) < 1e-4) {
			return axes, fmt.Errorf("scale %g is neither a whole number up to %d nor the inverse of one", scale, maxReach)
		}
		axes[axis] = r
	}
	return axes, nil
}

// wholeRatio rounds a scale to a whole number or the inverse of one.
func wholeRatio(scale float64) (inputs, outputs int) {
	round := func(x float64) int { return int(min(max(math.Round(x), 1), maxReach)) }
	return round(1 / scale), round(scale)
}

// resizeTo takes its factor from an earlier image of the wanted size, such as a skip connection:
// between small odd sizes, their ratio does not show it.
func (n *node) resizeTo(r nn.Resize, input nn.Tensor, dims []int) (axes [3]nn.Resampler, err error) {
	if len(dims) != n.rank+2 || dims[1] != n.net.Channels(input) || slices.Min(dims) < 1 {
		return axes, fmt.Errorf("has the sizes %v; give one for every axis, and change only the spatial ones", dims)
	}
	from, err := n.size(input)
	if err != nil {
		return axes, err
	}
	to := from
	copy(to[3-n.rank:], dims[2:])
	for axis := range axes {
		scale := float64(to[axis]) / float64(from[axis])
		for t := input; to[axis] != from[axis] && t >= nn.Input; t-- {
			if size, err := n.size(t); err == nil && size[axis] == to[axis] {
				scale = n.net.Stride(input, axis) / n.net.Stride(t, axis)
				break
			}
		}
		r.Inputs, r.Outputs = wholeRatio(scale)
		r.ToSize, r.Extra = true, to[axis]-from[axis]*r.Outputs/r.Inputs
		axes[axis] = r
	}
	return axes, nil
}

func pad(n *node, _ nn.Tensor) (axes [3]nn.Resampler, err error) {
	pads, errPads := n.everyAxis(1, 2, 0)
	fill, errFill := n.constant(2)
	if err := errors.Join(errPads, errFill); err != nil {
		return axes, err
	}
	extend, known := extensions[n.text("mode", "constant")]
	if !known || slices.ContainsFunc(fill.values, func(v float32) bool { return v != 0 }) || n.inputName(3) != "" {
		return axes, errors.New("only zeros, reflect and edge are supported, with pads for every axis")
	}
	for axis := range axes {
		before, after := pads[0][axis], pads[1][axis]
		if max(before, -before, after, -after) > maxReach {
			return axes, fmt.Errorf("pads by more than the limit of %d", maxReach)
		}
		axes[axis] = nn.Pad{Before: int(before), After: int(after), Extend: extend}
	}
	return axes, nil
}

// slice crops an image, and picks some of its channels.
func slice(n *node) (nn.Tensor, error) {
	output, err := windowed(crop)(n)
	if err != nil {
		return 0, err
	}
	spans, _, err := n.imageSpans(n.net.Layer(output).Inputs[0])
	if err != nil || spans[1] == (span{0, 1, n.net.Channels(output)}) {
		return output, err
	}
	return n.pick(output, spans[1].count, func(c int) int { return spans[1].first + c*spans[1].step }), nil
}

func (n *node) imageSpans(input nn.Tensor) (spans []span, dims []int, err error) {
	dims, err = n.dims(input)
	in := make([]constant, len(n.GetInput()))
	for i := 1; i < len(in) && err == nil; i++ {
		in[i], err = n.constant(i)
	}
	if err == nil {
		spans, err = spansOf(dims, in)
	}
	if err == nil && slices.ContainsFunc(spans, func(s span) bool { return s.count == 0 }) {
		err = errors.New("leaves nothing")
	}
	return spans, dims, err
}

func crop(n *node, input nn.Tensor) ([3]nn.Resampler, error) {
	axes := [3]nn.Resampler{nn.Pad{}}
	spans, dims, err := n.imageSpans(input)
	if err != nil {
		return axes, err
	}
	for i, s := range spans[2:] {
		if s.step != 1 {
			return axes, fmt.Errorf("has a step of %d along a spatial axis; only cropping is supported", s.step)
		}
		axes[3-n.rank+i] = nn.Pad{Before: -s.first, After: s.first + s.count - dims[2+i]}
	}
	return axes, nil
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

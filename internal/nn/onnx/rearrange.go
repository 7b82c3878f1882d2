package onnx

import (
	"errors"
	"fmt"
	"slices"
)

// normalAxis counts an axis, or a place along one, from the front.
func normalAxis(axis, count int) (int, error) {
	if axis < -count || axis >= count {
		return 0, fmt.Errorf("axis or index %d is not among %d", axis, count)
	}
	return (axis + count) % count, nil
}

// list returns an attribute of older opsets, or else the input that took its place.
func (n *node) list(name string, input constant) []int {
	values := input.ints()
	for _, v := range n.attribute(name).GetInts() {
		values = append(values, int(v))
	}
	return values
}

func reshaped(c constant, dims []int) (constant, error) {
	if count, err := countOf(dims); err != nil || count != len(c.values) {
		return c, fmt.Errorf("shape %v cannot become %v", c.dims, dims)
	}
	c.dims = dims
	return c, nil
}

func reshape(n *node, in []constant) (constant, error) {
	dims, known := in[1].ints(), 1
	for axis := range dims {
		if dims[axis] == 0 && axis < len(in[0].dims) && n.attribute("allowzero").GetI() == 0 {
			dims[axis] = in[0].dims[axis]
		}
		known *= max(dims[axis], 1)
	}
	if free := slices.Index(dims, -1); free >= 0 && known > 0 {
		dims[free] = len(in[0].values) / known
	}
	return reshaped(in[0], dims)
}

func squeeze(n *node, in []constant) (constant, error) {
	axes, rank := n.list("axes", in[1]), len(in[0].dims)
	var dims []int
	for axis, side := range in[0].dims {
		if side != 1 || len(axes) > 0 && !slices.Contains(axes, axis) && !slices.Contains(axes, axis-rank) {
			dims = append(dims, side)
		}
	}
	return reshaped(in[0], dims)
}

func unsqueeze(n *node, in []constant) (constant, error) {
	axes, old := n.list("axes", in[1]), in[0].dims
	dims := slices.Repeat([]int{1}, len(old)+len(axes))
	for axis := range dims {
		if len(old) > 0 && !slices.Contains(axes, axis) && !slices.Contains(axes, axis-len(dims)) {
			dims[axis], old = old[0], old[1:]
		}
	}
	return reshaped(in[0], dims)
}

// permutation returns, for each axis of a Transpose's output, that of its input.
func (n *node) permutation(rank int) ([]int, error) {
	order := n.list("perm", constant{})
	if order == nil {
		order = upTo(rank)
		slices.Reverse(order)
	}
	if !slices.Equal(slices.Sorted(slices.Values(order)), upTo(rank)) {
		return nil, fmt.Errorf("%v is no order of %d axes", order, rank)
	}
	return order, nil
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func transposeConstant(n *node, in []constant) (constant, error) {
	c := in[0]
	order, err := n.permutation(len(c.dims))
	if err != nil {
		return c, err
	}
	dims, from := make([]int, len(order)), make([]int, len(order))
	for axis, old := range order {
		dims[axis] = c.dims[old]
	}
	return tabulate(dims, c.whole, func(at []int) float32 {
		for axis, old := range order {
			from[old] = at[axis]
		}
		return c.at(from)
	})
}

func joinConstants(n *node, in []constant) (constant, error) {
	in = in[:max(len(n.GetInput()), 1)]
	axis, err := normalAxis(int(n.attribute("axis").GetI()), len(in[0].dims))
	if err != nil {
		return constant{}, err
	}
	dims := slices.Clone(in[0].dims)
	for _, c := range in[1:] {
		if len(c.dims) != len(dims) || !slices.Equal(c.dims[:axis], dims[:axis]) || !slices.Equal(c.dims[axis+1:], dims[axis+1:]) {
			return c, fmt.Errorf("cannot join the shapes %v and %v", in[0].dims, c.dims)
		}
		dims[axis] += c.dims[axis]
	}
	return tabulate(dims, in[0].whole, func(at []int) float32 {
		from, part := slices.Clone(at), 0
		for ; from[axis] >= in[part].dims[axis]; part++ {
			from[axis] -= in[part].dims[axis]
		}
		return in[part].at(from)
	})
}

func gather(n *node, in []constant) (constant, error) {
	c, places := in[0], in[1]
	axis, err := normalAxis(int(n.attribute("axis").GetI()), len(c.dims))
	if err != nil || n.inputName(1) == "" {
		return c, errors.Join(err, errors.New("needs an axis and indices"))
	}
	for _, place := range places.ints() {
		if _, err := normalAxis(place, c.dims[axis]); err != nil {
			return c, err
		}
	}
	end := axis + len(places.dims)
	return tabulate(slices.Concat(c.dims[:axis], places.dims, c.dims[axis+1:]), c.whole, func(at []int) float32 {
		place := (int(places.at(at[axis:end])) + c.dims[axis]) % c.dims[axis]
		return c.at(slices.Concat(at[:axis], []int{place}, at[end:]))
	})
}

// span is the places that a Slice takes along one axis.
type span struct{ first, step, count int }

// spansOf returns what a Slice with some inputs takes along each axis of the given shape.
func spansOf(dims []int, in []constant) ([]span, error) {
	in = append(in, make([]constant, 4)...)
	starts, ends, axes, steps := in[1].ints(), in[2].ints(), in[3].ints(), in[4].ints()
	if axes == nil {
		axes = upTo(len(starts))
	}
	if steps == nil {
		steps = slices.Repeat([]int{1}, len(starts))
	}
	if len(starts) == 0 || len(ends) != len(starts) || len(axes) != len(starts) || len(steps) != len(starts) || slices.Contains(steps, 0) {
		return nil, errors.New("needs a start, an end and a step other than 0 for each axis; export with opset 11 or later")
	}
	spans := make([]span, len(dims))
	for axis, side := range dims {
		spans[axis] = span{0, 1, side}
	}
	for i, step := range steps {
		axis, err := normalAxis(axes[i], len(dims))
		if err != nil {
			return nil, err
		}
		side, back := dims[axis], min(max(-step, 0), 1)
		place := func(at int) int {
			if at < 0 {
				at += side
			}
			return min(max(at, -back), side-back)
		}
		first := max(place(starts[i]), 0)
		spans[axis] = span{first, step, min(max((place(ends[i])-first+step+2*back-1)/step, 0), side)}
	}
	return spans, nil
}

func sliceConstant(_ *node, in []constant) (constant, error) {
	c := in[0]
	spans, err := spansOf(c.dims, in)
	if err != nil {
		return c, err
	}
	dims, from := make([]int, len(spans)), make([]int, len(spans))
	for axis, s := range spans {
		dims[axis] = s.count
	}
	return tabulate(dims, c.whole, func(at []int) float32 {
		for axis, s := range spans {
			from[axis] = s.first + at[axis]*s.step
		}
		return c.at(from)
	})
}

package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"voxroom/internal/nn"
)

func rectifier(n *node) (nn.Tensor, error) {
	input, err := n.tensor(0)
	if err != nil {
		return 0, err
	}
	channels := n.net.Channels(input)
	op := identity(channels)
	switch n.GetOpType() {
	case "Relu":
		op.Slopes = make([]float32, channels)
	case "LeakyRelu":
		op.Slopes = slices.Repeat([]float32{n.number("alpha", 0.01)}, channels)
	default:
		op.Slopes, err = n.perChannel(1, channels)
	}
	return n.add(op, input), err
}

func straight(x float64) float64 { return x }
func softplus(x float64) float64 { return math.Log1p(math.Exp(x)) }

// activation rewrites the operators that are an [nn.Curve].
func activation(n *node) (nn.Tensor, error) {
	input, err := n.tensor(0)
	if err != nil {
		return 0, err
	}
	number := func(name string, fallback float32) float64 { return float64(n.number(name, fallback)) }
	elu := func(alpha, gamma float64) func(float64) float64 {
		return func(x float64) float64 { return gamma * (max(x, 0) + alpha*math.Expm1(min(x, 0))) }
	}
	gaussian := func(x float64) float64 { return math.Erf(x / math.Sqrt2) }
	if n.text("approximate", "none") == "tanh" {
		gaussian = func(x float64) float64 { return math.Tanh(math.Sqrt(2/math.Pi) * (x + 0.044715*x*x*x)) }
	}
	curve := nn.NewCurve(map[string]func(float64) float64{
		"Clip":        straight,
		"Elu":         elu(number("alpha", 1), 1),
		"Erf":         math.Erf,
		"Gelu":        func(x float64) float64 { return x * (1 + gaussian(x)) / 2 },
		"HardSigmoid": func(x float64) float64 { return number("alpha", 0.2)*x + number("beta", 0.5) },
		"HardSwish":   func(x float64) float64 { return x * min(max(x/6+0.5, 0), 1) },
		"Mish":        func(x float64) float64 { return x * math.Tanh(softplus(x)) },
		"Selu":        elu(number("alpha", 1.6732632), number("gamma", 1.050701)),
		"Sigmoid":     func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
		"Softplus":    softplus,
		"Tanh":        math.Tanh,
	}[n.GetOpType()])
	switch n.GetOpType() {
	case "HardSigmoid", "Sigmoid":
		curve.Low, curve.High = 0, 1
	case "Clip":
		for i, limit := range []*float32{&curve.Low, &curve.High} {
			c, err := n.constant(i + 1)
			if err != nil {
				return 0, err
			}
			if *limit = n.number([]string{"min", "max"}[i], *limit); len(c.values) > 0 {
				*limit = c.values[0]
			}
		}
	}
	return n.add(curve, input), nil
}

// bound rewrites Max and Min of an image and one number.
func bound(n *node) (nn.Tensor, error) {
	input, errInput := n.tensor(0)
	limit, errLimit := n.constant(1)
	if errInput != nil || errLimit != nil || len(limit.values) != 1 || len(n.GetInput()) != 2 {
		return 0, errors.New("is supported only for an image and then one number")
	}
	curve := nn.NewCurve(straight)
	if n.GetOpType() == "Max" {
		curve.Low = limit.values[0]
	} else {
		curve.High = limit.values[0]
	}
	return n.add(curve, input), nil
}

// turned is an image whose axes are in another order, as opsets before 13 need it for a softmax.
type turned struct {
	image nn.Tensor
	order []int // the image's axis for each of these
}

// turnedInput returns the first input, in whatever order its axes are.
func (n *node) turnedInput() (turned, error) {
	if input, ok := n.turned[n.inputName(0)]; ok {
		return input, nil
	}
	image, err := n.tensor(0)
	return turned{image, upTo(n.rank + 2)}, err
}

// keepTurned notes the order of the output's axes, unless it is the usual one.
func (n *node) keepTurned(output turned) (nn.Tensor, error) {
	if !slices.IsSorted(output.order) {
		n.turned[n.GetOutput()[0]] = output
	}
	return output.image, nil
}

func transpose(n *node) (nn.Tensor, error) {
	input, errInput := n.turnedInput()
	order, errOrder := n.permutation(n.rank + 2)
	if err := errors.Join(errInput, errOrder); err != nil {
		return 0, err
	}
	for axis, old := range order {
		order[axis] = input.order[old]
	}
	return n.keepTurned(turned{input.image, order})
}

func softmax(n *node) (nn.Tensor, error) {
	input, err := n.turnedInput()
	if err != nil {
		return 0, err
	}
	// Before opset 13 it spans all axes from the given one on.
	old, axis, last := n.opset < 13, -1, n.rank+1
	if a := n.attribute("axis"); a != nil {
		axis = int(a.GetI())
	} else if old {
		axis = 1
	}
	if axis, err = normalAxis(axis, last+1); err != nil || input.order[axis] != 1 || old && axis != last {
		return 0, fmt.Errorf("is supported only along the channels, not along axis %d", axis)
	}
	return n.keepTurned(turned{n.add(&nn.Softmax{Log: n.GetOpType() == "LogSoftmax"}, input.image), input.order})
}

package classifier

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// HiddenUnits is the width of the built-in network's middle layer.
const HiddenUnits = 64

// Layer computes x·Weights + Bias.
type Layer struct {
	Weights blas32.General // inputs × outputs
	Bias    []float32
}

// Network is a perceptron whose hidden units are rectifiers.
type Network struct {
	Layers []Layer
	// Parameters is the memory behind the layers.
	Parameters []float32
	// Activate turns one sample's logits into probabilities, in place: [Softmax] or [Sigmoid].
	Activate func([]float32)
}

// NewNetwork returns a network of zeros whose layers, input first, have the given widths.
func NewNetwork(widths ...int) *Network {
	size := 0
	for i, outputs := range widths[1:] {
		size += (widths[i] + 1) * outputs
	}
	n := &Network{Parameters: make([]float32, size), Activate: Softmax}
	rest := n.Parameters
	for i, outputs := range widths[1:] {
		weights := widths[i] * outputs
		n.Layers = append(n.Layers, Layer{Rows(rest[:weights], outputs), rest[weights:][:outputs]})
		rest = rest[weights+outputs:]
	}
	return n
}

// Rows views data as a matrix with rows of the given length.
func Rows(data []float32, length int) blas32.General {
	return blas32.General{Rows: len(data) / length, Cols: length, Stride: length, Data: data}
}

// Widths returns the width of each layer, input first.
func (n *Network) Widths() []int {
	widths := []int{n.Layers[0].Weights.Rows}
	for _, layer := range n.Layers {
		widths = append(widths, len(layer.Bias))
	}
	return widths
}

// Randomise draws small weights, for training from the start.
func (n *Network) Randomise(r *rand.Rand) {
	for _, layer := range n.Layers {
		for i := range layer.Weights.Data {
			layer.Weights.Data[i] = float32(r.NormFloat64() / math.Sqrt(float64(3*layer.Weights.Rows)))
		}
	}
}

// withOutputs returns a copy with more outputs after its own, whose weights are zero (the paper's Fig. 2).
func (n *Network) withOutputs(more int) *Network {
	widths := n.Widths()
	widths[len(widths)-1] += more
	wider := NewNetwork(widths...)
	for i, layer := range n.Layers {
		to := wider.Layers[i]
		copy(to.Bias, layer.Bias)
		for row := range layer.Weights.Rows {
			copy(to.Weights.Data[row*to.Weights.Stride:], layer.Weights.Data[row*layer.Weights.Stride:][:layer.Weights.Cols])
		}
	}
	return wider
}

// Logits returns the last layer's sums for one sample's features, or for those of several, end to end.
func (n *Network) Logits(features []float32) []float32 {
	return n.forward(features)[len(n.Layers)].Data
}

// Outputs returns the probabilities that go with [Network.Logits].
func (n *Network) Outputs(features []float32) []float32 {
	return n.activate(n.forward(features)[len(n.Layers)])
}

func (n *Network) activate(logits blas32.General) []float32 {
	for row := range slices.Chunk(logits.Data, logits.Cols) {
		n.Activate(row)
	}
	return logits.Data
}

// forward returns the input of each layer, and then the logits.
func (n *Network) forward(features []float32) []blas32.General {
	values := []blas32.General{Rows(features, n.Layers[0].Weights.Rows)}
	for i, layer := range n.Layers {
		y := Rows(slices.Repeat(layer.Bias, values[i].Rows), len(layer.Bias))
		blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, values[i], layer.Weights, 1, y)
		if i < len(n.Layers)-1 {
			for j, x := range y.Data {
				y.Data[j] = max(x, 0)
			}
		}
		values = append(values, y)
	}
	return values
}

// BackPropagate sets gradient, a network of the same widths, to that of the samples' mean cross-entropy.
func (n *Network) BackPropagate(gradient *Network, features, targets []float32) {
	values := n.forward(features)
	delta := values[len(n.Layers)]
	for i, output := range n.activate(delta) {
		delta.Data[i] = output - targets[i]
	}
	share := 1 / float32(delta.Rows)
	for l, layer := range slices.Backward(gradient.Layers) {
		blas32.Gemm(blas.Trans, blas.NoTrans, share, values[l], delta, 0, layer.Weights)
		clear(layer.Bias)
		for i, d := range delta.Data {
			layer.Bias[i%delta.Cols] += share * d
		}
		if l == 0 {
			return
		}
		earlier := Rows(make([]float32, len(values[l].Data)), values[l].Cols)
		blas32.Gemm(blas.NoTrans, blas.Trans, 1, delta, n.Layers[l].Weights, 0, earlier)
		for i, activation := range values[l].Data {
			if activation == 0 {
				earlier.Data[i] = 0
			}
		}
		delta = earlier
	}
}

// Softmax makes outputs that compete, and add up to 1.
func Softmax(x []float32) {
	top, sum := slices.Max(x), float32(0)
	for i := range x {
		x[i] = float32(math.Exp(float64(x[i] - top)))
		sum += x[i]
	}
	for i := range x {
		x[i] /= sum
	}
}

// Sigmoid makes outputs that are independent, as the paper's are.
func Sigmoid(x []float32) {
	for i := range x {
		x[i] = float32(1 / (1 + math.Exp(-float64(x[i]))))
	}
}

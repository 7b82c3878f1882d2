package classifier

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// HiddenUnits is the width of the middle layer.
const HiddenUnits = 64

// Layer computes x·Weights + Bias.
type Layer struct {
	Weights blas32.General // inputs × outputs
	Bias    []float32
}

// Network is a perceptron with one hidden layer of rectifiers, and a logit for each of [Types].
type Network struct {
	Hidden, Output Layer
	// Parameters is the memory behind both layers.
	Parameters []float32
}

// NewNetwork returns a network of zeros.
func NewNetwork() *Network {
	n := &Network{Parameters: make([]float32, (FeatureCount+1)*HiddenUnits+(HiddenUnits+1)*len(Types))}
	rest := n.Parameters
	layer := func(inputs, outputs int) Layer {
		weights, bias := rest[:inputs*outputs], rest[inputs*outputs:][:outputs]
		rest = rest[(inputs+1)*outputs:]
		return Layer{blas32.General{Rows: inputs, Cols: outputs, Stride: outputs, Data: weights}, bias}
	}
	n.Hidden, n.Output = layer(FeatureCount, HiddenUnits), layer(HiddenUnits, len(Types))
	return n
}

// ReadNetwork reads what [Network.Write] wrote.
func ReadNetwork(r io.Reader) (*Network, error) {
	n := NewNetwork()
	if err := binary.Read(r, binary.LittleEndian, n.Parameters); err != nil {
		return nil, err
	}
	if extra, _ := io.Copy(io.Discard, r); extra > 0 {
		return nil, errors.New("too many weights")
	}
	return n, nil
}

// Write writes the parameters as little-endian float32.
func (n *Network) Write(w io.Writer) error { return binary.Write(w, binary.LittleEndian, n.Parameters) }

// Logits returns the outputs for one volume's features.
func (n *Network) Logits(features []float32) []float32 {
	_, logits := n.Forward(blas32.General{Rows: 1, Cols: FeatureCount, Stride: FeatureCount, Data: features})
	return logits.Data
}

// Forward returns the hidden activations and the logits for each row of features.
func (n *Network) Forward(features blas32.General) (hidden, logits blas32.General) {
	hidden = n.Hidden.apply(features)
	for i, x := range hidden.Data {
		hidden.Data[i] = max(x, 0)
	}
	return hidden, n.Output.apply(hidden)
}

func (l Layer) apply(x blas32.General) blas32.General {
	y := blas32.General{Rows: x.Rows, Cols: len(l.Bias), Stride: len(l.Bias), Data: slices.Repeat(l.Bias, x.Rows)}
	blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, x, l.Weights, 1, y)
	return y
}

// Softmax turns logits into probabilities, in place.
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

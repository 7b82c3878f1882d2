// Package grad differentiates a network's loss by its weights, on the engine's own kernels.
//
// A network in training is made of linear convolutions, windows, [nn.Pointwise], [Norm] and [Dropout].
// Biases and rectifiers belong to the pointwise layers, until [Deployed] folds them away. Only a
// convolution of the input may have a stride.
package grad

import (
	"slices"

	"voxroom/internal/nn"
)

// Norm is batch normalisation (Ioffe and Szegedy, 2015) before a [nn.Pointwise].
type Norm struct {
	nn.Pointwise
	Mean, Variance []float32 // running averages over the batches
}

// NewPointwise returns a layer that starts as a rectifier of the given slope below zero. At 1 it
// stays linear.
func NewPointwise(channels int, slope float32) *nn.Pointwise {
	op := &nn.Pointwise{Scale: filled(channels, 1), Shift: filled(channels, 0)}
	if slope != 1 {
		op.Slopes = filled(channels, slope)
	}
	return op
}

// NewNorm returns a batch norm before [NewPointwise].
func NewNorm(channels int, slope float32) *Norm {
	return &Norm{Pointwise: *NewPointwise(channels, slope), Mean: filled(channels, 0), Variance: filled(channels, 1)}
}

func filled(n int, value float32) []float32 { return slices.Repeat([]float32{value}, n) }

// Dropout zeroes a share of its inputs in training, and scales up the rest.
type Dropout struct {
	nn.Op // stays nil; it lets a layer hold this
	Rate  float32
}

// learnt returns the parts of an op that gradients change, in the order of their vector.
func learnt(op nn.Op) []*[]float32 {
	switch op := op.(type) {
	case *nn.Conv:
		return []*[]float32{&op.Weights}
	case *nn.Pointwise:
		return []*[]float32{&op.Scale, &op.Shift, &op.Slopes}
	case *Norm:
		return learnt(&op.Pointwise)
	}
	return nil
}

// Parameters gathers all that a network learns into one vector, which the layers then share.
// Gradients have the same layout.
func Parameters(net *nn.Network) []float32 { return gather(net, learnt) }

// Statistics is like [Parameters], for the running averages of the batch norms.
func Statistics(net *nn.Network) []float32 {
	return gather(net, func(op nn.Op) []*[]float32 {
		if norm, ok := op.(*Norm); ok {
			return []*[]float32{&norm.Mean, &norm.Variance}
		}
		return nil
	})
}

func gather(net *nn.Network, parts func(nn.Op) []*[]float32) (all []float32) {
	var shared []*[]float32
	for _, layer := range net.Layers {
		for _, part := range parts(layer.Op) {
			if *part != nil {
				all, shared = append(all, *part...), append(shared, part)
			}
		}
	}
	rest := all
	for _, part := range shared {
		*part, rest = rest[:len(*part):len(*part)], rest[len(*part):]
	}
	return all
}

// Deployed returns the network as analysis runs it: without dropout, and with each batch norm, at
// its running averages, folded into its convolution.
func Deployed(net *nn.Network) *nn.Network {
	deployed, renamed := &nn.Network{InputChannels: net.InputChannels}, []nn.Tensor{nn.Input}
	for _, layer := range net.Layers {
		var inputs []nn.Tensor
		for _, t := range layer.Inputs {
			inputs = append(inputs, renamed[t])
		}
		output := inputs[0]
		switch op := layer.Op.(type) {
		case *Dropout:
		case *Norm:
			output = deployed.Add(layer.Name, op.at(op.Mean, op.Variance), inputs...)
		default:
			output = deployed.Add(layer.Name, op, inputs...)
		}
		renamed = append(renamed, output)
	}
	deployed.Features, deployed.Classes = renamed[net.Features], renamed[net.Classes]
	return deployed.Fused()
}

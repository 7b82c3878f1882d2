package nntest

import (
	"context"
	"math"

	"voxroom/internal/nn"
)

// Run returns a network's outputs for a whole volume of dims (z, y, x), in tiles within a budget of
// bytes. In the input and in each output the channel is fastest, then x, y and z.
func Run(backend nn.Backend, net *nn.Network, dims [3]int, input []float32, budget int) ([][]float32, error) {
	plan, err := nn.NewPlan(net, dims, budget)
	if err != nil {
		return nil, err
	}
	engine, err := nn.NewEngine(net, backend)
	if err != nil {
		return nil, err
	}
	defer engine.Close()
	var results [][]float32
	for _, t := range net.Outputs() {
		results = append(results, make([]float32, dims[nn.Z]*dims[nn.Y]*dims[nn.X]*net.Channels(t)))
	}
	return results, engine.Run(context.Background(), plan, nn.SourceOf(input, dims), plan.Slices(), func(out nn.Output) error {
		for i, result := range results {
			slice := result[out.Z*len(result)/dims[nn.Z]:]
			if err := nn.Download(backend, slice, dims[nn.X], []nn.Plane{out.Features, out.Classes}[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// Input returns seeded noise of the size that the case takes.
func (c Case) Input() []float32 {
	return Noise(7, c.Dims[nn.Z]*c.Dims[nn.Y]*c.Dims[nn.X]*c.Network.InputChannels)
}

// Error returns ‖got − want‖ / ‖want‖. It is infinite if the lengths differ or a value is not a number.
func Error(got, want []float32) float64 {
	if len(got) != len(want) {
		return math.Inf(1)
	}
	var difference, norm float64
	for i, w := range want {
		d := float64(got[i]) - float64(w)
		difference, norm = difference+d*d, norm+float64(w)*float64(w)
	}
	if ratio := math.Sqrt(difference / norm); !math.IsNaN(ratio) {
		return ratio
	}
	return math.Inf(1)
}

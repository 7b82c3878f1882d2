package nn

import (
	"context"
	"errors"
)

// Engine is a network loaded on a backend.
type Engine struct {
	net     *Network
	backend Backend
	kernels []Kernel   // for each tensor whose op is prepared
	parts   [][]Tensor // of the concatenation that a tensor's kernel reads in parts, or nil
	outputs []Tensor   // that Run delivers
	pool    pool
	poolFor *Plan // whose shapes the pool's buffers have
}

// Output is one tile of one slice of the network's results, in the volume's coordinates.
// Its planes last until the function that receives it returns.
type Output struct {
	Z                 int
	Features, Classes Plane // Classes is absent if the network has none
}

// NewEngine prepares a network's weights for a backend.
func NewEngine(net *Network, backend Backend) (*Engine, error) {
	e := &Engine{net: net, backend: backend, outputs: net.Outputs(), pool: pool{backend: backend}}
	if err := e.prepare(); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Engine) prepare() (err error) {
	e.kernels = make([]Kernel, len(e.net.Layers)+1)
	e.parts = make([][]Tensor, len(e.kernels))
	for i, layer := range e.net.Layers {
		var kernel Kernel
		switch op := layer.Op.(type) {
		case *Conv:
			kernel, err = e.backend.Conv(op)
		case *Pointwise:
			kernel, err = e.backend.Pointwise(op)
		case *Curve:
			kernel, err = e.backend.Curve(op)
		case *Softmax:
			kernel, err = e.backend.Softmax(op)
		}
		if err != nil {
			return err
		}
		e.kernels[i+1], e.parts[i+1] = kernel, e.joined(kernel, layer.Inputs[0])
	}
	return nil
}

// joined returns the parts of a concatenation if the kernel can read them as they are.
func (e *Engine) joined(kernel Kernel, input Tensor) []Tensor {
	joiner, ok := kernel.(Joiner)
	if !ok || input == Input {
		return nil
	}
	layer := e.net.Layer(input)
	var channels []int
	for _, part := range layer.Inputs {
		channels = append(channels, e.net.Channels(part))
	}
	if _, ok := layer.Op.(*Concat); !ok || !joiner.Joins(channels) {
		return nil
	}
	return layer.Inputs
}

// EndInCoder returns a coder for the features, which does the last layers too if the backend can. From
// then on, [Output.Features] serves only as this coder's source.
func (e *Engine) EndInCoder(centroids []float32) (Coder, error) {
	dim := e.net.Channels(e.net.Features)
	linker, ok := e.backend.(Linker)
	if !ok {
		return e.backend.Coder(centroids, dim)
	}
	var convs []*Conv
	t := e.net.Features
	for readers := e.net.readers(); t != Input && readers[t] == 1; t = e.net.Layer(t).Inputs[0] {
		layer := e.net.Layer(t)
		longer := append([]*Conv{oneByOne(*layer)}, convs...)
		if longer[0] == nil || len(layer.Inputs) > 1 || e.parts[t] != nil || !linker.Links(longer) {
			break
		}
		convs = longer
	}
	e.outputs[0] = t
	return linker.CoderAfter(convs, centroids, dim)
}

// Close frees the engine's memory.
func (e *Engine) Close() {
	e.pool.drain()
	for _, kernel := range e.kernels {
		if kernel != nil {
			kernel.Free()
		}
	}
	e.kernels = nil
}

// Run computes the given slices, which ascend, tile by tile, and hands each result to deliver. That is
// called within [Backend.Together]. When Run returns, the backend has finished all work, also any that
// deliver gave it.
func (e *Engine) Run(ctx context.Context, plan *Plan, source Source, slices []int, deliver func(Output) error) (err error) {
	defer func() { err = errors.Join(err, e.backend.Sync()) }()
	var steps []step
	for tile := range plan.Tiles {
		if e.poolFor != plan || len(plan.Tiles) > 1 {
			e.pool.drain()
			e.poolFor = plan
		}
		run := e.start(plan, source, tile)
		if steps == nil {
			steps = plan.schedule(e.outputs, slices, e.parts, run.batch())
		}
		err := run.all(ctx, steps, deliver)
		run.release()
		if err != nil {
			return err
		}
	}
	return nil
}

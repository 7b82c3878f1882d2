package nn

import (
	"context"
	"errors"
	"image"
)

// Engine is a network loaded on a backend.
type Engine struct {
	net     *Network
	backend Backend
	kernels []Kernel   // for each tensor whose op is prepared
	parts   [][]Tensor // of the concatenation that a tensor's kernel reads in parts, or nil
	pool    pool
	poolFor *Plan // whose shapes the pool's buffers have
}

// Source returns slice z of a volume: channel fastest, then x, then y. The values need only last
// until the next call.
type Source func(z int) []float32

// Output is one tile of one slice of the network's results, in the volume's coordinates.
// Its planes last until the function that receives it returns.
type Output struct {
	Z                 int
	Features, Classes Plane // Classes is absent if the network has none
}

// NewEngine prepares a network's weights for a backend.
func NewEngine(net *Network, backend Backend) (*Engine, error) {
	e := &Engine{net: net, backend: backend, pool: pool{backend: backend}}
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

// Run computes the given slices, tile by tile, and hands each result to deliver. When it returns,
// the backend has finished all work, also any that deliver gave it.
func (e *Engine) Run(ctx context.Context, plan *Plan, source Source, slices []int, deliver func(Output) error) error {
	if e.poolFor != plan {
		e.pool.drain()
		e.poolFor = plan
	}
	steps := plan.schedule(slices, e.parts)
	for _, tile := range plan.Tiles {
		run := e.start(plan, source, tile)
		err := run.all(ctx, steps, deliver)
		run.release()
		if err = errors.Join(err, e.backend.Sync()); err != nil {
			return err
		}
		if len(plan.Tiles) > 1 {
			e.pool.drain()
		}
	}
	return nil
}

// tileRun is the state of one tile on its way through the slices.
type tileRun struct {
	*Engine
	plan    *Plan
	source  Source
	tile    image.Rectangle
	regions []image.Rectangle
	live    map[planeID]sizedBuffer
	taps    map[Tensor]*WindowTaps
	staging []float32
}

func (e *Engine) start(plan *Plan, source Source, tile image.Rectangle) *tileRun {
	return &tileRun{
		Engine: e, plan: plan, source: source, tile: tile, regions: plan.regions(tile),
		live: map[planeID]sizedBuffer{}, taps: map[Tensor]*WindowTaps{},
	}
}

func (r *tileRun) release() {
	for _, buffer := range r.live {
		r.pool.put(buffer)
	}
}

func (r *tileRun) all(ctx context.Context, steps []step, deliver func(Output) error) error {
	for _, s := range steps {
		err := ctx.Err()
		switch {
		case err != nil:
		case s.deliver:
			err = r.deliver(s.z, deliver)
		default:
			err = r.compute(s.planeID)
		}
		if err != nil {
			return err
		}
		for _, id := range s.frees {
			r.pool.put(r.live[id])
			delete(r.live, id)
		}
	}
	return nil
}

// plane returns a live plane, or an absent one beyond the tensor's ends.
func (r *tileRun) plane(t Tensor, z int) Plane {
	return Plane{Buffer: r.live[planeID{t, z}].Buffer, Rect: r.regions[t], Channels: r.net.Channels(t)}
}

func (r *tileRun) deliver(z int, deliver func(Output) error) error {
	var planes [2]Plane
	for i, t := range r.net.Outputs() {
		planes[i] = r.plane(t, z)
		if planes[i].Rect == r.tile {
			continue
		}
		// The other output reads this one with a halo, which the receiver should not see.
		whole := planes[i]
		buffer, err := r.pool.take(r.backend.Size(r.tile.Dx()*r.tile.Dy(), whole.Channels))
		if err != nil {
			return err
		}
		defer r.pool.put(buffer)
		planes[i] = Plane{Buffer: buffer.Buffer, Rect: r.tile, Channels: whole.Channels}
		if err := r.backend.Place(planes[i], whole, Placement{Channels: whole.Channels, Step: image.Pt(1, 1)}); err != nil {
			return err
		}
	}
	return deliver(Output{Z: z, Features: planes[0], Classes: planes[1]})
}

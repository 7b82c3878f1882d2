package nn

import (
	"fmt"
	"image"
)

// compute turns one plane of one layer into calls on the backend.
func (r *tileRun) compute(id planeID) error {
	dst := r.plane(id.tensor, id.z)
	buffer, err := r.pool.take(r.backend.Size(dst.Pixels(), dst.Channels))
	if err != nil {
		return err
	}
	r.live[id.tensor][id.z], dst.Buffer = buffer, buffer.Buffer
	if id.tensor == Input {
		return r.backend.Upload(dst, r.input.rows(id.z))
	}

	layer := r.plan.net.Layer(id.tensor)
	input := layer.Inputs[0]
	r.src = r.src[:0]
	switch op := layer.Op.(type) {
	case *Conv:
		parts := r.parts[id.tensor]
		if parts == nil {
			parts = layer.Inputs[:1]
		}
		for tap := range op.Axes[Z].Taps {
			for _, part := range parts {
				r.src = append(r.src, r.plane(part, op.Axes[Z].Input(id.z, tap)))
			}
		}
		return r.kernels[id.tensor].Run(dst, r.src, r.residual(layer, id.z))
	case *Pointwise, *Curve, *Softmax:
		r.src = append(r.src, r.plane(input, id.z))
		return r.kernels[id.tensor].Run(dst, r.src, r.residual(layer, id.z))
	case *Window:
		return r.resample(dst, id, op, input)
	case *Concat:
		return r.concat(dst, id.z, layer.Inputs)
	case *Shuffle:
		return r.shuffle(dst, id.z, op, input)
	}
	panic(fmt.Sprintf("nn: unknown op %T", layer.Op))
}

func (r *tileRun) residual(layer *Layer, z int) Plane {
	if len(layer.Inputs) < 2 {
		return Plane{}
	}
	return r.plane(layer.Inputs[1], z)
}

func (r *tileRun) resample(dst Plane, id planeID, op *Window, input Tensor) error {
	weights := r.window.Z[:0]
	r.reads = op.Axes[Z].Reads(r.reads[:0], id.z, r.plan.sizes[Z][input])
	for _, tap := range r.reads {
		r.src, weights = append(r.src, r.plane(input, int(tap.At))), append(weights, tap.Weight)
	}
	r.window = r.taps[id.tensor]
	r.window.Z = weights
	return r.backend.Window(dst, r.src, &r.window)
}

func (r *tileRun) concat(dst Plane, z int, inputs []Tensor) error {
	place := Placement{Step: image.Pt(1, 1)}
	for _, t := range inputs {
		place.Channels = r.net.Channels(t)
		if err := r.backend.Place(dst, r.plane(t, z), place); err != nil {
			return err
		}
		place.To += place.Channels
	}
	return nil
}

func (r *tileRun) shuffle(dst Plane, z int, op *Shuffle, input Tensor) error {
	z += op.Crop[Z]
	src, step := r.plane(input, z/op.Factors[Z]), image.Pt(op.Factors[X], op.Factors[Y])
	for phase := range step.X * step.Y {
		place := Placement{
			From: (z%op.Factors[Z]*step.X*step.Y + phase) * dst.Channels, Channels: dst.Channels,
			Step: step, Offset: image.Pt(phase%step.X-op.Crop[X], phase/step.X-op.Crop[Y]),
		}
		if err := r.backend.Place(dst, src, place); err != nil {
			return err
		}
	}
	return nil
}

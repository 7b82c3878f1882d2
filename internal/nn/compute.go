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
	r.live[id], dst.Buffer = buffer, buffer.Buffer
	if id.tensor == Input {
		return r.upload(dst, id.z)
	}

	layer := r.plan.net.Layer(id.tensor)
	input := layer.Inputs[0]
	switch op := layer.Op.(type) {
	case *Conv:
		parts := r.parts[id.tensor]
		if parts == nil {
			parts = layer.Inputs[:1]
		}
		src := make([]Plane, op.Axes[Z].Taps*len(parts))
		for i := range src {
			src[i] = r.plane(parts[i%len(parts)], op.Axes[Z].Input(id.z, i/len(parts)))
		}
		return r.kernels[id.tensor].Run(dst, src, r.residual(layer, id.z))
	case *Pointwise, *Curve, *Softmax:
		return r.kernels[id.tensor].Run(dst, []Plane{r.plane(input, id.z)}, r.residual(layer, id.z))
	case *Window:
		return r.window(dst, id, op, input)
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

// upload sends a region of the input, reflected where it lies outside the volume.
func (r *tileRun) upload(dst Plane, z int) error {
	dims, lead, channels := r.plan.dims, r.plan.lead, dst.Channels
	slice := r.source(Reflect(z-lead[Z], dims[Z]))
	from, to := dst.Rect.Min.X-lead[X], dst.Rect.Max.X-lead[X]
	r.staging = r.staging[:0]
	for y := dst.Rect.Min.Y; y < dst.Rect.Max.Y; y++ {
		row := slice[Reflect(y-lead[Y], dims[Y])*dims[X]*channels:]
		for x := from; x < to; {
			run := 1
			if x >= 0 && x < dims[X] {
				run = min(to, dims[X]) - x
			}
			r.staging = append(r.staging, row[Reflect(x, dims[X])*channels:][:run*channels]...)
			x += run
		}
	}
	return r.backend.Upload(dst, r.staging)
}

func (r *tileRun) window(dst Plane, id planeID, op *Window, input Tensor) error {
	sizes := &r.plan.sizes
	if r.taps[id.tensor] == nil {
		r.taps[id.tensor] = &WindowTaps{
			Max: op.Max,
			Y:   tapsOf(op.Axes[Y], dst.Rect.Min.Y, dst.Rect.Max.Y, sizes[Y][input]),
			X:   tapsOf(op.Axes[X], dst.Rect.Min.X, dst.Rect.Max.X, sizes[X][input]),
		}
	}
	taps := *r.taps[id.tensor]
	var src []Plane
	for _, tap := range op.Axes[Z].Reads(nil, id.z, sizes[Z][input]) {
		src, taps.Z = append(src, r.plane(input, int(tap.At))), append(taps.Z, tap.Weight)
	}
	return r.backend.Window(dst, src, &taps)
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

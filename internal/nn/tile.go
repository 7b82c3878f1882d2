package nn

import (
	"context"
	"image"
)

// tileRun is the state of one tile on its way through the slices.
type tileRun struct {
	*Engine
	plan  *Plan
	input *reflection
	tile  image.Rectangle
	layout
	live [][]loan // by tensor and slice
	// Scratch memory for one call on the backend.
	src    []Plane
	reads  []Tap
	window WindowTaps
}

func (e *Engine) start(plan *Plan, source Source, tile int) *tileRun {
	r := &tileRun{
		Engine: e, plan: plan, tile: plan.Tiles[tile], layout: plan.layouts[tile],
		live: perPlane[loan](plan),
	}
	r.input = plan.reflection(source, r.plane(Input, 0))
	return r
}

func (r *tileRun) batch() int {
	largest := 0
	for t, region := range r.regions {
		largest = max(largest, r.backend.Size(region.Dx()*region.Dy(), r.net.Channels(Tensor(t))))
	}
	return r.backend.Batch(r.input.region.Pixels()*r.net.InputChannels, largest)
}

func (r *tileRun) release() {
	for _, planes := range r.live {
		for z := range planes {
			planes[z].giveBack()
		}
	}
}

func (r *tileRun) all(ctx context.Context, steps []step, deliver func(Output) error) error {
	for _, s := range steps {
		err := ctx.Err()
		switch {
		case err != nil:
		case s.deliver:
			err = r.deliver(s.slices, deliver)
		default:
			err = r.together(len(s.slices), func(i int) error { return r.compute(planeID{s.tensor, s.slices[i]}) })
		}
		if err != nil {
			return err
		}
		for _, id := range s.frees {
			r.live[id.tensor][id.z].giveBack()
		}
	}
	return nil
}

func (r *tileRun) together(n int, call func(i int) error) error {
	return r.backend.Together(func() (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = call(i)
		}
		return err
	})
}

// plane returns a live plane, or an absent one beyond the tensor's ends.
func (r *tileRun) plane(t Tensor, z int) Plane {
	p := Plane{Rect: r.regions[t], Channels: r.net.Channels(t)}
	if z >= 0 && z < len(r.live[t]) {
		p.Buffer = r.live[t][z].Buffer
	}
	return p
}

func (r *tileRun) deliver(slices []int, deliver func(Output) error) error {
	planes, crops := make([][2]Plane, len(slices)), []loan(nil)
	defer func() {
		for _, crop := range crops {
			crop.giveBack()
		}
	}()
	for output, t := range r.outputs {
		err := r.together(len(slices), func(i int) error {
			whole := r.plane(t, slices[i])
			if planes[i][output] = whole; whole.Rect == r.tile {
				return nil
			}
			// The other output reads this one with a halo, which the receiver should not see.
			crop, err := r.pool.take(r.backend.Size(r.tile.Dx()*r.tile.Dy(), whole.Channels))
			if err != nil {
				return err
			}
			crops, planes[i][output] = append(crops, crop), Plane{Buffer: crop.Buffer, Rect: r.tile, Channels: whole.Channels}
			return r.backend.Place(planes[i][output], whole, Placement{Channels: whole.Channels, Step: image.Pt(1, 1)})
		})
		if err != nil {
			return err
		}
	}
	return r.together(len(slices), func(i int) error {
		return deliver(Output{Z: slices[i], Features: planes[i][0], Classes: planes[i][1]})
	})
}

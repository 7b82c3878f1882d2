package nn

import (
	"errors"
	"image"
)

// Trace computes a small volume in one piece, and shows visit every plane of every tensor, as
// training needs them. Planes that no output depends on are absent.
func (e *Engine) Trace(plan *Plan, source Source, visit func(tensors [][]Plane) error) error {
	run := e.start(plan, source, image.Rect(0, 0, plan.dims[X], plan.dims[Y]))
	defer run.release()
	for _, s := range plan.schedule(plan.Slices()) {
		if s.deliver {
			continue
		}
		if err := run.compute(s.planeID); err != nil {
			return errors.Join(err, e.backend.Sync())
		}
	}
	if err := e.backend.Sync(); err != nil {
		return err
	}
	tensors := make([][]Plane, len(e.net.Layers)+1)
	for t := range tensors {
		for z := range plan.sizes[Z][t] {
			tensors[t] = append(tensors[t], run.plane(Tensor(t), z))
		}
	}
	return visit(tensors)
}

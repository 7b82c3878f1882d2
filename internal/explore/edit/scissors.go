package edit

import (
	"math"
	"slices"

	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// Lasso returns the voxels of a volume that lie within an outline, or in front of or behind it, when
// seen along the normal of two unit vectors. Where the outline crosses itself, odd windings count.
func Lasso(h *volume.Header, right, down volume.Vec, outline []volume.Vec) *structure.Mask {
	g, mask := &h.Geometry, structure.NewBuilder(h.Dims)
	// Turn the view so that rows run to the right. If they run away from the eye, any turn will do.
	along := right.Scale(g.Column.Dot(right)).Add(down.Scale(g.Column.Dot(down)))
	pitch := max(along.Norm(), 1e-9*g.Column.Norm())
	if along.Norm() == pitch {
		right, down = along.Unit(), right.Cross(down).Cross(along.Unit())
	}
	xs, ys := make([]float64, len(outline)), make([]float64, len(outline))
	for n, p := range outline {
		xs[n], ys[n] = p.Dot(right), p.Dot(down)
	}
	top, bottom := slices.Min(ys), slices.Max(ys)
	var crossings []int
	for k := range h.Dims[2] {
		for j := range h.Dims[1] {
			first := g.Position(0, float64(j), k)
			x, y := first.Dot(right), first.Dot(down)
			if y < top || y > bottom {
				continue
			}
			crossings = crossings[:0]
			for a, b := len(ys)-1, 0; b < len(ys); a, b = b, b+1 {
				if ys[a] > y != (ys[b] > y) {
					column := (xs[a] + (y-ys[a])/(ys[b]-ys[a])*(xs[b]-xs[a]) - x) / pitch
					crossings = append(crossings, int(min(max(math.Ceil(column), 0), float64(h.Dims[0]))))
				}
			}
			slices.Sort(crossings)
			for pair := range slices.Chunk(crossings, 2) {
				mask.Add(j, k, pair[0], pair[1])
			}
		}
	}
	return mask.Mask()
}

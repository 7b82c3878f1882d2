package phantom

import (
	"math"

	"voxroom/internal/volume"
)

// The rest class: what else people keep in volumes.

func anyView(r random) box {
	return box{half: r.within(volume.Vec{1, 1, 1}, volume.Vec{0.4, 0.4, 0.4}).Scale(r.between(25, 130))}
}

// object is a machine part or a specimen: solids, cavities and branches of a few materials.
func object(r random) *volume.Volume {
	view := anyView(r)
	size := min(view.half[0], view.half[1], view.half[2])
	c := contrast{blur: size * r.between(0.003, 0.025), bend: size * max(r.between(-0.04, 0.04), 0)}
	materials := 1 + r.IntN(3)
	for t := range materials {
		value := r.between(40, 255)
		c.looks[t+1] = look{value, value * r.between(0, 0.08)}
	}
	var shapes []shape
	for n := range 3 + r.IntN(30) {
		material, reach := tissue(1+r.IntN(materials)), size*r.between(0.3, 0.9)/math.Sqrt(float64(n+1))
		at := r.within(view.centre, view.half.Scale(0.5))
		solid := ellipsoid(material, at, r.within(volume.Vec{1, 1, 1}, volume.Vec{0.7, 0.7, 0.7}).Scale(reach))
		solid.to[r.IntN(3)] += r.between(-1, 1) * size
		switch r.IntN(4) {
		case 0:
			shapes = append(shapes, solid)
		case 1:
			shapes = append(shapes, solid, solid.inset(tissue(r.IntN(materials+1)), reach*r.between(0.1, 0.4)))
		case 2:
			shapes = append(shapes, solid, solid.inset(air, reach*r.between(0.1, 0.4)))
		default:
			shapes = append(shapes, wander(r, ball(material, at, size*r.between(0.04, 0.12)), 6, size/5)...)
		}
	}
	return render(r, shapes, view, c)
}

// potential is a simulated field: smooth, free of noise, and often clipped.
func potential(r random) *volume.Volume {
	view := anyView(r)
	grid := gridOver(view)
	bumps := make([][3][]float32, 1+r.IntN(12))
	for b := range bumps {
		for axis, n := range grid.Dims {
			centre, width := r.between(0.25, 0.75)*float64(n), r.between(0.04, 0.25)*float64(n)
			for i := range n {
				bumps[b][axis] = append(bumps[b][axis], float32(math.Exp(-math.Pow((float64(i)-centre)/width, 2))))
			}
		}
	}
	gain := float32(r.between(100, 700))
	return fill(grid, func(i, j, k int) (sum float32) {
		for _, bump := range bumps {
			sum += bump[0][i] * bump[1][j] * bump[2][k]
		}
		return float32(int(min(gain*sum, 255)))
	})
}

// texture fills the view with grains, pores or membranes, as microscopy and materials do.
func texture(r random) *volume.Volume {
	v := smoothNoise(r, gridOver(anyView(r)), r.between(0.5, 5))
	values := volume.Samples[float32](v.Data)
	sharpness, level, membranes := float32(r.between(0.3, 5)), float32(r.between(-1, 1)), r.chance(0.4)
	for n, x := range values {
		x = (x - level) * sharpness
		if membranes {
			x = max(x, -x) - 1
		}
		values[n] = 128 + 100*x/(1+max(x, -x))
	}
	return v
}

package phantom

import (
	"math"

	"voxroom/internal/volume"
)

// The rest class: what else people keep in volumes.

func anyView(r random) box {
	return box{half: r.within(volume.Vec{1, 1, 1}, volume.Vec{0.4, 0.4, 0.4}).Scale(r.between(25, 130))}
}

// part stands free in the air.
func part(r random) *volume.Volume {
	view := anyView(r)
	return render(r, solids(r, view), view, materials(r, view))
}

// specimen lies in a tube or a block of some medium.
func specimen(r random) *volume.Volume {
	view := anyView(r)
	c, width := materials(r, view), r.between(0.7, 1.5)
	c.looks[table] = look{r.between(15, 110), r.between(0, 6)}
	return render(r, append([]shape{column(table, 0, 0, width*view.half[0], width*view.half[1])}, solids(r, view)...), view, c)
}

// maxMaterials is how many tissues, after air, stand for an object's materials.
const maxMaterials = 3

func materials(r random, view box) contrast {
	size := min(view.half[0], view.half[1], view.half[2])
	c := contrast{blur: size * r.between(0.003, 0.03), bend: size * max(r.between(-0.04, 0.04), 0)}
	for t := range maxMaterials {
		value := r.between(40, 255)
		c.looks[t+1] = look{value, value * max(r.between(-0.05, 0.15), 0)}
	}
	return c
}

// solids are blocks, shells and branches.
func solids(r random, view box) (shapes []shape) {
	size, materials := min(view.half[0], view.half[1], view.half[2]), 1+r.IntN(maxMaterials)
	for n := range 2 + r.IntN(1+r.IntN(50)) {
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
	return shapes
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

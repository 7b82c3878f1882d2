package phantom

import "voxroom/internal/volume"

// limb is an arm or a leg along z, sometimes with a joint and sometimes beside the other leg.
func limb(r random) []shape {
	radius, padding, joint := r.between(38, 85), r.between(3, 20), r.chance(0.4)
	couch := column(table, 0, radius+20, 200, 16)
	shapes := []shape{couch, couch.inset(air, 2.5)}
	for _, x := range []float64{0, 2*radius + r.between(5, 60)}[:1+r.IntN(2)] {
		skin := rod(muscle, volume.Vec{x, 0, -400}, r.within(volume.Vec{x, 0, 400}, volume.Vec{40, 20, 0}), radius)
		shapes = append(shapes, skin, skin.inset(fat, 1.3), skin.inset(muscle, padding))
		for range 14 {
			at := r.within(volume.Vec{x, 0, -150}, volume.Vec{radius, radius, 50})
			shapes = append(shapes, rod(fat, at, r.within(at.Add(volume.Vec{0, 0, 300}), volume.Vec{25, 25, 0}), r.between(1, 5)).inside(muscle))
		}
		for range 1 + r.IntN(2) {
			at := r.within(volume.Vec{x, 0, -400}, volume.Vec{radius / 3, radius / 3, 0})
			shaft := rod(bone, at, at.Add(skin.to.Sub(skin.from)), r.between(8, 16))
			shapes = append(shapes, shaft, shaft.inset(fat, r.between(3, 7)))
		}
		if joint {
			for _, z := range []float64{-0.4 * radius, 0.4 * radius} {
				end := ellipsoid(disc, volume.Vec{x, 0, z}, volume.Vec{0.65, 0.55, 0.45}.Scale(radius))
				shapes = append(shapes, end, end.inset(bone, 2), end.inset(marrow, 3.5))
			}
		}
	}
	return shapes
}

func acrossLimb(r random) box {
	half := r.within(volume.Vec{115, 85, 100}, volume.Vec{55, 15, 45})
	return box{volume.Vec{max(half[0]-95, 0), 0, 0}, half}
}

func insideLimb(r random) box {
	return box{r.within(volume.Vec{}, volume.Vec{30, 30, 60}), r.within(volume.Vec{45, 50, 65}, volume.Vec{18, 18, 25})}
}

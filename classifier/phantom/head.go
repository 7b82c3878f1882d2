package phantom

import "voxroom/internal/volume"

// head is centred on the brain.
func head(r random) []shape {
	size := r.between(0.85, 1.08)
	scalp := ellipsoid(muscle, volume.Vec{}, volume.Vec{r.between(74, 84), r.between(92, 104), r.between(74, 84)}.Scale(size))
	jaws := ellipsoid(fat, volume.Vec{0, -45, -80}, volume.Vec{64, 55, 62})
	neck := rod(fat, volume.Vec{0, 15, -70}, volume.Vec{0, 25, -300}, r.between(52, 64))
	var shapes []shape
	if r.chance(0.6) {
		holder := column(table, 0, 30, 105, 92)
		shapes = append(shapes, holder, holder.inset(air, r.between(2, 6)), column(air, 0, -60, 150, 110))
	}
	shapes = append(shapes, jaws, neck, jaws.inset(muscle, 8), neck.inset(muscle, 7))
	for range 14 {
		shapes = append(shapes, wander(r, ball(bone, r.within(jaws.from, volume.Vec{45, 35, 45}), r.between(1.5, 5)).inside(muscle), 4, 12)...)
		shapes = append(shapes, wander(r, ball(fat, r.within(volume.Vec{0, -10, -100}, volume.Vec{50, 60, 50}), r.between(2, 5)).inside(muscle), 4, 12)...)
	}
	for z := -90.0; z > -220; z -= 18 {
		vertebra := ellipsoid(bone, volume.Vec{0, 18, z}, volume.Vec{22, 18, 8})
		shapes = append(shapes, vertebra, vertebra.inset(marrow, 2))
	}
	for range 5 {
		sinus := ellipsoid(bone, r.within(volume.Vec{0, -55, -70}, volume.Vec{28, 20, 20}), volume.Vec{12, 16, 16})
		shapes = append(shapes, sinus, sinus.inset(air, 2))
	}
	shapes = append(shapes, rod(air, volume.Vec{0, -20, -85}, volume.Vec{0, -15, -300}, 8))

	skull, thickness := scalp.inset(bone, r.between(4, 8)), r.between(5, 9)
	cortex := skull.inset(grey, thickness+r.between(0, 3))
	shapes = append(shapes, scalp, scalp.inset(fat, 1.5), skull, skull.inset(marrow, thickness*r.between(0.3, 0.5)),
		skull.inset(bone, thickness*0.6), skull.inset(fluid, thickness), cortex, cortex.inset(white, 4))
	shapes = append(shapes, sulci(r, cortex.radii)...)
	for _, side := range []float64{-1, 1} {
		shapes = append(shapes,
			ellipsoid(grey, volume.Vec{20 * side, 0, -8}, volume.Vec{13, 26, 13}),
			ellipsoid(fluid, volume.Vec{11 * side, 0, 10}, volume.Vec{r.between(4, 12), 35, r.between(6, 15)}),
			ball(fat, volume.Vec{32 * side, -72, -45}, 18), ball(fluid, volume.Vec{32 * side, -80, -45}, 12),
			rod(bone, volume.Vec{12 * side, -5, -58}, volume.Vec{58 * side, 20, -48}, r.between(6, 11)),
			rod(blood, volume.Vec{22 * side, -5, -300}, volume.Vec{14 * side, -15, -40}, 2.8))
		shapes = append(shapes, wander(r, ball(blood, volume.Vec{14 * side, -15, -40}, r.between(1.8, 3)), 6, 8)...)
		for i := range 8 { // teeth
			at := volume.Vec{side * (4 + 3.5*float64(i)), -88 + 0.8*float64(i*i), -92}
			shapes = append(shapes, rod(bone, at, at.Add(volume.Vec{0, 0, -40}), 5))
		}
	}
	for range 25 + r.IntN(40) {
		shapes = append(shapes, wander(r, ball(blood, r.within(volume.Vec{0, -5, -20}, volume.Vec{35, 40, 35}), r.between(0.6, 2)), 7, 8)...)
	}
	return shapes
}

// sulci are clefts of fluid, lined with cortex, that run in from the brain's surface.
func sulci(r random, brain volume.Vec) []shape {
	var linings, clefts []shape
	width := r.between(0.5, 1.5)
	for range 230 {
		way := r.direction()
		mouth := volume.Vec{way[0] * brain[0], way[1] * brain[1], way[2] * brain[2]}
		radii := volume.Vec{11, 11, 11}
		radii[r.IntN(3)] = 3.2 + width
		lining := shape{from: mouth, to: mouth.Scale(r.between(0.7, 0.95)), radii: radii, tissue: grey, only: white}
		linings, clefts = append(linings, lining), append(clefts, lining.inset(fluid, 3.2).inside(grey))
	}
	return append(linings, clefts...)
}

func wholeHead(r random) box {
	top, bottom := r.between(40, 95), r.between(-160, -30)
	return box{volume.Vec{0, 0, (top + bottom) / 2}, volume.Vec{r.between(90, 115), r.between(108, 122), (top - bottom) / 2}}
}

func face(r random) box {
	return box{volume.Vec{0, 0, r.between(-90, -50)}, volume.Vec{r.between(85, 110), r.between(100, 115), r.between(45, 75)}}
}

func skullBase(r random) box {
	return box{r.within(volume.Vec{0, -10, -35}, volume.Vec{10, 10, 15}), r.within(volume.Vec{50, 50, 30}, volume.Vec{28, 28, 12})}
}

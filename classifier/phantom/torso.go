package phantom

import (
	"math"

	"voxroom/internal/volume"
)

// spineY is how far behind the middle of the torso its vertebrae lie, in mm.
const spineY = 42

// torso has its diaphragm at z = 0, the neck at 250 and the hips at −330.
func torso(r random) []shape {
	width, depth, padding := r.between(140, 165), r.between(98, 115), r.between(4, 35)
	skin := column(muscle, 0, 0, width+padding, depth+padding)
	wall := skin.inset(muscle, padding)
	cavity := column(fat, 0, -12, width-r.between(14, 26), depth-r.between(22, 30))
	couch := column(table, 0, depth+padding+22, 210, 20)
	shapes := []shape{couch, couch.inset(air, 3), skin, skin.inset(fat, 1.5), wall, cavity}
	for range 70 {
		at := r.within(volume.Vec{0, 40, -40}, volume.Vec{width, 70, 300})
		shapes = append(shapes, rod(fat, at, r.within(at, volume.Vec{15, 15, 90}), r.between(1, 4)).inside(muscle))
	}
	shapes = append(shapes, chest(r)...)
	shapes = append(shapes, abdomen(r)...)
	for _, side := range []float64{-1, 1} {
		for z := -50.0; z < 230; z += 25 {
			onRib := func(angle float64) volume.Vec {
				return volume.Vec{side * (cavity.radii[0] + 5) * math.Sin(angle), (cavity.radii[1]+5)*math.Cos(angle) - 12, z - 22*angle}
			}
			for angle := 0.2; angle < 2.3; angle += 0.3 {
				piece := rod(bone, onRib(angle), onRib(angle+0.3), 4.5)
				shapes = append(shapes, piece, piece.inset(marrow, 1.3))
			}
		}
		ilium := ellipsoid(bone, volume.Vec{85 * side, 25, -260}, volume.Vec{12, 55, 60})
		femur := rod(bone, volume.Vec{85 * side, 0, -335}, volume.Vec{110 * side, 10, -450}, 21)
		shapes = append(shapes, ellipsoid(muscle, volume.Vec{100 * side, 35, -310}, volume.Vec{55, 70, 100}),
			ilium, ilium.inset(marrow, 2), femur, femur.inset(marrow, 2.5),
			rod(muscle, volume.Vec{34 * side, spineY, -70}, volume.Vec{55 * side, 10, -300}, r.between(14, 21)))
	}
	shapes = append(shapes, rod(blood, volume.Vec{16, 10, 150}, volume.Vec{6, 10, -220}, r.between(10, 15)),
		rod(blood, volume.Vec{-22, 8, 60}, volume.Vec{-18, 12, -220}, 10))
	return append(shapes, spine(r)...)
}

func chest(r random) (shapes []shape) {
	for _, side := range []float64{-1, 1} {
		shapes = append(shapes, ellipsoid(lung, volume.Vec{70 * side, -5, 105}, volume.Vec{r.between(56, 68), 100, r.between(125, 150)}).inside(fat))
		for range 70 {
			shapes = append(shapes, wander(r, ball(blood, r.within(volume.Vec{60 * side, -5, 105}, volume.Vec{35, 50, 90}), r.between(0.8, 3)).inside(lung), 3, 15)...)
		}
	}
	heart := ellipsoid(fat, volume.Vec{15, -35, 55}, volume.Vec{66, 54, 56}.Scale(r.between(0.9, 1.2)))
	shapes = append(shapes, heart, heart.inset(muscle, 4))
	for range 5 {
		shapes = append(shapes, ball(blood, r.within(heart.from, volume.Vec{28, 22, 25}), r.between(18, 28)))
	}
	return append(shapes, rod(blood, volume.Vec{-8, -35, 80}, volume.Vec{0, -20, 160}, 16),
		rod(blood, volume.Vec{25, -40, 100}, volume.Vec{-20, -5, 125}, 13), rod(air, volume.Vec{0, -2, 140}, volume.Vec{0, -10, 400}, 8))
}

func abdomen(r random) []shape {
	shapes := []shape{
		ellipsoid(liver, volume.Vec{-50, -15, -45}, volume.Vec{85, 80, 75}).inside(fat),
		ellipsoid(liver, volume.Vec{90, 25, -45}, volume.Vec{28, 42, 50}).inside(fat),
		ellipsoid(kidney, volume.Vec{-68, 30, -135}, volume.Vec{26, 26, 52}),
		ellipsoid(kidney, volume.Vec{68, 30, -120}, volume.Vec{26, 26, 52}),
		ball(fluid, volume.Vec{0, -35, -330}, r.between(20, 45)),
	}
	for range 15 {
		shapes = append(shapes, wander(r, ball(blood, r.within(shapes[0].from, volume.Vec{50, 50, 50}), r.between(1.5, 4)).inside(liver), 3, 18)...)
	}
	for range 25 + r.IntN(45) {
		at := r.within(volume.Vec{0, -35, -180}, volume.Vec{105, 50, 150})
		shapes = append(shapes, wander(r, ball(bowel, at, r.between(8, 17)).inside(fat), 5, 22)...)
		if r.chance(0.6) {
			shapes = append(shapes, wander(r, ball(air, at, r.between(4, 14)).inside(bowel), 2, 15)...)
		}
	}
	return shapes
}

func spine(r random) []shape {
	height := r.between(18, 36)
	radius := 4 + height/2
	canalY := spineY + radius + 8
	shapes := []shape{column(disc, 0, spineY, 1.2*radius, radius), column(fat, 0, canalY, 12, 10)}
	for z := -300.0; z < 400; z += height {
		body := shape{from: volume.Vec{0, spineY, z - 0.3*height}, to: volume.Vec{0, spineY, z + 0.3*height}, radii: volume.Vec{1.2 * radius, radius, 0.1 * height}, tissue: bone}
		arch := ellipsoid(bone, volume.Vec{0, canalY + 4, z}, volume.Vec{26, 17, height / 4})
		process := rod(bone, volume.Vec{0, canalY + 12, z}, volume.Vec{0, canalY + 38, z - 10}, 4.5)
		shapes = append(shapes, arch, arch.inset(marrow, 2), process, process.inset(marrow, 2), body, body.inset(marrow, 1.2))
	}
	return append(shapes, column(fluid, 0, canalY, r.between(8, 11), r.between(6.5, 8.5)), column(white, 0, canalY, 5, 3.5))
}

func acrossTorso(r random) box {
	half := r.between(35, 220)
	return box{volume.Vec{0, 5, r.between(-360+half, 250-half)}, volume.Vec{r.between(160, 210), r.between(120, 160), half}}
}

// torsoSlab is thin, and so drawn with fine voxels.
func torsoSlab(r random) box {
	view := acrossTorso(r)
	view.centre[2], view.half[2] = r.between(-300, 200), r.between(6, 25)
	return view
}

func insideTorso(r random) box {
	return box{r.within(volume.Vec{0, -10, 30}, volume.Vec{70, 25, 140}), r.within(volume.Vec{80, 85, 85}, volume.Vec{25, 25, 40})}
}

func aroundCord(r random) box {
	return box{r.within(volume.Vec{0, spineY + 22, -60}, volume.Vec{4, 6, 160}), r.within(volume.Vec{28, 35, 45}, volume.Vec{10, 12, 20})}
}

func aroundSpine(r random) box {
	return box{r.within(volume.Vec{0, spineY + 15, -60}, volume.Vec{5, 12, 160}), r.within(volume.Vec{45, 65, 85}, volume.Vec{25, 35, 55})}
}

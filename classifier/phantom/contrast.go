package phantom

import "math"

type tissue uint8

const (
	air tissue = iota
	fat
	muscle
	bone // the hard outside
	marrow
	fluid
	grey
	white
	blood
	lung
	liver // and spleen
	kidney
	bowel
	disc
	table
	tissueCount
)

// look is a tissue's mean value and the standard deviation of its texture.
type look struct{ value, mottle float64 }

// contrast is how one scan shows each tissue.
type contrast struct {
	looks  [tissueCount]look
	blur   float64 // mm
	bend   float64 // mm; how far shapes are warped
	cutOff float64 // lower values are shown as air
	// shading is how much of the signal is lost at the middle of the view, far from the coils on the skin.
	shading float64
}

// ct is in Hounsfield units, with or without contrast agent.
func ct(r random) contrast {
	agent := 0.0
	if r.chance(0.5) {
		agent = r.between(0.3, 1)
	}
	return contrast{blur: r.between(0.3, 1.1), bend: 1.5, cutOff: math.Inf(-1), looks: [...]look{
		air:    {-1000, 2},
		fat:    {r.between(-115, -80), r.between(8, 25)},
		muscle: {r.between(30, 60), r.between(6, 22)},
		bone:   {r.between(700, 1600), 150},
		marrow: {r.between(120, 330), r.between(30, 70)},
		fluid:  {r.between(2, 14), 3},
		grey:   {r.between(34, 42) + 5*agent, 3},
		white:  {r.between(24, 32), 2},
		blood:  {42 + 400*agent, 6},
		lung:   {r.between(-900, -700), r.between(20, 70)},
		liver:  {r.between(40, 65) + agent*r.between(10, 70), 6},
		kidney: {32 + 170*agent, 6 + 25*agent},
		bowel:  {r.between(10, 40) + 50*agent, r.between(15, 50)},
		disc:   {r.between(60, 100), 12},
		table:  {r.between(-700, 200), 20},
	}}
}

// mr is weighted anywhere between T1 and T2, with the fat bright or suppressed.
func mr(r random) contrast {
	c := contrast{blur: r.between(0.5, 1.5), bend: 1.5, shading: max(r.between(-0.3, 0.8), 0)}
	t2, mottle := min(max(r.between(-0.5, 1.5), 0), 1), r.between(0.06, 0.3)
	for t, values := range [tissueCount][2]float64{
		fat: {900, 700}, muscle: {300, 150}, bone: {60, 40}, marrow: {550, 300}, fluid: {130, r.between(900, 2000)},
		grey: {370, 400}, white: {420, 300}, blood: {r.between(100, 900), r.between(50, 800)}, lung: {30, 30},
		liver: {430, 230}, kidney: {330, 520}, bowel: {330, 450}, disc: {270, 450},
	} {
		value := (values[0]*(1-t2) + values[1]*t2) * r.between(0.8, 1.25)
		c.looks[t] = look{value, value * mottle}
	}
	c.looks[bowel].mottle *= 2
	if r.chance(0.35) {
		for _, t := range []tissue{fat, marrow} {
			c.looks[t] = look{c.looks[t].value / 5, c.looks[t].mottle / 4}
		}
	}
	return c
}

// brainMR takes the ranges of fluid, grey matter and fat against white matter. Half of its scans are stripped to the brain.
func brainMR(ofFluid, ofGrey, ofFat [2]float64) func(random) contrast {
	return func(r random) contrast {
		c := contrast{blur: r.between(0.4, 1.1), bend: 1.5}
		set := func(t tissue, share [2]float64, mottle float64) {
			value := 500 * r.between(share[0], share[1])
			c.looks[t] = look{value, value * mottle}
		}
		set(white, [2]float64{1, 1}, r.between(0.02, 0.06))
		set(grey, ofGrey, r.between(0.04, 0.1))
		set(fluid, ofFluid, 0.12)
		set(blood, [2]float64{0.4, 1.1}, 0.1)
		if r.chance(0.5) {
			return c
		}
		set(fat, ofFat, 0.2)
		set(marrow, [2]float64{ofFat[0] / 2, ofFat[1] / 2}, 0.3)
		set(muscle, [2]float64{0.45, 0.8}, 0.2)
		set(bone, [2]float64{0.05, 0.2}, 0.4)
		return c
	}
}

// angiogram shows flowing blood far brighter than the rest, which is sometimes cut away.
func angiogram(r random) contrast {
	c := contrast{blur: r.between(0.2, 1), bend: 1.5}
	rest, mottle := r.between(70, 280), r.between(0.05, 0.2)
	for t, share := range [tissueCount]float64{fat: r.between(0.8, 1.6), muscle: 0.9, bone: 0.25, marrow: 0.7, fluid: 0.65, grey: 0.95, white: 1} {
		c.looks[t] = look{rest * share, rest * share * mottle}
	}
	c.looks[blood] = look{1000, 150}
	if r.chance(0.3) {
		c.cutOff = rest * r.between(1.1, 2)
	}
	return c
}

// pet is the uptake of FDG, in SUV.
func pet(r random) contrast {
	c := contrast{blur: r.between(3, 5), bend: 1.5}
	mottle := r.between(0.2, 0.7)
	for t, uptake := range [tissueCount]float64{
		fat: 0.3, muscle: 0.7, bone: 0.6, marrow: 1.6, fluid: 0.8, grey: 9, white: 4,
		blood: 1.8, lung: 0.4, liver: 2.4, kidney: 6, bowel: 1.8, disc: 0.7,
	} {
		uptake *= r.between(0.7, 1.4)
		c.looks[t] = look{uptake, uptake * mottle}
	}
	return c
}

// Package phantom draws random synthetic scans. They show the classifier what the few real training
// scans lack, such as a whole head in Hounsfield units, and give the tests inputs that need no corpus.
//
// An anatomy is a list of shapes, each of one tissue; a contrast gives each tissue its value.
package phantom

import (
	"math/rand/v2"

	"voxroom/internal/volume"
)

// Kind is one way to draw a type of scan.
type Kind struct {
	Type string
	draw func(random) *volume.Volume
}

// Draw returns the float32 volume for a seed.
func (k Kind) Draw(seed uint64) *volume.Volume {
	return k.draw(random{rand.New(rand.NewPCG(seed, 0))})
}

// Kinds lists all that can be drawn. A type's first kind is its most usual.
var Kinds = []Kind{
	{"ct-head", scan(head, wholeHead, ct)},
	{"ct-head", scan(head, face, ct)},
	{"ct-body", scan(torso, acrossTorso, ct)},
	{"ct-body", scan(torso, torsoSlab, ct)},
	{"ct-body", scan(torso, insideTorso, ct)},
	{"ct-body", scan(torso, aroundSpine, ct)},
	{"ct-limb", scan(limb, acrossLimb, ct)},
	{"mr-brain-t1", scan(head, wholeHead, brainMR([2]float64{0.12, 0.45}, [2]float64{0.52, 0.85}, [2]float64{1.2, 2.4}))},
	{"mr-brain-t2", scan(head, wholeHead, brainMR([2]float64{2.2, 4}, [2]float64{1.2, 1.7}, [2]float64{0.6, 3}))},
	{"mr-brain-flair", scan(head, wholeHead, brainMR([2]float64{0.08, 0.4}, [2]float64{1.12, 1.5}, [2]float64{0.4, 2}))},
	{"mr-body", scan(torso, acrossTorso, mr)},
	{"mr-body", scan(torso, torsoSlab, mr)},
	{"mr-spine", scan(torso, aroundSpine, mr)},
	{"mr-spine", scan(torso, aroundCord, mr)},
	{"mr-limb", scan(limb, acrossLimb, mr)},
	{"mr-limb", scan(limb, insideLimb, mr)},
	{"angio", scan(head, wholeHead, angiogram)},
	{"angio", scan(head, skullBase, angiogram)},
	{"pet", scan(torso, acrossTorso, pet)},
	{"pet", scan(head, wholeHead, pet)},
	{"other", part},
	{"other", specimen},
	{"other", potential},
	{"other", texture},
}

type random struct{ *rand.Rand }

func (r random) between(low, high float64) float64 { return low + (high-low)*r.Float64() }

func (r random) chance(p float64) bool { return r.Float64() < p }

// within returns a point of the box that reaches as far as half from its centre.
func (r random) within(centre, half volume.Vec) volume.Vec {
	for axis := range centre {
		centre[axis] += r.between(-half[axis], half[axis])
	}
	return centre
}

func (r random) direction() volume.Vec {
	return volume.Vec{r.NormFloat64(), r.NormFloat64(), r.NormFloat64()}.Unit()
}

// scan draws an anatomy inside a field of view, in a contrast.
func scan(anatomy func(random) []shape, view func(random) box, appearance func(random) contrast) func(random) *volume.Volume {
	return func(r random) *volume.Volume { return render(r, anatomy(r), view(r), appearance(r)) }
}

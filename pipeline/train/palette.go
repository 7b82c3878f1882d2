package train

import (
	"voxroom/config"
	"voxroom/pipeline"
)

// stuff is what a body is made of, on the scale of a normalised volume before it is softened.
type stuff struct {
	core, rind float32
	rindWidth  float32 // in pixels; 0 if it has none
	grain      float32
}

// palette says what the bodies of one kind of scan are made of.
type palette interface {
	// draw returns the stuff of a body that lies in a given tone.
	draw(d dice, around float32) stuff
	// marks are inputs between which the features change evenly.
	marks() []float64
}

// anyContrast is for scans whose values have no unit.
type anyContrast struct{}

func (anyContrast) marks() []float64 { return evenMarks }

func (anyContrast) draw(d dice, around float32) (s stuff) {
	switch kind := d.Float64(); {
	case kind < 0.5: // much of anatomy differs only a little from what lies around it
		s.core = around + float32(d.NormFloat64()*0.15)
	case kind < 0.58:
		s.core = float32(0.5 + float64(d.sign())*(0.5+d.magnitude(0.03, 3)))
	default:
		s.core = d.Float32()
	}
	if d.chance(0.3) {
		s.grain = float32(d.magnitude(0.02, 0.12))
	}
	if s.rind = s.core; d.chance(0.3) {
		s.rind, s.rindWidth = pipeline.Soften(s.core)+float32(d.NormFloat64()*0.45), float32(d.between(0.8, 2.2))
	}
	return s
}

// hounsfield is for CT, where each tissue has its range.
type hounsfield config.Normalisation

func (h hounsfield) input(hu float64) float32 { return float32((hu - h.Low) / (h.High - h.Low)) }

// marks lie closest among the soft tissues, where a few units tell one from the next.
func (h hounsfield) marks() (marks []float64) {
	for _, hu := range []float64{-1000, -700, -250, -80, -15, 20, 45, 75, 120, 190, 320, 700, 1800} {
		if mark := float64(pipeline.Soften(h.input(hu))); len(marks) == 0 || mark > marks[len(marks)-1] {
			marks = append(marks, mark)
		}
	}
	if len(marks) < 2 {
		return evenMarks
	}
	return marks
}

// tissues holds textbook ranges, in HU, of each tissue's core, of its grain and of its rind.
var tissues = []struct {
	share             float64
	core, grain, rind [2]float64
}{
	{share: 0.06, core: [2]float64{-1000, -980}},                                                    // gas
	{share: 0.05, core: [2]float64{-900, -600}, grain: [2]float64{30, 110}},                         // lung
	{share: 0.17, core: [2]float64{-120, -70}, grain: [2]float64{0, 14}},                            // fat
	{share: 0.07, core: [2]float64{0, 20}},                                                          // fluid
	{share: 0.22, core: [2]float64{22, 70}, grain: [2]float64{0, 14}},                               // muscle, brain, plain organs
	{share: 0.13, core: [2]float64{60, 190}, grain: [2]float64{0, 10}},                              // enhanced organs
	{share: 0.07, core: [2]float64{150, 550}},                                                       // enhanced blood
	{share: 0.05, core: [2]float64{-200, 40}, grain: [2]float64{0, 150}, rind: [2]float64{30, 110}}, // bowel
	{share: 0.14, core: [2]float64{0, 320}, grain: [2]float64{20, 70}, rind: [2]float64{300, 1200}}, // marrow in its cortex
	{share: 0.04, core: [2]float64{600, 1800}},                                                      // compact bone
}

func (h hounsfield) draw(d dice, around float32) stuff {
	if d.chance(0.1) { // a lesion, or an organ beside its like
		tone := around + float32(d.NormFloat64()*30/(h.High-h.Low))
		return stuff{core: tone, rind: tone}
	}
	t := tissues[d.pick(len(tissues), func(i int) float64 { return tissues[i].share })]
	s := stuff{core: h.input(d.between(t.core[0], t.core[1])), grain: float32(d.between(t.grain[0], t.grain[1]) / (h.High - h.Low))}
	if s.rind = s.core; t.rind[1] != 0 {
		s.rind, s.rindWidth = h.input(d.between(t.rind[0], t.rind[1])), float32(d.between(0.6, 2.2))
	}
	return s
}

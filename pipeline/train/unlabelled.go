package train

import (
	"slices"

	"voxroom/config"
	"voxroom/internal/nn"
	"voxroom/internal/nn/grad"
)

// material is a voxel of a clean scene: what the scanner's blur and noise hide, and the decoder must restore.
type material struct {
	tone     float32 // the mean value of the whole body that the voxel is in
	value    float32 // its own
	contrast float32 // the standard deviation of the values in that body
}

const (
	toneRamps   = 12
	valueRamps  = 6
	targetCount = toneRamps + valueRamps + 2 // of each channel

	valueWeight   = 0.7
	contrastRange = 0.15 // of each of its two ramps
)

// unlabelled is the task of a denoising autoencoder (Cheng et al., §4.5).
type unlabelled struct {
	*learner
	subjects      []*subject
	synthetic     float64 // the share of random scenes
	method        string  // of normalisation
	palette       palette
	tones, values ramps
}

func newUnlabelled(recipe *config.Recipe, subjects []*subject) *unlabelled {
	t := &unlabelled{subjects: subjects, synthetic: recipe.Training.Synthetic, method: recipe.Normalisation.Method, palette: anyContrast{}}
	if n := recipe.Normalisation; n.Method == config.Hounsfield {
		t.palette = hounsfield(n)
	}
	t.tones, t.values = newRamps(toneRamps, 1, t.palette.marks()), newRamps(valueRamps, valueWeight, t.palette.marks())
	t.learner = newUNet(recipe.Inputs(), recipe.Training.Widths, targetCount*recipe.Inputs(), 0, uint64(recipe.Training.Seed))
	return t
}

func (t *unlabelled) network() (*learner, [3]int) { return t.learner, sceneDims }

func (t *unlabelled) newExample() example {
	return &scenes{unlabelled: t, channels: slices.Repeat([]scene{{palette: t.palette}}, t.InputChannels)}
}

// scenes is one example of an unlabelled task.
type scenes struct {
	*unlabelled
	channels []scene
	labels   [sceneVoxels]uint8 // unused, but a crop has them
}

func (e *scenes) draw(d dice, sample *grad.Sample) {
	input, n := sample.Values[nn.Input], len(e.channels)
	if d.chance(e.synthetic) {
		e.channels[0].invent(d)
	} else {
		s := e.subjects[d.IntN(len(e.subjects))]
		s.crop(d, s.centres[0][d.IntN(len(s.centres[0]))], sceneDims, input, e.labels[:])
		shade(d, input, n, e.method)
		for c := range e.channels {
			e.channels[c].adopt(d, input[c:], n)
		}
	}
	for c := range e.channels {
		for i, v := range &e.channels[c].seen {
			input[i*n+c] = v
		}
	}
}

func (e *scenes) loss(s *grad.Sample) (total float64) {
	const scale = 1.0 / sceneVoxels
	for c := range e.channels {
		for i, m := range &e.channels[c].clean {
			at := (i*len(e.channels) + c) * targetCount
			outputs, deltas := s.Values[e.restored][at:], s.Deltas[e.restored][at:]
			contrast := [2]float32{unit(m.contrast / contrastRange), unit(m.contrast/contrastRange - 1)}
			total += float64(restore(deltas, outputs, e.tones.at(m.tone), scale) +
				restore(deltas[toneRamps:], outputs[toneRamps:], e.values.at(m.value), scale) +
				restore(deltas[toneRamps+valueRamps:], outputs[toneRamps+valueRamps:], contrast[:], scale))
		}
	}
	return total * scale
}

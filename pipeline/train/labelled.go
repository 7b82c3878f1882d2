package train

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"voxroom/config"
	"voxroom/internal/nn"
	"voxroom/internal/nn/grad"
)

const (
	// A U-Net's features restore the class, and more weakly each channel's value. Few codes then
	// straddle two classes, and a class still parts by its looks.
	backgroundWeight = 1.5
	valueRampCount   = 16 // over all channels
	restoringWeight  = 0.5
)

// labelled is the task of telling classes apart.
type labelled struct {
	*learner
	subjects []*subject
	dims     [3]int // of a crop
	method   string // of normalisation
	fading   float64
	values   ramps
	// priors holds each class's share of the scans, and shares that of the loss.
	priors, shares []float64
	weights        []float32
	// anywhere is the share of crops that lie where chance puts them. The others go to each class alike.
	anywhere float64
}

// cropped is one example of a labelled task.
type cropped struct {
	*labelled
	subject *subject
	clean   []float32
	labels  []uint8
	faded   []float32
}

func newLabelled(recipe *config.Recipe, subjects []*subject) (*labelled, error) {
	classes, channels, seed := len(recipe.Classes), recipe.Inputs(), uint64(recipe.Training.Seed)
	t := &labelled{subjects: subjects, priors: make([]float64, classes), shares: make([]float64, classes), method: recipe.Normalisation.Method, fading: recipe.Training.Fade}
	// The CNN weighs the classes alike, as its paper does. The U-Net only leans that way.
	balance := 1.0
	if recipe.Training.Architecture == config.PaperCNN {
		t.learner = newCNN(channels, classes, seed)
		t.dims = [3]int{1, cnnField + 16*t.stride, cnnField + 16*t.stride}
	} else {
		count, crop := (valueRampCount+channels-1)/channels, recipe.Training.Crop
		t.values, balance = newRamps(count, 2/root(float32(count*channels)), evenMarks), 0.25
		t.anywhere = 0.3
		t.learner, t.dims = newUNet(channels, recipe.Training.Widths, classes+count*channels, classes, seed), [3]int{crop[2], crop[1], crop[0]}
	}

	for class, name := range recipe.Classes {
		for _, s := range subjects {
			t.priors[class] += float64(s.counts[class])
		}
		if t.priors[class] == 0 {
			return nil, fmt.Errorf("no voxel of the scans to train on has the class %q", name)
		}
	}
	const trials = 256
	trial := t.newExample().(*cropped)
	for i := range trials {
		trial.cut(newDice(seed, 0, i))
		trial.eachOutput(func(_, voxel int) {
			if label := trial.labels[voxel]; label != unknown {
				t.shares[label]++
			}
		})
	}
	seen := make([]float64, classes)
	for class, count := range t.shares {
		seen[class] = count + 1
		t.shares[class] = math.Pow(seen[class], 1-balance)
	}
	for _, counts := range [][]float64{t.priors, t.shares, seen} {
		floats.Scale(1/floats.Sum(counts), counts)
	}
	for class, share := range t.shares {
		t.weights = append(t.weights, float32(share/seen[class]))
	}
	return t, nil
}

func (t *labelled) network() (*learner, [3]int) { return t.learner, t.dims }

func (t *labelled) newExample() example {
	voxels := t.dims[0] * t.dims[1] * t.dims[2]
	return &cropped{labelled: t, clean: make([]float32, voxels*t.InputChannels), labels: make([]uint8, voxels), faded: make([]float32, voxels)}
}

// cut picks a class, then a subject that has it, then a voxel of it there.
func (c *cropped) cut(d dice) {
	class := d.IntN(len(c.priors))
	if d.chance(c.anywhere) {
		class = d.pick(len(c.priors), func(i int) float64 { return c.priors[i] })
	}
	for c.subject = nil; c.subject == nil || c.subject.counts[class] == 0; {
		c.subject = c.subjects[d.IntN(len(c.subjects))]
	}
	centres := c.subject.centres[class]
	c.subject.crop(d, centres[d.IntN(len(centres))], c.dims, c.clean, c.labels)
}

func (c *cropped) draw(d dice, s *grad.Sample) {
	// A crop is thinner than what the network sees. Always padded with zeros, it would never show the
	// network what the middle of a scan does.
	input := s.Values[nn.Input]
	s.Ring = d.chance(0.85)
	c.cut(d)
	if c.fading > 0 && d.chance(0.7) {
		c.fade(d, c.fading)
	}
	shade(d, c.clean, c.InputChannels, c.method)
	// The difference of two even draws has a variance of 1/6, and costs less than a normal one.
	noise := float32(max(d.between(-0.03, 0.06), 0) * math.Sqrt(6) / (1 << 32))
	for i, v := range c.clean {
		bits := d.Uint64()
		input[i] = v + noise*float32(int64(bits>>32)-int64(uint32(bits)))
	}
}

// eachOutput visits the network's outputs in order, with the voxel of the crop that each lies over.
func (c *cropped) eachOutput(visit func(output, voxel int)) {
	output := 0
	for z := range c.dims[nn.Z] {
		for y := c.margin; y < c.dims[nn.Y]-c.margin; y += c.stride {
			for x := c.margin; x < c.dims[nn.X]-c.margin; x += c.stride {
				visit(output, (z*c.dims[nn.Y]+y)*c.dims[nn.X]+x)
				output++
			}
		}
	}
}

// loss is the cross-entropy, −log of the probability of all that a voxel may be. It leaves the
// probabilities in place of the logits.
func (c *cropped) loss(s *grad.Sample) float64 {
	classes := len(c.priors)
	logits, deltas := s.Values[c.logits], s.Deltas[c.logits]
	scale, truth, total := float32(classes)/float32(len(logits)), make([]float32, classes), 0.0
	c.eachOutput(func(output, voxel int) {
		p, delta, label := logits[output*classes:][:classes], deltas[output*classes:][:classes], c.labels[voxel]
		nn.Probabilities(p)
		weight, allowed := float32(0), float32(0)
		for class := range truth {
			switch truth[class] = 0; label {
			case unknown, uint8(class):
				truth[class] = p[class]
			case 0:
				truth[class] = p[class] * c.subject.background[class]
			}
			allowed += truth[class]
		}
		if label != unknown {
			weight = scale * c.weights[label]
			total -= float64(weight) * math.Log(float64(allowed))
		}
		for class := range truth {
			truth[class] /= allowed
			delta[class] = weight * (p[class] - truth[class])
		}
		if c.restored != nn.Input {
			total += float64(c.restore(s, voxel, truth, scale*restoringWeight))
		}
	})
	return total
}

// restore holds what the decoder makes of a voxel's features against its class and values.
func (c *cropped) restore(s *grad.Sample, voxel int, truth []float32, scale float32) float32 {
	at := voxel * c.Channels(c.restored)
	outputs, deltas := s.Values[c.restored][at:], s.Deltas[c.restored][at:]
	truth[0] *= backgroundWeight
	squares := restore(deltas, outputs, truth, scale)
	for channel, value := range c.clean[voxel*c.InputChannels:][:c.InputChannels] {
		at := len(truth) + channel*c.values.count
		squares += restore(deltas[at:], outputs[at:], c.values.at(value), scale)
	}
	return scale * squares
}

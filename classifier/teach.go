package classifier

import (
	_ "embed"
	"slices"
)

// Lesson is a volume whose type a user has given.
type Lesson struct {
	Description
	Type string
}

const (
	teachingRate   = 4e-4
	teachingEpochs = 30
	// A step of training sees these many kept samples, and from the fewest to as many lessons.
	keptPerStep, fewestPerStep = 32, 6
	// lessonNoise is in standard deviations of each feature.
	lessonNoise = 0.5
)

// keptSamples holds some of the samples that trained the built-in network, as [PackSample] wrote them.
//
//go:embed samples.bin
var keptSamples []byte

// PackSample returns features, which lie from 0 to 1, in a byte each.
func PackSample(features []float32) (packed []byte) {
	for _, x := range features {
		packed = append(packed, byte(255*min(max(x, 0), 1)+0.5))
	}
	return packed
}

func unpackSamples(packed []byte) (samples [][]float32) {
	features := make([]float32, len(packed))
	for i, b := range packed {
		features[i] = float32(b) / 255
	}
	return slices.Collect(slices.Chunk(features, FeatureCount))
}

// Teach returns the built-in classifier retrained with lessons, each of which must have features. A
// type that it does not know gets an output of its own.
//
// The kept samples are trained towards what the built-in network says of them, so that it forgets
// nothing. As it always starts from that network, leaving a lesson out undoes it exactly.
func Teach(lessons []Lesson) (*Classifier, Progress) {
	original := BuiltIn()
	if len(lessons) == 0 {
		return original, Progress{}
	}
	c := &Classifier{types: slices.Clone(Types), lessons: lessons}
	for _, lesson := range lessons {
		if !slices.Contains(c.types, lesson.Type) {
			c.types = append(c.types, lesson.Type)
		}
	}
	c.network = original.network.withOutputs(len(c.types) - len(Types))

	samples := unpackSamples(keptSamples)
	standard := NewStandard(samples)
	kept, taught := Group{PerStep: keptPerStep}, Group{PerStep: min(max(len(lessons), fewestPerStep), keptPerStep), Noise: lessonNoise}
	for _, features := range samples {
		target := make([]float32, len(c.types))
		copy(target, original.network.Outputs(features))
		kept.Samples = append(kept.Samples, Sample{standard.Of(features), target})
	}
	for _, lesson := range lessons {
		taught.Samples = append(taught.Samples, Sample{standard.Of(lesson.Features), OneHot(slices.Index(c.types, lesson.Type), len(c.types))})
	}
	// A mean error would let one lesson among many go unlearnt.
	learnt := func() bool {
		for i, lesson := range lessons {
			if c.decide(c.network.Logits(taught.Samples[i].Features), lesson.Evidence).Type != lesson.Type {
				return false
			}
		}
		return true
	}
	standard.unfoldFrom(c.network)
	// More lessons than kept samples make longer epochs, and so get fewer.
	limit := max(min(teachingEpochs*len(samples)/len(lessons), teachingEpochs), 2)
	progress := c.network.Retrain(Schedule{Rate: teachingRate, EpochLimit: limit, Settled: learnt}, kept, taught)
	standard.FoldInto(c.network)
	return c, progress
}

// Package classifier names a volume's type, which picks its model, and learns from users' corrections.
//
// A three-layer perceptron reads histograms of the volume, after the paper "A Neural Network Classifier
// of Volume Datasets". Histograms know no left or right, so the answer is the same for every
// orientation and order of axes.
package classifier

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"voxroom/internal/volume"
)

// Other is the rest class, and the answer wherever the classifier is unsure.
const Other = "other"

// Types lists the built-in network's outputs.
var Types = []string{
	"ct-head", "ct-body", "ct-limb",
	"mr-brain-t1", "mr-brain-t2", "mr-brain-flair", "mr-spine", "mr-body", "mr-limb", "angio",
	"pet", Other,
}

// Modality returns the DICOM code of the scanner that a type's name tells of, or "".
func Modality(name string) string {
	switch family, _, _ := strings.Cut(name, "-"); family {
	case "ct":
		return "CT"
	case "mr", "angio":
		return "MR"
	case "pet":
		return "PT"
	}
	return ""
}

// A type is named only above both probabilities. A wrong modality means wrong windows and a wrong
// normalisation, so it must be the surer of the two.
const (
	modalityThreshold = 0.9
	typeThreshold     = 0.5
)

// Result is a volume's type.
type Result struct {
	Type string `json:"type"`
	// Confidence is the type's probability; for [Other], the probability that the best other type is wrong.
	Confidence float64 `json:"confidence"`
}

// Classifier names types. It never changes, so it is safe for concurrent use.
type Classifier struct {
	network *Network
	types   []string // of the network's outputs
	lessons []Lesson
}

// New returns the classifier of a network whose outputs are [Types].
func New(network *Network) *Classifier { return &Classifier{network: network, types: Types} }

//go:embed weights.bin
var builtInWeights []byte

var builtIn = sync.OnceValue(func() *Classifier {
	network := NewNetwork(FeatureCount, HiddenUnits, len(Types))
	parameters := volume.AsBytes(network.Parameters)
	if len(parameters) != len(builtInWeights) {
		panic("classifier: the embedded weights do not fit the code; run make classifier")
	}
	copy(parameters, builtInWeights)
	return New(network)
})

// BuiltIn returns the classifier that ships in the executable.
func BuiltIn() *Classifier { return builtIn() }

// Classify names the volume's type.
func (c *Classifier) Classify(v *volume.Volume) Result { return c.Name(Examine(v)) }

// Name names the type of a volume that has been examined.
func (c *Classifier) Name(d Description) Result {
	if d.Features == nil {
		if d.Modality == "PT" {
			return Result{Type: "pet", Confidence: 1}
		}
		return Result{Type: Other, Confidence: 1}
	}
	return c.decide(c.network.Logits(d.Features), d.Evidence)
}

// decide picks a type from those that the file's modality, if it gives one, allows.
func (c *Classifier) decide(logits []float32, e Evidence) Result {
	const ruledOut = -1e30
	best, rest := -1, slices.Index(c.types, Other)
	for i, name := range c.types {
		if Contradicts(e.Modality, name) || i == rest && e.Modality == "PT" || Modality(name) == "" && i != rest && !c.allows(name, e) {
			logits[i] = ruledOut
		}
		if i != rest && (best < 0 || logits[i] > logits[best]) {
			best = i
		}
	}
	if !c.allows(c.types[best], e) {
		return Result{Type: Other, Confidence: 1}
	}
	Softmax(logits)
	probability, ofModality := float64(logits[best]), 0.0
	for i, name := range c.types {
		if Modality(name) == Modality(c.types[best]) {
			ofModality += float64(logits[i])
		}
	}
	if probability >= typeThreshold && (ofModality >= modalityThreshold || Modality(c.types[best]) == "") {
		return Result{Type: c.types[best], Confidence: probability}
	}
	return Result{Type: Other, Confidence: 1 - probability}
}

// allows reports whether the facts leave room for a type: by the rules, or because a user gave it to
// a volume with such facts.
func (c *Classifier) allows(name string, e Evidence) bool {
	return !Contradicts(e.Modality, name) && (e.admits(Modality(name)) ||
		slices.ContainsFunc(c.lessons, func(l Lesson) bool { return l.Type == name && l.resembles(e) }))
}

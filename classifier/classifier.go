// Package classifier names a volume's type, which picks its model.
//
// A three-layer perceptron reads histograms of the volume, after the paper "A Neural Network Classifier
// of Volume Datasets". Histograms know no left or right, so the answer is the same for every
// orientation and order of axes.
package classifier

import (
	"bytes"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"voxroom/internal/volume"
)

// Other is the rest class, and the answer wherever the classifier is unsure.
const Other = "other"

// Types lists the network's outputs.
var Types = []string{
	"ct-head", "ct-body", "ct-limb",
	"mr-brain-t1", "mr-brain-t2", "mr-brain-flair", "mr-spine", "mr-body", "mr-limb", "angio",
	"pet", Other,
}

// Modality returns the DICOM code of a type's scanner, or "" for [Other].
func Modality(name string) string {
	switch {
	case strings.HasPrefix(name, "ct-"):
		return "CT"
	case strings.HasPrefix(name, "mr-"), name == "angio":
		return "MR"
	case name == "pet":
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

// minPatientExtent is the longest side, in mm, below which a volume is microscopy.
const minPatientExtent = 10

// Result is a volume's type.
type Result struct {
	Type string `json:"type"`
	// Confidence is the type's probability; for [Other], the probability that the best other type is wrong.
	Confidence float64 `json:"confidence"`
}

// Classifier names types. It is safe for concurrent use.
type Classifier struct{ Network *Network }

//go:embed weights.bin
var builtInWeights []byte

var builtIn = sync.OnceValue(func() *Classifier {
	network, err := ReadNetwork(bytes.NewReader(builtInWeights))
	if err != nil {
		panic("classifier: the embedded weights do not fit the code; run make classifier: " + err.Error())
	}
	return &Classifier{network}
})

// BuiltIn returns the classifier that ships in the executable.
func BuiltIn() *Classifier { return builtIn() }

// Classify names the volume's type. It reads a fixed number of voxels, whatever the volume's size.
func (c *Classifier) Classify(v *volume.Volume) Result {
	modality := v.Modality
	if modality == "OT" { // DICOM's "other" says nothing
		modality = ""
	}
	known := slices.ContainsFunc(Types, func(name string) bool { return Modality(name) == modality })
	if v.Flat || v.Channels != 1 || slices.Min(v.Dims[:]) == 1 || !known {
		return Result{Type: Other, Confidence: 1}
	}
	if modality == "PT" {
		return Result{Type: "pet", Confidence: 1}
	}
	field := FieldOf(v)
	if extent := field.Extent(); v.Geometry.Scaled && slices.Max(extent[:]) < minPatientExtent {
		return Result{Type: Other, Confidence: 1}
	}
	d, ok := Describe(field)
	if !ok || d.drawn {
		return Result{Type: Other, Confidence: 1}
	}
	result := decide(c.Network.Logits(d.Features), modality)
	if modality == "" && !d.allows(Modality(result.Type)) {
		return Result{Type: Other, Confidence: 1}
	}
	return result
}

// decide picks a type from those that the modality, if the file gives one, allows.
func decide(logits []float32, modality string) Result {
	const ruledOut = -1e30
	for i, name := range Types {
		if modality != "" && name != Other && Modality(name) != modality {
			logits[i] = ruledOut
		}
	}
	Softmax(logits)
	best := slices.Index(logits, slices.Max(logits[:len(Types)-1]))
	probability, ofModality := float64(logits[best]), 0.0
	for i, name := range Types {
		if Modality(name) == Modality(Types[best]) {
			ofModality += float64(logits[i])
		}
	}
	if probability >= typeThreshold && ofModality >= modalityThreshold {
		return Result{Type: Types[best], Confidence: probability}
	}
	return Result{Type: Other, Confidence: 1 - probability}
}

// Package analysis is what a model makes of a volume: a one-byte code for each voxel, and the
// tables that give the codes meaning.
package analysis

import (
	"voxroom/internal/preset"
	"voxroom/internal/volume"
)

// MaxCodes is the number of codes that fit in a byte.
const MaxCodes = 256

// Analysis describes an array of codes: one byte for each point of Grid, column fastest.
type Analysis struct {
	Model     string `json:"model"`
	ModelHash string `json:"modelHash"`
	Backend   string `json:"backend"`
	// Grid is the working grid. It shares patient space with the volume, and is often coarser.
	Grid volume.Grid `json:"grid"`
	// InputRange holds the real-world values of the first channel that the network saw as 0 and 1.
	InputRange [2]float32 `json:"inputRange"`

	// Codebook holds the feature vector of each code. A plain volume may need fewer than MaxCodes.
	Codebook [][]float32 `json:"codebook"`
	// Counts holds the number of voxels with each code, and Means their mean real-world value.
	Counts []int     `json:"counts"`
	Means  []float64 `json:"means"`
	// Outside is the code of padding and of the air around the body, or -1 if there is none.
	Outside int `json:"outside"`

	// Order lists the features so that similar ones are neighbours.
	Order []int `json:"order"`
	// Similarity holds the correlation of each pair of features, in the network's own order.
	Similarity [][]float32 `json:"similarity"`
	Tree       *Node       `json:"tree"`

	// Classes names the values of the class array. It is nil if the network gives no classes.
	Classes []string `json:"classes,omitempty"`
	// Windows are the model's presets; the first is the one to open with.
	Windows []volume.Window `json:"windows,omitempty"`
	// View is how the scan opens, and Structures are those that the model names.
	View       preset.View        `json:"view,omitzero"`
	Structures []preset.Structure `json:"structures,omitempty"`
	// Research marks Classes, and the structures made of them, as research output: hidden until
	// asked for, and labelled as such wherever they are shown.
	Research bool `json:"research,omitempty"`
}

// Node is a set of similar codes. A leaf has one code; any other node has two children that share
// its codes between them, the darker child first.
type Node struct {
	Codes    []int   `json:"codes"`
	Children []*Node `json:"children"`
}

// Inside returns the codebook without the code of what is outside, which comes last.
func (a *Analysis) Inside() [][]float32 {
	if a.Outside >= 0 {
		return a.Codebook[:a.Outside]
	}
	return a.Codebook
}

// Voxels returns the number of voxels in a node.
func (a *Analysis) Voxels(n *Node) int {
	total := 0
	for _, code := range n.Codes {
		total += a.Counts[code]
	}
	return total
}

// Mean returns the mean real-world value of a node's voxels, or 0 if it has none.
func (a *Analysis) Mean(n *Node) float64 {
	sum := 0.0
	for _, code := range n.Codes {
		sum += float64(a.Counts[code]) * a.Means[code]
	}
	return sum / float64(max(a.Voxels(n), 1))
}

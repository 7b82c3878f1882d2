// Package explore turns an analysis into structures: which codes are shown together, in what
// colour, and how a user moves from one such choice to the next. It draws nothing.
//
// Colours and opacities follow the paper by Salhi, Ksantini and Zouari, "Deep Interactive Volume
// Exploration Through Pre-Trained 3D CNN and Active Learning".
package explore

import (
	"errors"
	"fmt"
	"math"

	"voxroom/internal/analysis"
	"voxroom/internal/volume"
)

// NodeID is a node's place in [Atlas.Nodes].
type NodeID int

// Root holds every code but the outside; None is no node.
const (
	Root NodeID = 0
	None NodeID = -1
)

// Node is a node of the analysis's tree.
type Node struct {
	Parent   NodeID
	Children []NodeID // none, or two with the darker first
	Depth    int
	Codes    []int
	Voxels   int
	Mean     float64 // real-world value
}

// Atlas is an analysis together with its codes. It never changes.
type Atlas struct {
	*analysis.Analysis
	Codes []byte
	// Nodes is the tree, parents first, without the outside and without codes that no voxel has.
	Nodes []Node

	leaves  [analysis.MaxCodes]NodeID
	inverse [3]volume.Vec
	census  census
}

// NewAtlas checks that the codes belong to the analysis, and indexes both.
func NewAtlas(a *analysis.Analysis, codes []byte) (*Atlas, error) {
	switch {
	case len(codes) == 0 || len(codes) != a.Grid.Voxels():
		return nil, fmt.Errorf("explore: %d codes for a grid of %v", len(codes), a.Grid.Dims)
	case a.Tree == nil || len(a.Counts) > analysis.MaxCodes || len(a.Means) != len(a.Counts):
		return nil, errors.New("explore: the analysis lacks its tree or tables")
	}
	for _, code := range a.Tree.Codes {
		if code < 0 || code >= len(a.Counts) {
			return nil, fmt.Errorf("explore: the tree names code %d of %d", code, len(a.Counts))
		}
	}
	atlas := &Atlas{Analysis: a, Codes: codes, inverse: a.Grid.Inverse()}
	for code := range atlas.leaves {
		atlas.leaves[code] = None
	}
	atlas.index(a.Tree, None, 0)
	atlas.census = takeCensus(atlas)
	return atlas, nil
}

func (a *Atlas) index(n *analysis.Node, parent NodeID, depth int) NodeID {
	var children []*analysis.Node
	for _, child := range n.Children {
		if len(a.inside(child).Codes) > 0 {
			children = append(children, child)
		}
	}
	if len(children) == 1 {
		return a.index(children[0], parent, depth)
	}
	id, inside := NodeID(len(a.Nodes)), a.inside(n)
	a.Nodes = append(a.Nodes, Node{Parent: parent, Depth: depth, Codes: inside.Codes, Voxels: a.Voxels(inside), Mean: a.Mean(inside)})
	for _, code := range inside.Codes {
		a.leaves[code] = id
	}
	for _, child := range children {
		childID := a.index(child, id, depth+1)
		a.Nodes[id].Children = append(a.Nodes[id].Children, childID)
	}
	return id
}

// inside returns a node's codes that some voxel of the body has.
func (a *Atlas) inside(n *analysis.Node) *analysis.Node {
	kept := &analysis.Node{}
	for _, code := range n.Codes {
		if code != a.Outside && a.Counts[code] > 0 {
			kept.Codes = append(kept.Codes, code)
		}
	}
	return kept
}

// Centre returns the patient position of the middle of the grid.
func (a *Atlas) Centre() volume.Vec {
	dims := a.Grid.Dims
	return a.Grid.ToPatient(volume.Vec{float64(dims[0] - 1), float64(dims[1] - 1), float64(dims[2] - 1)}.Scale(0.5))
}

// CodeAt returns the code of the voxel nearest to a patient position, if the grid reaches there.
func (a *Atlas) CodeAt(patient volume.Vec) (code byte, ok bool) {
	at, ok := a.indexAt(patient)
	return a.Codes[at], ok
}

func (a *Atlas) indexAt(patient volume.Vec) (at int, ok bool) {
	step := patient.Sub(a.Grid.Origin)
	for axis := 2; axis >= 0; axis-- {
		n := math.Floor(a.inverse[axis].Dot(step) + 0.5)
		if !(n >= 0 && n < float64(a.Grid.Dims[axis])) {
			return 0, false
		}
		at = at*a.Grid.Dims[axis] + int(n)
	}
	return at, true
}

// Holds reports whether inner is outer or lies beneath it.
func (a *Atlas) Holds(outer, inner NodeID) bool {
	for inner > outer {
		inner = a.Nodes[inner].Parent
	}
	return inner == outer
}

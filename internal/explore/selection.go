package explore

import (
	"reflect"
	"slices"
)

// Selection is what a user has chosen to see of an atlas.
type Selection struct {
	Atlas *Atlas
	// Record, if set, is given the means to take back each change, and to make it again.
	Record func(undo, redo func())
	choice
	table *Table
	piece *piece
}

// choice is all that an undo brings back.
type choice struct {
	nodes   []nodeState
	current NodeID
	picked  NodeID // the leaf of the voxel last clicked, which narrowing closes in on
	seed    int    // if seeded, the voxel whose connected piece is kept
	seeded  bool

	curves    []Curve
	useCurves bool
}

// NewSelection returns the selection to open with.
func NewSelection(a *Atlas) *Selection {
	s := &Selection{Atlas: a, choice: choice{nodes: make([]nodeState, len(a.Nodes)), current: None, picked: None}}
	s.open()
	return s
}

// Table returns how the selection is drawn: the same table until the selection changes.
func (s *Selection) Table() *Table {
	if s.table == nil {
		if s.useCurves {
			s.table = s.Atlas.table(s.curveStructures())
		} else {
			s.table = s.Atlas.table(s.treeStructures())
		}
	}
	return s.table
}

// edit makes a change that can be undone.
func (s *Selection) edit(change func()) {
	before := s.choice
	s.nodes, s.curves = slices.Clone(s.nodes), slices.Clone(s.curves)
	change()
	if reflect.DeepEqual(before, s.choice) {
		return
	}
	if s.table = nil; s.Record != nil {
		swap := func() { s.choice, before, s.table = before, s.choice, nil }
		s.Record(swap, swap)
	}
}

package explore

import (
	"reflect"
	"slices"
)

// maxUndo bounds the history. A step costs a few kilobytes.
const maxUndo = 200

// Selection is what a user has chosen to see of an atlas, and the history of that choice.
type Selection struct {
	Atlas *Atlas
	choice
	undo, redo []choice
	gesture    gesture
	table      *Table
	piece      *piece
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

// gesture is how far a drag has come whose changes make one step of the history.
type gesture int

const (
	noGesture gesture = iota
	gestureBegun
	gestureRecorded
)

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
	if s.gesture != gestureRecorded {
		s.undo = append(s.undo[max(0, len(s.undo)-maxUndo+1):], before)
	}
	if s.gesture == gestureBegun {
		s.gesture = gestureRecorded
	}
	s.redo, s.table = nil, nil
}

// Hold says whether a drag is under way. All that one drag changes is undone together.
func (s *Selection) Hold(held bool) {
	if !held {
		s.gesture = noGesture
	} else if s.gesture == noGesture {
		s.gesture = gestureBegun
	}
}

// Undo takes back the last change.
func (s *Selection) Undo() { s.travel(&s.undo, &s.redo) }

// Redo makes the last undone change again.
func (s *Selection) Redo() { s.travel(&s.redo, &s.undo) }

func (s *Selection) travel(from, to *[]choice) {
	if last := len(*from) - 1; last >= 0 {
		*to = append(*to, s.choice)
		s.choice, *from, s.table = (*from)[last], (*from)[:last], nil
	}
}

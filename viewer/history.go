package viewer

import "slices"

// maxUndo bounds the steps of a history.
const maxUndo = 200

// overtakenNotice tells of an undo or a redo that would have overwritten another person's edit.
const overtakenNotice = "That step was skipped, as someone else has changed the same thing since"

// History is all that can be undone in an open series: choices, structures and measurements alike.
type History struct {
	done, undone [][]change
	held         bool // a drag is under way
	extending    bool // and has begun the last step
}

type change struct{ undo, redo func() }

// Record notes a change that has just been made, with the means to take it back and to make it again.
func (h *History) Record(undo, redo func()) {
	if !h.extending {
		h.done = append(h.done[max(0, len(h.done)-maxUndo+1):], nil)
	}
	last := len(h.done) - 1
	h.done[last], h.undone, h.extending = append(h.done[last], change{undo, redo}), nil, h.held
}

// Hold says whether a drag is under way. All that one drag changes is undone together.
func (h *History) Hold(held bool) { h.held, h.extending = held, held && h.extending }

// Together makes all that a function records one step or, with more, part of the last.
func (h *History) Together(more bool, changes func()) {
	held := h.held
	h.held, h.extending = true, h.extending || more && h.CanUndo()
	changes()
	h.Hold(held)
}

// CanUndo reports whether there is a step to take back.
func (h *History) CanUndo() bool { return len(h.done) > 0 }

// Undo takes back the last step, if there is one.
func (h *History) Undo() {
	for _, c := range slices.Backward(h.move(&h.done, &h.undone)) {
		c.undo()
	}
}

// Redo makes the last undone step again, if there is one.
func (h *History) Redo() {
	for _, c := range h.move(&h.undone, &h.done) {
		c.redo()
	}
}

func (h *History) move(from, to *[][]change) (step []change) {
	if last := len(*from) - 1; last >= 0 {
		step, *from, h.extending = (*from)[last], (*from)[:last], false
		*to = append(*to, step)
	}
	return step
}

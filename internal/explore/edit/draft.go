// Package edit corrects structures by hand: brush, eraser, scissors, box, and strokes to learn from.
package edit

import "voxroom/internal/structure"

// Draft is a structure as the editor has it. What was done by hand is kept apart from what was
// found, so that it survives when that is found anew. A draft is a value: its methods return another.
type Draft struct {
	// Mask is the structure: found within Box, with added and without removed.
	Mask *structure.Mask
	// Box is empty if there is none.
	Box structure.Box
	// Inside and Around are the strokes on the structure and on what surrounds it.
	Inside, Around *structure.Mask
	// Stale means that the strokes have changed since the structure was learnt from them.
	Stale bool

	found, added, removed *structure.Mask
}

// New returns the draft of a structure that has just been found.
func New(found *structure.Mask) Draft {
	none := structure.Empty(found.Dims())
	return Draft{Mask: found, found: found, added: none, removed: none, Inside: none, Around: none}
}

func (d Draft) composed() Draft {
	if d.Mask = d.found; !d.Box.Empty() {
		d.Mask = d.Mask.Intersect(structure.FromBox(d.Mask.Dims(), d.Box))
	}
	d.Mask = d.Mask.Subtract(d.removed).Union(d.added)
	return d
}

// Painted adds voxels by hand.
func (d Draft) Painted(voxels *structure.Mask) Draft {
	d.Mask, d.added, d.removed = d.Mask.Union(voxels), d.added.Union(voxels), d.removed.Subtract(voxels)
	return d
}

// Erased takes voxels away by hand, and keeps them out of whatever is learnt later.
func (d Draft) Erased(voxels *structure.Mask) Draft {
	d.Mask, d.added, d.removed = d.Mask.Subtract(voxels), d.added.Subtract(voxels), d.removed.Union(voxels)
	return d
}

// Boxed confines the structure to a box, in place of any other. An empty box lets it out again.
func (d Draft) Boxed(box structure.Box) Draft {
	if d.Box = box; !box.Empty() {
		d.added = d.added.Intersect(structure.FromBox(d.Mask.Dims(), box))
	}
	return d.composed()
}

// Learning reports whether the structure has strokes.
func (d Draft) Learning() bool { return d.Inside.Count()+d.Around.Count() > 0 || d.Stale }

// Stroked replaces the strokes.
func (d Draft) Stroked(inside, around *structure.Mask) Draft {
	d.Inside, d.Around, d.Stale = inside, around, true
	return d
}

// Learnt takes in what the strokes have given.
func (d Draft) Learnt(found *structure.Mask) Draft {
	d.found, d.Stale = found, false
	return d.composed()
}

// Finished drops the strokes, so that the structure stays as it is when others are drawn.
func (d Draft) Finished() Draft {
	none := structure.Empty(d.Mask.Dims())
	d.Inside, d.Around, d.Stale = none, none, false
	return d
}

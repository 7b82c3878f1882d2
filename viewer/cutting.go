package viewer

import (
	"math"
	"slices"

	"voxroom/internal/explore/edit"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// Scissors is the tool that cuts from the selected structure all that lies behind an outline.
type Scissors struct {
	on      Tile
	outline []Pixel
}

// Hint implements [Tool].
func (t *Scissors) Hint() string {
	return Dotted("Draw around what to cut away, through the whole depth", "Alt: keep only that", "Shift+drag in 3D: turn")
}

// Press implements [Tool].
func (t *Scissors) Press(p Pointer) bool {
	if !takes(p) || p.Kept.Selected() == nil {
		return false
	}
	t.on, t.outline = p.Tile, []Pixel{p.Pixel}
	return true
}

// Drag implements [Tool].
func (t *Scissors) Drag(p Pointer) {
	const finest = 3 // points between corners
	if last := t.outline[len(t.outline)-1]; p.to(last) >= finest*p.Scale {
		t.outline = append(t.outline, p.Pixel)
	}
}

// Release implements [Tool].
func (t *Scissors) Release(p Pointer) {
	var outline []volume.Vec
	for _, corner := range t.outline {
		outline = append(outline, p.Plane.At(corner.X, corner.Y))
	}
	if k := p.Kept.Selected(); k != nil && len(outline) > 2 && p.Tile == t.on {
		cut := edit.Lasso(&p.Scan.Header, p.Plane.Right, p.Plane.Down, outline)
		if p.Alt {
			cut = structure.FromBox(p.Scan.Dims, structure.Box{High: p.Scan.Dims}).Subtract(cut)
		}
		p.Kept.Change(k, func(c *Content) { c.Draft = c.Erased(cut) })
	}
	*t = Scissors{}
}

// Figures implements [Tool].
func (t *Scissors) Figures(p Pointer) []Figure {
	if p.Tile != t.on {
		return nil
	}
	return []Figure{{Line: t.outline, Closed: true, Colour: toolColour}}
}

// Crop is the tool that confines the selected structure to a box along the scan's axes. A drag on a
// slice sets the four sides that are seen there.
type Crop struct {
	on     *Kept
	anchor volume.Vec // the corner that stays
	box    structure.Box
}

// Hint implements [Tool].
func (t *Crop) Hint() string {
	return Dotted("Drag a box on a slice, or drag one of its corners", "Set its depth in another view")
}

// boxOf returns a structure's box as it is being dragged, or else as it is set, or else the whole volume.
func (t *Crop) boxOf(k *Kept) structure.Box {
	switch {
	case t.on == k:
		return t.box
	case k.Box.Empty():
		return structure.Box{High: k.Mask.Dims()}
	}
	return k.Box
}

// corners returns those of a box's outer voxels' centres, moved out by so many voxels. Bit n of a
// corner's index is set at the high end of axis n.
func corners(h *volume.Header, box structure.Box, out float64) (corners [8]volume.Vec) {
	g, step := &h.Geometry, h.Grid().Steps[2]
	for n := range corners {
		var at [3]int
		var sign volume.Vec
		for axis := range at {
			if at[axis], sign[axis] = box.Low[axis], -out; n>>axis&1 == 1 {
				at[axis], sign[axis] = box.High[axis]-1, out
			}
		}
		corners[n] = g.Position(float64(at[0])+sign[0], float64(at[1])+sign[1], at[2]).Add(step.Scale(sign[2]))
	}
	return corners
}

// Press implements [Tool].
func (t *Crop) Press(p Pointer) bool {
	k := p.Kept.Selected()
	if !takes(p) || k == nil || p.Pane == Solid {
		return false
	}
	t.box, t.anchor = t.boxOf(k), p.Patient
	t.on = k
	for n, corner := range corners(&p.Scan.Header, t.box, 0.5) {
		if !k.Box.Empty() && p.to(p.Project(corner)) <= grabReach*p.Scale {
			t.anchor = corners(&p.Scan.Header, t.box, 0)[7-n]
		}
	}
	return true
}

// Drag implements [Tool].
func (t *Crop) Drag(p Pointer) {
	grid, normal := p.Scan.Grid(), p.Plane.Normal()
	var depths []float64
	for _, step := range grid.Steps {
		depths = append(depths, math.Abs(step.Unit().Dot(normal)))
	}
	var ends [2][3]int
	for n, point := range [2]volume.Vec{t.anchor, p.Patient} {
		ends[n] = voxelAt(grid, point)
		ends[n][2] = p.Scan.Stops(p.Scan.Normal()).Nearest(point)
	}
	for axis := range depths {
		if axis != slices.Index(depths, slices.Max(depths)) {
			t.box.Low[axis], t.box.High[axis] = min(ends[0][axis], ends[1][axis]), max(ends[0][axis], ends[1][axis])+1
		}
	}
}

// Release implements [Tool].
func (t *Crop) Release(p Pointer) {
	k, box := t.on, t.box
	if t.on = nil; k == p.Kept.Selected() && box != t.boxOf(k) {
		p.Kept.Change(k, func(c *Content) { c.Draft = c.Boxed(box) })
	}
}

// Figures implements [Tool]. It gives the box's edges.
func (t *Crop) Figures(p Pointer) (edges []Figure) {
	k := p.Kept.Selected()
	if k == nil || t.on != k && k.Box.Empty() {
		return nil
	}
	all := corners(&p.Scan.Header, t.boxOf(k).Padded([3]int{}, p.Scan.Dims), 0.5)
	for n, corner := range all {
		for axis := range 3 {
			if n>>axis&1 == 0 {
				edge := Figure{Line: []Pixel{p.Project(corner), p.Project(all[n|1<<axis])}, Colour: toolColour}
				if p.Pane != Solid {
					edge.Handles = edge.Line
				}
				edges = append(edges, edge)
			}
		}
	}
	return edges
}

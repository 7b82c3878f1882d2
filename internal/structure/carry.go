package structure

import (
	"math"
	"slices"

	"voxroom/internal/volume"
)

// Carry returns the voxels of another volume whose centres lie in the mask, by patient position.
// The mask is one of the volume from.
func (m *Mask) Carry(from, to *volume.Header) *Mask {
	a, b := &from.Geometry, &to.Geometry
	if from.Dims == to.Dims && a.Column == b.Column && a.Row == b.Row && slices.Equal(a.Origins, b.Origins) {
		return m
	}
	stack := a.Stack()
	inPlane := volume.Grid{Steps: [3]volume.Vec{a.Column, a.Row, stack.Normal}}.Inverse()
	box := m.reach(from, to)
	// locate returns a point's column, not yet rounded, with its row and slice.
	locate := func(p volume.Vec) (x float64, j, k int, scanned bool) {
		k, next, scanned := stack.Locate(p)
		if next > 0.5 {
			k++
		}
		d := p.Sub(a.Origins[k])
		return inPlane[0].Dot(d), int(math.Floor(inPlane[1].Dot(d) + 0.5)), k, scanned
	}
	step := inPlane[0].Dot(b.Column)
	rowsAlign := b.Column.Sub(a.Column.Scale(step)).Norm()*float64(to.Dims[0]) < 1e-3*a.Column.Norm()
	return FromRows(to.Dims, box, func(j, k int, line []bool) {
		if !rowsAlign {
			for n := range line {
				x, row, slice, scanned := locate(b.Position(float64(box.Low[0]+n), float64(j), k))
				line[n] = scanned && m.At(int(math.Floor(x+0.5)), row, slice)
			}
		} else if x, row, slice, scanned := locate(b.Position(float64(box.Low[0]), float64(j), k)); scanned {
			for _, run := range m.Row(row, slice) {
				start, end := (float64(run.Start)-0.5-x)/step, (float64(run.End)-0.5-x)/step
				for n := max(int(math.Ceil(min(start, end))), 0); n < min(int(math.Ceil(max(start, end))), len(line)); n++ {
					line[n] = true
				}
			}
		}
	})
}

// reach returns a box of the volume to, around all that the mask may cover of it.
func (m *Mask) reach(from, to *volume.Header) Box {
	if m.count == 0 {
		return Box{}
	}
	g := &from.Geometry
	depth := g.Normal().Scale(slices.Max(append(g.Gaps(), g.Column.Norm())) / 2)
	var corners []volume.Vec
	for k := m.bounds.Low[2]; k < m.bounds.High[2]; k++ {
		for _, j := range [2]int{m.bounds.Low[1], m.bounds.High[1]} {
			for _, i := range [2]int{m.bounds.Low[0], m.bounds.High[0]} {
				p := g.Position(float64(i)-0.5, float64(j)-0.5, k)
				corners = append(corners, p.Add(depth), p.Sub(depth))
			}
		}
	}
	return Around(to, corners)
}

// Around returns a box that holds every voxel of a volume whose centre lies among some patient
// positions: within their convex hull.
func Around(h *volume.Header, points []volume.Vec) Box {
	g := &h.Geometry
	inverse := volume.Grid{Steps: [3]volume.Vec{g.Column, g.Row, g.Normal()}}.Inverse()
	const slack = 1e-6 // for rounding, in voxels
	var low, high volume.Vec
	for axis, row := range inverse {
		low[axis], high[axis] = math.Inf(1), math.Inf(-1)
		for _, p := range points {
			low[axis], high[axis] = min(low[axis], row.Dot(p)), max(high[axis], row.Dot(p))
		}
	}
	box := Box{Low: h.Dims}
	for k, origin := range g.Origins {
		if depth, margin := inverse[2].Dot(origin), slack*g.Column.Norm(); depth < low[2]-margin || depth > high[2]+margin {
			continue
		}
		box.Low[2], box.High[2] = min(box.Low[2], k), k+1
		for axis := range 2 {
			at, size := inverse[axis].Dot(origin), float64(h.Dims[axis])
			box.Low[axis] = min(box.Low[axis], int(min(max(math.Ceil(low[axis]-at-slack), 0), size)))
			box.High[axis] = max(box.High[axis], int(min(max(math.Floor(high[axis]-at+slack)+1, 0), size)))
		}
	}
	return box
}

// OnGrid returns a mask of a volume on that volume's [volume.Header.Grid], which differs from its
// own voxels only if its slices are uneven.
func (m *Mask) OnGrid(h *volume.Header) *Mask {
	if h.Geometry.Regular() {
		return m
	}
	return m.Carry(h, evenHeader(h))
}

// FromGrid is the way back from [Mask.OnGrid].
func (m *Mask) FromGrid(h *volume.Header) *Mask {
	if h.Geometry.Regular() {
		return m
	}
	return m.Carry(evenHeader(h), h)
}

func evenHeader(h *volume.Header) *volume.Header {
	grid := h.Grid()
	return &volume.Header{Dims: grid.Dims, Geometry: grid.Geometry()}
}

package brain

import (
	"math"
	"slices"

	"voxroom/internal/explore/edges"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// In mm.
const (
	cellSize    = 2
	vaultHeight = 130 // from the crown to about the base of the skull
	coreRadius  = 50
)

// head is a coarse copy of a scan, with where in it the brain must be and how bright that is.
type head struct {
	field          // above blank
	blank  float32 // the scan's value where there is nothing
	air    float32 // what lies under it is background
	tissue float32 // the median around the centre
	centre volume.Vec
}

// newHead takes a regular scan, and reports whether there is anything in it.
func newHead(scan *volume.Volume) (*head, bool) {
	h := &head{field: coarsen(scan)}
	var sorted []float32
	for n := 0; n < len(h.values); n += 1 + len(h.values)/20000 {
		if volume.Finite(float64(h.values[n])) {
			sorted = append(sorted, h.values[n])
		}
	}
	if len(sorted) == 0 || slices.Min(h.grid.Dims[:]) < 2 {
		return nil, false
	}
	slices.Sort(sorted)
	h.blank = quantile(sorted, 0.02)
	h.air = (quantile(sorted, 0.98) - h.blank) / 10
	for n, value := range h.values {
		if h.values[n] = 0; value > h.blank && volume.Finite(float64(value)) {
			h.values[n] = value - h.blank
		}
	}
	return h, h.findCentre()
}

func coarsen(scan *volume.Volume) field {
	fine := scan.Grid()
	grid, lattice := fine, edges.Lattice{Scan: scan}
	for axis, spacing := range fine.Spacing() {
		stride := max(1, int(math.Round(cellSize/spacing)))
		lattice.Dims[axis] = scan.Dims[axis] / stride
		lattice.Box.High[axis] = lattice.Dims[axis] * stride
		grid.Origin = grid.Origin.Add(fine.Steps[axis].Scale(float64(stride-1) / 2))
		grid.Steps[axis] = fine.Steps[axis].Scale(float64(stride))
	}
	grid.Dims = lattice.Dims
	f := newField(grid)
	lattice.Means(f.values, structure.Box{High: lattice.Dims})
	return f
}

// findCentre takes the centre of the vault alone, as a neck would pull it down into the face.
func (h *head) findCentre() bool {
	var heights []float32
	h.eachSolid(func(at volume.Vec, _ float32) { heights = append(heights, float32(at[2])) })
	if len(heights) == 0 {
		return false
	}
	slices.Sort(heights)
	base, count := float64(quantile(heights, 0.995))-vaultHeight, 0.0
	h.eachSolid(func(at volume.Vec, _ float32) {
		if at[2] > base || !h.grid.Oriented {
			h.centre, count = h.centre.Add(at), count+1
		}
	})
	h.centre = h.centre.Scale(1 / count)
	var core []float32
	h.eachSolid(func(at volume.Vec, value float32) {
		if at.Sub(h.centre).Norm() < coreRadius {
			core = append(core, value)
		}
	})
	if len(core) == 0 {
		return false
	}
	slices.Sort(core)
	h.tissue = quantile(core, 0.5)
	return true
}

// eachSolid visits the cells that are not background, of every second one along each axis.
func (h *head) eachSolid(visit func(at volume.Vec, value float32)) {
	d := h.grid.Dims
	for k := 0; k < d[2]; k += 2 {
		for j := 0; j < d[1]; j += 2 {
			for i := 0; i < d[0]; i += 2 {
				if value := h.values[(k*d[1]+j)*d[0]+i]; value > h.air {
					visit(h.grid.ToPatient(volume.Vec{float64(i), float64(j), float64(k)}), value)
				}
			}
		}
	}
}

// push is from -1 to 1: positive while all that lies just under a point of the surface is as bright
// as brain, and negative once some of it is only about half as bright as the tissue there.
func (h *head) push(point, normal volume.Vec) float64 {
	const step, darkSteps, brightSteps = 1.5, 8, 4 // mm, and how many of them are searched
	const edge, glare = 0.55, 1.4                  // fat or fluid beside thin bone blurs into it, and so raises the bar up to glare
	x, y, z := h.inCells(point.Sub(h.grid.Origin))
	dx, dy, dz := h.inCells(normal.Scale(-step))
	darkest, brightest := h.tissue, max(h.air, h.tissue/2)
	for n := range darkSteps {
		value := h.at(x, y, z)
		if value < darkest {
			darkest = value
		}
		if n < brightSteps && value > brightest {
			brightest = value
		}
		x, y, z = x+dx, y+dy, z+dz
	}
	return min(1, float64(darkest/(edge*min(brightest, glare*h.tissue))-1))
}

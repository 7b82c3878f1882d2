package volume

import (
	"errors"
	"math"
	"slices"
	"sort"
)

// Geometry places a stack of parallel slices. Each keeps its own position, so tilt, uneven gaps
// and holes stay true.
type Geometry struct {
	Column Vec `json:"column"` // step to the next column
	Row    Vec `json:"row"`    // step to the next row
	// Origins holds the centre of each slice's first voxel, strictly ordered along the normal.
	Origins []Vec `json:"origins"`
	// Holes lists, ascending, each k for which slices are missing between k and k+1.
	Holes []int `json:"holes,omitempty"`
	Known
}

// regularTolerance is how far a slice may lie from its place on a grid, as a share of the gap.
// Scanners round positions, and PET tables jitter by a few hundredths of a gap.
const regularTolerance = 0.05

// A derived grid has at most maxRefinement slices for each of the stack's own. Holes may take it
// beyond that, up to maxSlicesWithHoles.
const (
	maxRefinement      = 4
	maxSlicesWithHoles = 2048
)

// Normal returns the unit normal of the slices, pointing from the first slice towards the last.
func (g *Geometry) Normal() Vec {
	n := g.Column.Cross(g.Row).Unit()
	if n.Dot(g.Origins[len(g.Origins)-1].Sub(g.Origins[0])) < 0 {
		return n.Scale(-1)
	}
	return n
}

// Position returns the patient position of column i and row j of slice k.
func (g *Geometry) Position(i, j float64, k int) Vec {
	return g.Origins[k].Add(g.Column.Scale(i)).Add(g.Row.Scale(j))
}

// Depths returns each slice's distance from the first, along the normal.
func (g *Geometry) Depths() []float64 {
	n, depths := g.Normal(), make([]float64, len(g.Origins))
	for k, origin := range g.Origins {
		depths[k] = origin.Sub(g.Origins[0]).Dot(n)
	}
	return depths
}

// Gaps returns the distances between neighbouring slices, along the normal.
func (g *Geometry) Gaps() []float64 {
	depths := g.Depths()
	for k := range depths[1:] {
		depths[k] = depths[k+1] - depths[k]
	}
	return depths[:len(depths)-1]
}

func (g *Geometry) validate(count int) error {
	if len(g.Origins) != count {
		return errors.New("volume: not one position for each slice")
	}
	if area := g.Column.Cross(g.Row).Norm(); !(area > 0) || math.IsInf(area+g.Origins[0].Norm(), 0) || math.IsNaN(g.Origins[0].Norm()) {
		return errors.New("volume: rows and columns do not span a plane")
	}
	for _, gap := range g.Gaps() {
		if !(gap > 0) || math.IsInf(gap, 0) {
			return errors.New("volume: slices are not in order along their normal")
		}
	}
	return nil
}

// Regular reports whether every slice lies on the grid that [Header.Grid] returns, so that voxel
// numbers are the same on both. A tilted stack with even gaps is regular.
func (g *Geometry) Regular() bool {
	last := len(g.Origins) - 1
	if last == 0 {
		return true
	}
	step := g.Origins[last].Sub(g.Origins[0]).Scale(1 / float64(last))
	for k, origin := range g.Origins {
		if origin.Sub(g.Origins[0].Add(step.Scale(float64(k)))).Norm() > regularTolerance*step.Norm() {
			return false
		}
	}
	return len(g.Holes) == 0
}

// Grid returns the volume's own grid if it is regular. Otherwise it returns an even one from the
// first slice to the last, at about the finest gap, so that no slice is lost.
func (h *Header) Grid() Grid {
	g := &h.Geometry
	grid := Grid{Dims: h.Dims, Origin: g.Origins[0], Steps: [3]Vec{g.Column, g.Row}, Known: g.Known}
	last := h.Dims[2] - 1
	if last == 0 {
		thickness := h.Thickness
		if thickness <= 0 {
			thickness = g.Column.Norm()
		}
		grid.Steps[2] = g.Normal().Scale(thickness)
		return grid
	}
	if !g.Regular() {
		steps := math.Round(g.Depths()[last] / g.fineGap())
		grid.Dims[2] = 1 + int(min(max(steps, 1), float64(max(maxRefinement*h.Dims[2], maxSlicesWithHoles))))
	}
	grid.Steps[2] = g.Origins[last].Sub(g.Origins[0]).Scale(1 / float64(grid.Dims[2]-1))
	return grid
}

// scannedGaps returns, ascending, the gaps that are not holes or, if all are, a stand-in.
func (g *Geometry) scannedGaps() (gaps []float64) {
	all := g.Gaps()
	for k, gap := range all {
		if _, hole := slices.BinarySearch(g.Holes, k); !hole {
			gaps = append(gaps, gap)
		}
	}
	if gaps == nil {
		return []float64{slices.Min(all) / 2}
	}
	slices.Sort(gaps)
	return gaps
}

func (g *Geometry) medianGap() float64 {
	gaps := g.scannedGaps()
	return gaps[(len(gaps)-1)/2]
}

// fineGap returns the finest gap, as a mean over those that differ from it only by rounding.
func (g *Geometry) fineGap() float64 {
	gaps := g.scannedGaps()
	mean := func(values []float64) (mean float64) {
		for _, value := range values {
			mean += value / float64(len(values))
		}
		return mean
	}
	return max(mean(gaps[:sort.SearchFloat64s(gaps, 1.25*gaps[0])]), mean(gaps)/maxRefinement)
}

// Stack finds the slices around a point. Build it once with [Geometry.Stack] and ask it often.
type Stack struct {
	Normal Vec
	origin Vec
	depths []float64
	holes  []int
	reach  float64 // how far a slice stands for the patient where it has no neighbour
}

// Stack prepares look-ups by depth.
func (g *Geometry) Stack() Stack {
	s := Stack{Normal: g.Normal(), origin: g.Origins[0], depths: g.Depths(), holes: g.Holes, reach: g.Column.Norm() / 2}
	if len(s.depths) > 1 {
		s.reach = g.medianGap() / 2
	}
	return s
}

// Locate returns the slice k at or before the point, and the weight in [0, 1) of slice k+1 in a
// linear blend. Beyond the ends and inside a hole nothing was scanned, and ok is false.
func (s Stack) Locate(patient Vec) (k int, next float64, ok bool) {
	depth := patient.Sub(s.origin).Dot(s.Normal)
	k = sort.Search(len(s.depths), func(k int) bool { return s.depths[k] > depth }) - 1
	if k < 0 {
		return 0, 0, -depth <= s.reach
	}
	if k == len(s.depths)-1 {
		return k, 0, depth-s.depths[k] <= s.reach
	}
	if _, hole := slices.BinarySearch(s.holes, k); !hole {
		return k, (depth - s.depths[k]) / (s.depths[k+1] - s.depths[k]), true
	}
	if s.depths[k+1]-depth <= s.reach {
		return k + 1, 0, true
	}
	return k, 0, depth-s.depths[k] <= s.reach
}

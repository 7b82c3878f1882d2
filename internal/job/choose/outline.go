package choose

import (
	"math"

	"voxroom/internal/volume"
)

// pitch is the distance between an outline's points, in mm.
const pitch = 5.0

// Outline says which points of a lattice in patient space lie in a body. Point (i, j, k) lies at
// pitch·(i, j, k), so outlines of any two volumes can be compared.
type Outline struct {
	First [3]int `json:"first"`
	Dims  [3]int `json:"dims"`
	Bits  []byte `json:"bits"`
}

func (o *Outline) size() int { return o.Dims[0] * o.Dims[1] * o.Dims[2] }

func (o *Outline) point(n int) [3]int {
	return [3]int{o.First[0] + n%o.Dims[0], o.First[1] + n/o.Dims[0]%o.Dims[1], o.First[2] + n/o.Dims[0]/o.Dims[1]}
}

func (o *Outline) has(point [3]int) bool {
	n := 0
	for axis := 2; axis >= 0; axis-- {
		at := point[axis] - o.First[axis]
		if at < 0 || at >= o.Dims[axis] {
			return false
		}
		n = n*o.Dims[axis] + at
	}
	return o.Bits[n/8]>>(n%8)&1 != 0
}

// points yields those that lie in the body.
func (o *Outline) points(yield func([3]int) bool) {
	for n := range o.size() {
		if o.Bits[n/8]>>(n%8)&1 != 0 && !yield(o.point(n)) {
			return
		}
	}
}

// overlap returns Dice's coefficient, or 0 if either outline is nil.
func (o *Outline) overlap(other *Outline) float64 {
	if o == nil || other == nil {
		return 0
	}
	shared, total := 0, 0
	for point := range o.points {
		if total++; other.has(point) {
			shared++
		}
	}
	for range other.points {
		total++
	}
	return 2 * float64(shared) / float64(total)
}

// latticeAround returns an empty outline that covers a grid, unless that is too large for a head's.
func latticeAround(grid volume.Grid) (*Outline, bool) {
	const maxField = 500 // mm
	o := &Outline{}
	for axis := range 3 {
		low, high := grid.Origin[axis], grid.Origin[axis]
		for along, step := range grid.Steps {
			length := step[axis] * float64(grid.Dims[along]-1)
			low, high = low+min(length, 0), high+max(length, 0)
		}
		if !(high-low < maxField && math.Abs(low) < 1e6) {
			return nil, false
		}
		o.First[axis] = int(math.Floor(low / pitch))
		o.Dims[axis] = int(math.Ceil(high/pitch)) - o.First[axis] + 1
	}
	o.Bits = make([]byte, (o.size()+7)/8)
	return o, true
}

func position(point [3]int) volume.Vec {
	// A little off, so that no point falls between two voxels of a common grid.
	return volume.Vec{float64(point[0]), float64(point[1]), float64(point[2])}.Scale(pitch).Add(volume.Vec{0.01, 0.01, 0.01})
}

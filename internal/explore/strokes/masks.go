package strokes

import (
	"maps"
	"slices"

	"voxroom/internal/structure"
)

// Match makes the marks those of some masks, one for each class. It paints and erases only where they
// differ from the last call's. Where two overlap, the lower class has the voxel.
func (c *Classifier) Match(marks map[uint8]*structure.Mask) {
	wanted, taken := map[uint8]*structure.Mask{}, structure.Empty(c.image.dims)
	for _, class := range slices.Sorted(maps.Keys(marks)) {
		wanted[class], taken = marks[class].Subtract(taken), taken.Union(marks[class])
	}
	paint := func(class uint8, mask, less *structure.Mask) {
		if less != nil {
			mask = mask.Subtract(less)
		}
		var voxels []int
		for voxel := range mask.Voxels(1) {
			voxels = append(voxels, c.image.number(voxel))
		}
		c.Paint(class, voxels)
	}
	for class, mask := range c.matched {
		paint(Unmarked, mask, wanted[class])
	}
	for class, mask := range wanted {
		paint(class, mask, c.matched[class])
	}
	c.matched = wanted
}

// Masks returns, for each class but the surrounding one, its voxels within a box.
func (s *Segmentation) Masks(within structure.Box) map[uint8]*structure.Mask {
	builders, box := map[uint8]*structure.Builder{}, structure.Box{Low: s.image.dims}
	for _, r := range s.regions {
		builders[r.class] = structure.NewBuilder(s.image.dims)
		for axis := range 3 {
			box.Low[axis] = max(min(box.Low[axis], r.low[axis]), within.Low[axis])
			box.High[axis] = min(max(box.High[axis], r.high[axis]), within.High[axis])
		}
	}
	const slab = 32 // slices whose labels are held at once
	width, height := box.High[0]-box.Low[0], box.High[1]-box.Low[1]
	for low, high := box.Low, box.High; !box.Empty() && low[2] < box.High[2]; low[2] += slab {
		high[2] = min(low[2]+slab, box.High[2])
		labels := s.Labels(low, high)
		for row := range len(labels) / width {
			structure.EachRun(labels[row*width:][:width], func(class uint8, start, end int) {
				if class != s.surrounding {
					builders[class].Add(low[1]+row%height, low[2]+row/height, low[0]+start, low[0]+end)
				}
			})
		}
	}
	masks := map[uint8]*structure.Mask{}
	for class, b := range builders {
		masks[class] = b.Mask()
	}
	return masks
}

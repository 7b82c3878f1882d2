package pipeline

import (
	"image"
	"math"
)

const (
	// levels is the number of bins of intensity by which a voxel is judged common or rare.
	// They reach a whole range beyond each end of the scale, where the outliers are.
	levels = 96
	// leastOutside is the share of a volume below which its darkest voxels are no background.
	leastOutside = 0.01
	// bodyMargin is how many voxels of air the network gets to see around the body.
	bodyMargin = 8
)

// survey is what one look at every voxel tells before the network runs.
type survey struct {
	slices []sliceSurvey
	// skipping is true if some voxels are outside.
	skipping bool
	// The network runs on box, in slices first to end.
	box        image.Rectangle
	first, end int
}

type sliceSurvey struct {
	outside   bitset // nil if no voxel is
	body      image.Rectangle
	histogram [levels]int // of the voxels inside
}

type bitset []uint64

func (b bitset) has(i int) bool { return b != nil && b[i/64]>>(i%64)&1 != 0 }
func (b bitset) set(i int)      { b[i/64] |= 1 << (i % 64) }

func (s scale) level(v, gain float32) int {
	if level := ((v-s.low)*gain + 1) * (levels / 3); level > 0 {
		return int(min(level, levels-1))
	}
	return 0
}

func newSurvey(w working, s scale, skipOutside bool, threads int) *survey {
	width, gain := w.grid.Dims[0], s.gain()
	sv := &survey{slices: make([]sliceSurvey, w.grid.Dims[2])}
	w.eachSlice(threads, func(k int, values []float32) {
		slice := &sv.slices[k]
		if skipOutside {
			slice.outside = findOutside(values, width, s.air)
		}
		for y := range w.grid.Dims[1] {
			first, last := width, -1
			for x, v := range values[y*width:][:width] {
				if !slice.outside.has(y*width + x) {
					slice.histogram[s.level(v, gain)]++
					first, last = min(first, x), x
				}
			}
			if last >= 0 {
				slice.body = slice.body.Union(image.Rect(first, y, last+1, y+1))
			}
		}
	})

	inside := 0
	sv.first = len(sv.slices)
	for k, slice := range sv.slices {
		if !slice.body.Empty() {
			sv.box, sv.first, sv.end = sv.box.Union(slice.body), min(sv.first, k), k+1
		}
		for _, count := range slice.histogram {
			inside += count
		}
	}
	outside := w.grid.Voxels() - inside
	if skipOutside && (inside == 0 || float64(outside) < leastOutside*float64(w.grid.Voxels())) {
		return newSurvey(w, s, false, threads)
	}
	sv.skipping = outside > 0
	sv.box = sv.box.Inset(-bodyMargin).Intersect(image.Rect(0, 0, width, w.grid.Dims[1]))
	sv.first, sv.end = max(sv.first-bodyMargin, 0), min(sv.end+bodyMargin, len(sv.slices))
	return sv
}

// findOutside marks missing values, and air that reaches the border of the slice. Air that the body
// encloses is anatomy.
func findOutside(values []float32, width int, air float32) bitset {
	outside, height := make(bitset, (len(values)+63)/64), len(values)/width
	open := func(i int) bool { return !(values[i] > air) && !outside.has(i) }
	var pending []int
	for x := range width {
		pending = append(pending, x, (height-1)*width+x)
	}
	for y := range height {
		pending = append(pending, y*width, (y+1)*width-1)
	}
	for len(pending) > 0 {
		i := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !open(i) {
			continue
		}
		// Fill the whole run along the row, and note where runs begin in the rows beside it.
		row := i / width * width
		for i > row && open(i-1) {
			i--
		}
		for above, below := false, false; i < row+width && open(i); i++ {
			outside.set(i)
			wasAbove, wasBelow := above, below
			above, below = row > 0 && open(i-width), row+width < len(values) && open(i+width)
			if above && !wasAbove {
				pending = append(pending, i-width)
			}
			if below && !wasBelow {
				pending = append(pending, i+width)
			}
		}
	}
	for i, v := range values {
		if isMissing(v) {
			outside.set(i)
		}
	}
	return outside
}

// rarities returns how much likelier a voxel of each level is to be sampled: 1/√(voxels at that level).
func (sv *survey) rarities() (rarity [levels]float64) {
	for level := range rarity {
		count := 0
		for k := range sv.slices {
			count += sv.slices[k].histogram[level]
		}
		rarity[level] = 1 / math.Sqrt(float64(max(count, 1)))
	}
	return rarity
}

// Package spots finds small, isolated spots of distinct value within even tissue.
//
// No codebook can keep such a spot apart: a 5 mm lesion in the liver has the features of some vessel
// or edge elsewhere, which is a thousand times more common. What sets it apart is where it lies.
package spots

import (
	"cmp"
	"math"
	"slices"

	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

const (
	reach     = 6.0 // mm from a spot's peak, within which it must end
	mostReach = 8   // the same in voxels, for small fields
	// Volumes in mm³: below the first a spot is noise, and from the second, a ball of 5 mm, size adds nothing.
	leastSize, fullSize = 20, 65
	// leastDistinct is the least contrast, in multiples of the spread of the tissue around; more than
	// fullDistinct adds nothing.
	leastDistinct, fullDistinct = 2, 5
	// leastContrast is the same as a share of the range of values.
	leastContrast = 0.06
	hostLevels    = 6   // into which that range is cut, to tell kinds of tissue apart
	farthest      = 3   // the tissue is looked at up to so many times the reach
	crowding      = 0.9 // what a spot counts for, for each better one of its kind
	slab          = 32  // slices that are searched at once
)

// Spot is a set of voxels, numbered column fastest, its peak first.
type Spot struct {
	Voxels []int
	score  float64
	kind   [2]int // the level of the tissue around it, and whether it is brighter or darker
}

// Find returns at most so many spots. The more there are of a kind, the less each counts, so
// that a lung full of small vessels does not crowd out the one spot in the liver.
// read fills dst with the values of slice k of a grid in millimetres, and NaN where there are none.
// The values of tissue lie between low and high.
func Find(grid volume.Grid, read func(dst []float32, k int), low, high float32, most, threads int) []Spot {
	s := search{dims: grid.Dims, strides: [3]int{1, grid.Dims[0], grid.Dims[0] * grid.Dims[1]}, low: low, high: high}
	s.contrast, s.voxelSize = leastContrast*(high-low), grid.VoxelVolume()
	for axis, spacing := range grid.Spacing() {
		s.reach[axis] = min(max(int(math.Round(reach/spacing)), 2), mostReach)
	}
	found, buffers := make([][]Spot, (grid.Dims[2]+slab-1)/slab), make([][]float32, threads)
	parallel.For(threads, len(found), func(worker, n int) {
		s, halo := s, farthest*s.reach[2]
		first, end := max(n*slab-halo, 0), min((n+1)*slab+halo, grid.Dims[2])
		buffers[worker] = slices.Grow(buffers[worker][:0], (end-first)*s.strides[2])
		s.values, s.offset = buffers[worker][:(end-first)*s.strides[2]], first*s.strides[2]
		for k := first; k < end; k++ {
			read(s.values[(k-first)*s.strides[2]:][:s.strides[2]], k)
		}
		for k := n * slab; k < min((n+1)*slab, grid.Dims[2]); k++ {
			found[n] = append(found[n], s.inSlice(k)...)
		}
	})
	all := slices.Concat(found...)
	bestFirst := func(a, b Spot) int { return cmp.Compare(b.score, a.score) }
	slices.SortStableFunc(all, bestFirst)
	var best []Spot
	taken, kinds := map[int]bool{}, map[[2]int]int{}
	for _, spot := range all {
		if kinds[spot.kind] < most && !slices.ContainsFunc(spot.Voxels, func(voxel int) bool { return taken[voxel] }) {
			spot.score *= math.Pow(crowding, float64(kinds[spot.kind]))
			kinds[spot.kind]++
			best = append(best, spot)
			for _, voxel := range spot.Voxels {
				taken[voxel] = true
			}
		}
	}
	slices.SortStableFunc(best, bestFirst)
	return best[:min(most, len(best))]
}

// search holds some slices: values[0] is the voxel numbered offset.
type search struct {
	dims, strides, reach [3]int
	low, high, contrast  float32
	voxelSize            float64
	values               []float32
	offset               int
}

// at returns the number and value of a voxel, or of the nearest within the volume.
func (s *search) at(voxel [3]int) (number int, value float32) {
	number = min(max(voxel[0], 0), s.dims[0]-1) + min(max(voxel[1], 0), s.dims[1]-1)*s.strides[1] + min(max(voxel[2], 0), s.dims[2]-1)*s.strides[2]
	return number, s.values[number-s.offset]
}

func (s *search) inSlice(k int) (found []Spot) {
	across, width, least := s.reach[0], s.dims[0]-2*s.reach[0], s.contrast*s.contrast
	for j := 0; j < s.dims[1] && width > 0; j++ {
		line := func(i, j, k int) []float32 {
			first, _ := s.at([3]int{across + i, j, k})
			return s.values[first-s.offset:][:width]
		}
		left, right, above, below := line(-across, j, k), line(across, j, k), line(0, j-s.reach[1], k), line(0, j+s.reach[1], k)
		for i, v := range line(0, j, k) {
			// Nearly all voxels fail here: a peak differs from four points around it, and from all one way.
			a, b, c, d := v-left[i], v-right[i], v-above[i], v-below[i]
			if math.Float32bits(least-a*b)&math.Float32bits(least-c*d)&math.Float32bits(least-a*c)>>31 == 0 {
				continue
			}
			// Those points must be much alike.
			if near, far := min(a, b, c, d), max(a, b, c, d); far/near < 3 && near/far < 3 {
				if spot := s.grow([3]int{across + i, j, k}, v-(near+far)/2); spot.Voxels != nil {
					found = append(found, spot)
				}
			}
		}
	}
	return found
}

// neighbour returns the n-th of the 27 voxels around one, at a distance along each axis.
func neighbour(voxel, distance [3]int, n int) [3]int {
	return [3]int{voxel[0] + (n%3-1)*distance[0], voxel[1] + (n/3%3-1)*distance[1], voxel[2] + (n/9-1)*distance[2]}
}

const itself = 13

var faces = [...]int{4, 10, 12, 14, 16, 22}

// grow returns the spot whose peak is at a voxel, if there is one: what is joined to it at over half
// its height. floor is about the value around it.
func (s *search) grow(peak [3]int, floor float32) (none Spot) {
	first, own := s.at(peak)
	one, sign := [3]int{1, 1, 1}, float32(math.Copysign(1, float64(own-floor)))
	for _, k := range [2]int{peak[2] - s.reach[2], peak[2] + s.reach[2]} {
		if _, value := s.at([3]int{peak[0], peak[1], k}); k >= 0 && k < s.dims[2] && sign*(value-floor) > sign*(own-floor)/2 {
			return none // a vessel across the slices
		}
	}
	top, raised := own, 1
	for _, n := range faces {
		if _, value := s.at(neighbour(peak, one, n)); sign*value > sign*own {
			return none
		} else if sign*(value-floor) > sign*(own-floor)/2 {
			top, raised = top+value, raised+1
		}
	}
	if float64(raised) < min(leastSize/s.voxelSize, 3) {
		return none
	}
	top /= float32(raised) // which takes out some of the noise
	usual, spread := s.surroundings(peak)
	if height := sign * (top - usual); !(height >= s.contrast && height >= leastDistinct*spread) {
		return none
	}
	spot, sum := Spot{Voxels: []int{first}}, own
	for queue := [][3]int{peak}; len(queue) > 0; queue = queue[1:] {
		for _, n := range faces {
			voxel := neighbour(queue[0], one, n)
			number, value := s.at(voxel)
			if !(sign*(value-usual) > sign*(top-usual)/2) || slices.Contains(spot.Voxels, number) {
				continue
			}
			for axis, i := range voxel {
				if max(i-peak[axis], peak[axis]-i) > s.reach[axis] {
					return none
				}
			}
			spot.Voxels, sum, queue = append(spot.Voxels, number), sum+value, append(queue, voxel)
		}
	}
	spot.kind = [2]int{int(min(max((usual-s.low)/(s.high-s.low), 0), 1) * hostLevels), int(sign)}
	size := float64(len(spot.Voxels)) * s.voxelSize
	distinct := float64(sign * (sum/float32(len(spot.Voxels)) - usual) / max(spread, s.contrast/100))
	if size < leastSize || distinct < leastDistinct {
		return none
	}
	spot.score = min(distinct, fullDistinct) * math.Sqrt(min(size, fullSize)) * math.Pow(s.evenness(peak, usual), 2)
	return spot
}

// evenness returns the share of a lattice of points around a voxel that have about a value. It is high within a large organ.
func (s *search) evenness(voxel [3]int, usual float32) float64 {
	const side = 2*farthest + 1
	alike, probe := 0, voxel
	for n := range side * side * side {
		for axis, step := range [3]int{n % side, n / side % side, n / side / side} {
			probe[axis] = voxel[axis] + (step-farthest)*s.reach[axis]
		}
		if _, value := s.at(probe); max(value-usual, usual-value) < s.contrast {
			alike++
		}
	}
	return float64(alike) / (side * side * side)
}

// surroundings returns the median of two shells of points around a voxel, and how far all but a few
// lie from it. The spread is NaN if a value is missing.
func (s *search) surroundings(voxel [3]int) (usual, spread float32) {
	const outliers = 10 // so that a vessel or the organ's edge may pass by
	values := make([]float32, 0, 2*26)
	for _, distance := range [2][3]int{s.reach, {2 * s.reach[0], 2 * s.reach[1], 2 * s.reach[2]}} {
		for n := range 27 {
			if _, value := s.at(neighbour(voxel, distance, n)); value != value {
				return value, value
			} else if n != itself {
				values = append(values, value)
			}
		}
	}
	slices.Sort(values)
	usual = values[len(values)/2]
	for n, value := range values {
		values[n] = max(value-usual, usual-value)
	}
	slices.Sort(values)
	return usual, values[len(values)-1-outliers]
}

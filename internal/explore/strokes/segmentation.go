package strokes

import (
	"math"
	"slices"

	"voxroom/internal/parallel"
)

// Segmentation gives every voxel a class. It works out voxels only as they are asked for, so the
// slices on screen need not wait for the volume. It is safe for concurrent use.
type Segmentation struct {
	image       *image
	surrounding uint8
	regions     []*region
	marks       map[uint8][]mark
}

// Labels returns the classes of the voxels from low up to, but not including, high, column fastest.
// A box that is one voxel thick is a slice. Marked voxels have their marks' classes.
func (s *Segmentation) Labels(low, high [3]int) []uint8 {
	width, height, depth := high[0]-low[0], high[1]-low[1], high[2]-low[2]
	labels := make([]uint8, width*height*depth)
	blank := slices.Repeat([]uint8{s.surrounding}, width)
	parallel.For(parallel.Threads(0), depth, func(_, z int) {
		best, line := make([]float32, width), []float32{}
		for y := range height {
			row, first := labels[(z*height+y)*width:][:width], [3]int{low[0], low[1] + y, low[2] + z}
			copy(row, blank)
			clear(best)
			for _, r := range s.regions {
				line = r.claim(row, best, line, s.image, first, len(s.regions) > 1)
			}
		}
	})
	for class, marks := range s.marks {
		for _, m := range marks {
			x, y, z := m.voxel[0]-low[0], m.voxel[1]-low[1], m.voxel[2]-low[2]
			if min(x, y, z) >= 0 && x < width && y < height && z < depth {
				labels[(z*height+y)*width+x] = class
			}
		}
	}
	return labels
}

// claim takes those voxels of a row, which starts at first, whose score beats the best so far. line is
// scratch memory, which it returns for the next call.
func (r *region) claim(row []uint8, best, line []float32, im *image, first [3]int, contested bool) []float32 {
	from, to := max(first[0], r.low[0]), min(first[0]+len(row), r.high[0])
	if from >= to || first[1] < r.low[1] || first[1] >= r.high[1] || first[2] < r.low[2] || first[2] >= r.high[2] {
		return line
	}
	y, ty := r.between(1, first[1])
	z, tz := r.between(2, first[2])
	sy, sz, most := r.strides[1], r.strides[2], float32(math.Inf(-1))
	line = line[:0]
	for i := y*sy + z*sz; len(line) < sy; i++ {
		score := lerp(lerp(r.scores[i], r.scores[i+sy], ty), lerp(r.scores[i+sz], r.scores[i+sz+sy], ty), tz)
		if line = append(line, score); score > most {
			most = score
		}
	}
	gain, loss := r.detail*(1-evenLikeness), r.detail*evenLikeness // the most that a voxel's look can do
	if most+gain <= 0 {
		return line
	}
	for i := from; i < to; i++ {
		x, tx := r.between(0, i)
		at, score := i-first[0], lerp(line[x], line[x+1], tx)
		if score+gain <= best[at] {
			continue
		}
		// Far from the boundary, a voxel's own look matters only against another region's score.
		if contested || score <= loss {
			score += r.detail * (r.voxelLikeness(im.look([3]int{i, first[1], first[2]})) - evenLikeness)
		}
		if score > best[at] {
			row[at], best[at] = r.class, score
		}
	}
	return line
}

// between returns the padded cell whose centre is at or before a voxel on an axis, and the weight of the next.
func (l *lattice) between(axis, voxel int) (cell int, next float32) {
	at := (float32(voxel-l.low[axis])+0.5)/float32(l.block[axis]) + 0.5
	return int(at), at - float32(int(at))
}

func lerp(a, b, t float32) float32 { return a + t*(b-a) }

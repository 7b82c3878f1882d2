package strokes

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

// A cell's score for a class is a weighted sum. docs/strokes.md says how the weights were chosen.
const (
	scoreOffset     = -3.2
	machineWeight   = 2.2  // of the SVM's score, within ±2
	likenessWeight  = 5.9  // of the lead in geodesic distance over likeness, within ±1
	valueWeight     = 11.3 // of the same over the scan's values
	diffusionWeight = 9.9  // of the potential, from 0 to 1

	// A voxel adds its own likeness, less evenLikeness, at a weight that [region.weighDetail] sets.
	evenLikeness  = 0.7
	detailWeight  = 150
	maxCoarseness = 0.4
)

const (
	likenessClimb = 6   // the geodesic cost, in radii, of going from the rivals' likeness to the class's
	valueClimb    = 3   // the same for their difference in value
	blur          = 0.6 // cells
)

// region is where one class may lie, and how strongly it claims each cell.
type region struct {
	*lattice
	class   uint8
	machine machine
	// base and span turn the machine's appearance score into a likeness: 0 at the rivals' mean, 1 at the class's.
	base, span float64
	scores     []float32
	detail     float32 // the weight of a voxel's own likeness
}

func (r *region) likeness(appearance float64) float32 { return float32((appearance - r.base) / r.span) }

func newRegion(class uint8, im *image, c *contest) *region {
	r := &region{lattice: newLattice(c), class: class, machine: *c.machine}
	r.base = floats.Dot(c.sides[1].meanLook(), r.machine.terms[:lookTerms])
	r.span = max(floats.Dot(c.sides[0].meanLook(), r.machine.terms[:lookTerms])-r.base, 0.1)
	r.weighDetail(c)

	usual, contrast := c.contrast()
	values, likeness := make([]float32, r.size()), make([]float32, r.size())
	r.scores = make([]float32, r.size())
	r.each(func(cell int, at [3]int) {
		var value, appearance float64
		probes := r.probes(at)
		for _, voxel := range probes {
			v := im.value(voxel)
			value += clamp((v-usual)/contrast, -4, 4) / float64(len(probes))
			appearance += r.machine.appearance(im.lookOf(im.code(voxel), v)) / float64(len(probes))
		}
		values[cell], likeness[cell] = float32(value), r.likeness(appearance)
		r.scores[cell] = scoreOffset + machineWeight*float32(clamp(appearance+r.machine.placement(c.monomials(r.centre(at))), -2, 2))
	})
	r.smooth(values, blur)
	r.smooth(likeness, blur)
	heights := [2][]int32{make([]int32, r.size()), make([]int32, r.size())}
	for i := range values {
		values[i] = clamp(values[i], -2, 2)
		heights[0][i], heights[1][i] = int32(unit*likenessClimb*clamp(likeness[i], 0, 1)), int32(unit*valueClimb*values[i])
	}

	seeds := r.seeds(c)
	var potential []float32
	var distances [2][2][]int32 // by height, then side
	parallel.For(parallel.Threads(0), 5, func(_, job int) {
		if job--; job < 0 {
			potential = r.diffuse(seeds, values)
		} else {
			distances[job/2][job%2] = r.geodesic(seeds[job%2], heights[job/2], c.radius)
		}
	})
	for i := range r.scores {
		r.scores[i] += diffusionWeight*potential[i] + likenessWeight*lead(distances[0], i) + valueWeight*lead(distances[1], i)
	}
	r.pad(r.scores)
	return r
}

// weighDetail trusts single voxels more where cells are coarse beside the gap between the sides' marks,
// and where likeness alone tells those marks apart. So folded tissue keeps its detail, and a faint
// lesion its smooth outline.
func (r *region) weighDetail(c *contest) {
	separation := 0.0 // 1 if perfect
	for _, s := range c.sides {
		for m := range s.marks {
			separation += s.sign * float64(r.voxelLikeness(m.look)) / float64(s.count)
		}
	}
	width := func(size volume.Vec) float64 { return math.Cbrt(size[0] * size[1] * size[2]) }
	coarseness := min((width(r.step)-width(c.image.spacing))/c.gap, maxCoarseness)
	r.detail = float32(detailWeight * coarseness * math.Pow(max(separation, 0), 4))
}

func (r *region) voxelLikeness(l look) float32 {
	return clamp(r.likeness(r.machine.appearance(l)), 0, 1)
}

// lead runs from 1 on the class's marks to −1 on its rivals'.
func lead(distances [2][]int32, cell int) float32 {
	own, rival := float32(distances[0][cell]), float32(distances[1][cell])
	return (rival - own) / (rival + own + 1)
}

// seeds returns the marked cells of each side. A cell with marks of both is the class's, and a mark
// beyond the lattice counts at its edge.
func (r *region) seeds(c *contest) (seeds [2][]int) {
	taken := make([]bool, r.size())
	for i := range c.sides {
		for m := range c.sides[i].marks {
			if cell := r.cell(m.voxel); !taken[cell] {
				seeds[i], taken[cell] = append(seeds[i], cell), true
			}
		}
	}
	return seeds
}

// contrast returns the median value of the class's marks, and the mean distance of the rivals' from it.
func (c *contest) contrast() (usual, contrast float64) {
	var values []float64
	for m := range c.sides[0].marks {
		values = append(values, c.image.value(m.voxel))
	}
	slices.Sort(values)
	usual = values[len(values)/2]
	for m := range c.sides[1].marks {
		contrast += math.Abs(c.image.value(m.voxel)-usual) / float64(c.sides[1].count)
	}
	return usual, max(contrast, math.SmallestNonzeroFloat32)
}

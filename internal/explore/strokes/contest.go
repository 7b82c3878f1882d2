package strokes

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"voxroom/internal/volume"
)

// contest sets one class against all others.
type contest struct {
	image   *image
	machine *machine
	sides   [2]side // the class, then its rivals
	// centre and radius, in mm, are those of the class's marks. Positions and distances are taken
	// relative to them, so that one setting suits a lymph node and a lung.
	centre volume.Vec
	radius float64
	gap    float64 // mm from a mark of the class to the nearest rival one, on average
}

type side struct {
	classes []*class
	sign    float64
	count   int
}

func (s *side) marks(yield func(*mark) bool) {
	for _, class := range s.classes {
		for i := range class.marks {
			if !yield(&class.marks[i]) {
				return
			}
		}
	}
}

func (s *side) weight() float64 { return 0.5 / float64(s.count) }

func (s *side) meanLook() []float64 {
	mean := make([]float64, lookTerms)
	for _, class := range s.classes {
		floats.AddScaled(mean, 1/float64(s.count), class.moments.first[:])
	}
	return mean
}

func (c *Classifier) contest(number uint8) *contest {
	result := &contest{image: c.image, machine: &c.classes[number].machine, sides: [2]side{{sign: 1}, {sign: -1}}}
	own := &result.sides[0]
	for _, n := range c.numbers() {
		s := &result.sides[1]
		if n == number {
			s = own
		}
		s.classes, s.count = append(s.classes, c.classes[n]), s.count+len(c.classes[n].marks)
	}
	var variance float64
	result.centre, variance = c.spread(c.classes[number])
	result.gap = result.meanGap(c.classes[number].marks)
	// A dab says little of a structure's size, but the room that its rivals leave it does.
	result.radius = max(math.Sqrt(variance)+2*slices.Min(c.image.spacing[:]), result.gap)
	return result
}

// meanGap takes a sample of the marks that does not depend on the order in which they were painted.
func (c *contest) meanGap(marks []mark) float64 {
	const samples = 48
	voxels := make([]int, len(marks))
	for i, m := range marks {
		voxels[i] = c.image.number(m.voxel)
	}
	slices.Sort(voxels)
	sum := 0.0
	for i := range samples {
		voxel, nearest := c.image.locate(voxels[(2*i+1)*len(voxels)/(2*samples)]), math.Inf(1)
		for _, rival := range c.sides[1].classes {
			nearest = min(nearest, c.image.distance(voxel, rival.marks))
		}
		sum += nearest
	}
	return sum / samples
}

func (c *contest) monomials(position volume.Vec) [positionTerms]float64 {
	return monomials(position.Sub(c.centre).Scale(1 / c.radius))
}

// spread returns the centre of a class's marks, and their mean squared distance from it.
func (c *Classifier) spread(of *class) (centre volume.Vec, variance float64) {
	share := 1 / float64(len(of.marks))
	for _, m := range of.marks {
		centre = centre.Add(c.image.position(m.voxel).Scale(share))
	}
	for _, m := range of.marks {
		d := c.image.position(m.voxel).Sub(centre)
		variance += share * d.Dot(d)
	}
	return centre, variance
}

// surrounding returns the class that gets whatever no other claims. Probes throughout the volume each
// cast two votes: one for the class with the nearest mark, and one shared by how often marks have the probe's code.
func (c *Classifier) surrounding() uint8 {
	if c.options.Surrounding != Unmarked {
		return c.options.Surrounding
	}
	const probesPerAxis = 6
	numbers := c.numbers()
	votes, nearness, likeness := make([]float64, len(numbers)), make([]float64, len(numbers)), make([]float64, len(numbers))
	for probe := range probesPerAxis * probesPerAxis * probesPerAxis {
		var voxel [3]int
		for axis, n := range c.image.dims {
			voxel[axis], probe = (2*(probe%probesPerAxis)+1)*n/(2*probesPerAxis), probe/probesPerAxis
		}
		for i, number := range numbers {
			class := c.classes[number]
			nearness[i] = -c.image.distance(voxel, class.marks)
			likeness[i] = class.moments.first[c.image.code(voxel)] / float64(len(class.marks))
		}
		votes[floats.MaxIdx(nearness)]++
		if sum := floats.Sum(likeness); sum > 0 {
			floats.AddScaled(votes, 1/sum, likeness)
		}
	}
	return numbers[floats.MaxIdx(votes)]
}

// distance returns how far the nearest of the marks is from a voxel, in mm.
func (im *image) distance(voxel [3]int, marks []mark) float64 {
	least := math.Inf(1)
	for i := range marks {
		to := &marks[i].voxel
		x, y, z := float64(to[0]-voxel[0])*im.spacing[0], float64(to[1]-voxel[1])*im.spacing[1], float64(to[2]-voxel[2])*im.spacing[2]
		if square := x*x + y*y + z*z; square < least {
			least = square
		}
	}
	return math.Sqrt(least)
}

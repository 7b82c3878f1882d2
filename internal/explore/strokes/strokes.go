// Package strokes labels a whole volume from a few painted voxels.
//
// For each class, a discriminant SVM (Salhi, Ksantini and Zouari, GRAPP 2023) learns what its marks look
// like and where they lie. On a coarse lattice around the marks, its score is joined with geodesic
// distances and a diffusion that both stop at the image's edges. The scan's own voxels settle the boundary.
package strokes

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"voxroom/internal/analysis"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// Unmarked is the class of a voxel without a mark. Painting it erases.
const Unmarked = 0

// ErrOneClass is the error for marks of fewer than two classes.
var ErrOneClass = errors.New("strokes need at least two classes: mark the structure, and also what lies around it")

// Options adjust a classifier. The zero value is the default.
type Options struct {
	// Surrounding is the class that gets what no other claims, and must have marks. Unmarked leaves the choice to them.
	Surrounding uint8
	PlainSVM    bool // leave the scatter matrices out of the objective, to measure what they earn
}

// Classifier holds the marks on one volume and what it has learnt from them. Voxels are numbered on
// the volume's [volume.Header.Grid], column fastest. It is not safe for concurrent use.
type Classifier struct {
	image   *image
	options Options
	classes map[uint8]*class
	places  map[int]place // of each marked voxel
	matched map[uint8]*structure.Mask
}

type place struct {
	class uint8
	index int // in the class's marks
}

type mark struct {
	voxel [3]int
	look  look
}

type class struct {
	marks   []mark
	moments moments
	machine machine // the last solution, from which the next one starts
}

// New returns a classifier without marks. It keeps the scan and the codes, and never changes them.
func New(scan *volume.Volume, a *analysis.Analysis, codes []uint8, options Options) (*Classifier, error) {
	if len(codes) != a.Grid.Voxels() || len(a.Codebook) == 0 {
		return nil, fmt.Errorf("strokes: %d codes do not fit an analysis of %v voxels", len(codes), a.Grid.Dims)
	}
	im, err := newImage(scan, a, codes)
	if err != nil {
		return nil, err
	}
	return &Classifier{image: im, options: options, classes: map[uint8]*class{}, places: map[int]place{}}, nil
}

// Paint gives voxels a class in place of any they had. Its cost depends only on their number.
func (c *Classifier) Paint(number uint8, voxels []int) {
	for _, voxel := range voxels {
		c.erase(voxel)
		if number == Unmarked {
			continue
		}
		if c.classes[number] == nil {
			c.classes[number] = new(class)
		}
		to, at := c.classes[number], c.image.locate(voxel)
		m := mark{at, c.image.look(at)}
		c.places[voxel] = place{number, len(to.marks)}
		to.marks = append(to.marks, m)
		to.moments.add(m.look, 1)
	}
}

func (c *Classifier) erase(voxel int) {
	p, marked := c.places[voxel]
	if !marked {
		return
	}
	from := c.classes[p.class]
	last := len(from.marks) - 1
	from.moments.add(from.marks[p.index].look, -1)
	from.marks[p.index] = from.marks[last]
	c.places[c.image.number(from.marks[last].voxel)] = p
	delete(c.places, voxel)
	if from.marks = from.marks[:last]; last == 0 {
		delete(c.classes, p.class)
	}
}

// Segment learns the marks as they now are. Later painting does not change its result.
func (c *Classifier) Segment() (*Segmentation, error) {
	if len(c.classes) < 2 || c.options.Surrounding != Unmarked && c.classes[c.options.Surrounding] == nil {
		return nil, ErrOneClass
	}
	s := &Segmentation{image: c.image, surrounding: c.surrounding(), marks: map[uint8][]mark{}}
	for _, number := range c.numbers() {
		s.marks[number] = slices.Clone(c.classes[number].marks)
		if number == s.surrounding {
			continue
		}
		contest := c.contest(number)
		if err := contest.train(c.image.basis, c.options); err != nil {
			return nil, err
		}
		s.regions = append(s.regions, newRegion(number, c.image, contest))
	}
	return s, nil
}

func (c *Classifier) numbers() []uint8 { return slices.Sorted(maps.Keys(c.classes)) }

// Package quantify measures structures on the scanner's own voxels, and writes the figures in units
// that suit them.
package quantify

import (
	"math"

	"voxroom/internal/parallel"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// Figures describes a set of voxels. Lengths are millimetres if the volume is scaled, else voxels.
type Figures struct {
	Voxels int
	// Volume adds up the voxels, each as deep as its slice's [volume.Slab].
	Volume float64
	// Mean and SD are of the real-world values, weighted by volume. They leave out values that are
	// not numbers, and are NaN if that leaves none.
	Mean, SD float64
	// Diameter is the longest distance between two voxel centres, and at least one pixel.
	Diameter float64
}

// Whole measures a mask of the volume.
func Whole(v *volume.Volume, mask *structure.Mask) Figures {
	return newGauge(v).measure(mask, parallel.Threads(0))
}

// Objects measures each connected object of a mask, in the order of [structure.Mask.Objects].
func Objects(v *volume.Volume, mask *structure.Mask) []Figures {
	g, objects := newGauge(v), mask.Objects()
	figures := make([]Figures, len(objects))
	parallel.Each(len(objects), func(n int) { figures[n] = g.measure(objects[n], 1) })
	return figures
}

type gauge struct {
	*volume.Volume
	voxelVolumes []float64 // of each slice
}

func newGauge(v *volume.Volume) gauge {
	g, area := gauge{Volume: v}, v.Geometry.Column.Cross(v.Geometry.Row).Norm()
	for _, slab := range v.Slabs() {
		g.voxelVolumes = append(g.voxelVolumes, area*slab.Thickness())
	}
	return g
}

// section is what one slice adds to the figures.
type section struct {
	voxels  int
	values  moments
	corners []volume.Vec
}

func (g gauge) measure(mask *structure.Mask, threads int) Figures {
	box := mask.Bounds()
	sections := make([]section, box.High[2]-box.Low[2])
	parallel.For(threads, len(sections), func(_, n int) { sections[n] = g.section(mask, box.Low[2]+n) })

	figures := Figures{Voxels: mask.Count(), Mean: math.NaN(), SD: math.NaN()}
	var all moments
	var corners []volume.Vec
	for n, s := range sections {
		size := g.voxelVolumes[box.Low[2]+n]
		figures.Volume += float64(s.voxels) * size
		all.merge(moments{s.values.weight * size, s.values.mean, s.values.squares * size})
		corners = append(corners, s.corners...)
	}
	if all.weight > 0 {
		figures.Mean, figures.SD = all.mean, math.Sqrt(all.squares/all.weight)
	}
	if len(corners) > 0 {
		figures.Diameter = max(diameter(corners), g.Geometry.Column.Norm(), g.Geometry.Row.Norm())
	}
	return figures
}

func (g gauge) section(mask *structure.Mask, k int) (s section) {
	box := mask.Bounds()
	values := make([]float64, (box.High[0]-box.Low[0])*g.Channels)
	var left, right chain
	for j := box.Low[1]; j < box.High[1]; j++ {
		runs := mask.Row(j, k)
		if len(runs) == 0 {
			continue
		}
		count := 0
		for _, run := range runs {
			length := int(run.End-run.Start) * g.Channels
			volume.Decode(values[count:count+length], g.Slice(k)[(j*g.Dims[0]+int(run.Start))*g.Channels*g.Type.Size():], g.Type, g.SliceRescale(k))
			count += length
		}
		if count /= g.Channels; g.Channels == 3 {
			for n := range count {
				values[n] = volume.Luma(values[3*n], values[3*n+1], values[3*n+2])
			}
		}
		s.voxels += count
		s.values.merge(momentsOf(values[:count]))
		left.add(int(runs[0].Start), j, 1)
		right.add(int(runs[len(runs)-1].End)-1, j, -1)
	}
	for _, p := range append(left, right...) {
		s.corners = append(s.corners, g.Geometry.Position(float64(p[0]), float64(p[1]), k))
	}
	return s
}

// moments holds a total weight, the mean, and the weighted squares of the distances from it.
type moments struct{ weight, mean, squares float64 }

// momentsOf sums around the first value, so that a large offset costs no digits.
func momentsOf(values []float64) moments {
	for len(values) > 0 && !volume.Finite(values[0]) {
		values = values[1:]
	}
	if len(values) == 0 {
		return moments{}
	}
	var sum, squares float64
	origin, count := values[0], 0
	for _, value := range values {
		if d := value - origin; volume.Finite(d) {
			count, sum, squares = count+1, sum+d, squares+d*d
		}
	}
	shift := sum / float64(count)
	return moments{float64(count), origin + shift, max(squares-sum*shift, 0)}
}

func (m *moments) merge(other moments) {
	if other.weight == 0 {
		return
	}
	d, share := other.mean-m.mean, other.weight/(m.weight+other.weight)
	*m = moments{m.weight + other.weight, m.mean + d*share, m.squares + other.squares + d*d*m.weight*share}
}

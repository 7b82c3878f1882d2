package slice

import (
	"math"

	"voxroom/internal/volume"
)

// SlabMode says how the planes of a slab become one picture.
type SlabMode int

// The slab modes. Thin is a single plane.
const (
	Thin SlabMode = iota
	Maximum
	Minimum
	Mean
)

// Slab is a thickness of the scan, centred on the plane.
type Slab struct {
	Mode      SlabMode
	Thickness float64 // in patient units
}

// cut holds real-world values on a lattice, for each channel.
type cut struct {
	lattice
	channels [3][]float32
}

func (c *cut) fill(s *Scan, p Plane, slab Slab) {
	c.lattice = newLattice(p, s.reach, s.Anchor(p.Centre, p.Normal()), func(direction volume.Vec) float64 {
		if !s.regular && math.Abs(direction.Dot(s.stack.Normal)) > snap {
			return 0 // uneven slices fit no lattice, so every pixel is sampled
		}
		return s.Pitch(direction)
	})
	shifts := slabShifts(s.Stops(p.Normal()), p.Centre, slab)
	for channel := range s.Channels {
		values := resized(c.channels[channel], c.x.count*c.y.count)
		c.channels[channel] = values
		InBands(c.y.count, func(first, end int) {
			plane, counts := make([]float32, c.x.count), make([]float32, c.x.count)
			for row := first; row < end; row++ {
				dst := values[row*c.x.count:][:c.x.count]
				start, step := c.row(row)
				s.Line(dst, start, step, channel)
				for n := range counts {
					counts[n] = 1
				}
				for _, shift := range shifts {
					s.Line(plane, start.Add(shift), step, channel)
					slab.Mode.fold(dst, plane, counts)
				}
			}
		})
	}
}

// slabShifts returns the steps from the middle plane of a slab to each of its other stops.
func slabShifts(stops Stops, middle volume.Vec, slab Slab) (shifts []volume.Vec) {
	if slab.Mode == Thin {
		return nil
	}
	for n, offset := range stops.Offsets {
		distance := offset - middle.Dot(stops.Direction)
		if math.Abs(distance) <= slab.Thickness/2*(1+snap) && n != stops.Nearest(middle) {
			shifts = append(shifts, stops.Direction.Scale(distance))
		}
	}
	return shifts
}

// fold takes one more plane into dst, which stands for counts planes so far. NaN is left out.
func (m SlabMode) fold(dst, plane, counts []float32) {
	for n, value := range plane {
		switch {
		case isNothing(value):
		case isNothing(dst[n]), m == Maximum && value > dst[n], m == Minimum && value < dst[n]:
			dst[n] = value
		case m == Mean:
			counts[n]++
			dst[n] += (value - dst[n]) / counts[n]
		}
	}
}

func isNothing(value float32) bool { return math.IsNaN(float64(value)) }

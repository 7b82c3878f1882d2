package classifier

import (
	"math"

	"voxroom/internal/volume"
)

// Field is a lattice of values that are read one at a time, so that the trainer can alter a scan without copying it.
type Field struct {
	Dims    [3]int
	Spacing volume.Vec // mm
	// At returns a real-world value, or NaN where nothing was scanned.
	At func(i, j, k int) float32
}

// FieldOf views a one-channel volume as a field.
func FieldOf(v *volume.Volume) Field {
	padding := math.NaN()
	if v.Padding != nil {
		padding = *v.Padding
	}
	return Field{Dims: v.Dims, Spacing: v.Grid().Spacing(), At: func(i, j, k int) float32 {
		value := v.Value(i, j, k, 0)
		if value == padding || math.Abs(value) > math.MaxFloat32 {
			return float32(math.NaN())
		}
		return float32(value)
	}}
}

// Extent returns the length of each side, in mm.
func (f Field) Extent() (extent volume.Vec) {
	for axis, n := range f.Dims {
		extent[axis] = float64(n) * f.Spacing[axis]
	}
	return extent
}

// lattice holds the voxel numbers to visit along each axis.
type lattice [3][]int

// spread returns at most count (even) numbers from first to last. They lie symmetrically, so that a
// flipped volume is read at the same voxels.
func spread(first, last, count int) []int {
	n := last - first + 1
	indices := make([]int, min(n, count))
	for i := range (len(indices) + 1) / 2 {
		offset := (2*i + 1) * n / (2 * len(indices))
		indices[i], indices[len(indices)-1-i] = first+offset, last-offset
	}
	return indices
}

func (l lattice) size() int { return len(l[0]) * len(l[1]) * len(l[2]) }

// points yields each point's number and voxel, in the order of memory.
func (l lattice) points(yield func(int, [3]int) bool) {
	n := 0
	for _, k := range l[2] {
		for _, j := range l[1] {
			for _, i := range l[0] {
				if !yield(n, [3]int{i, j, k}) {
					return
				}
				n++
			}
		}
	}
}

func (f Field) read(l lattice) []float32 {
	values := make([]float32, l.size())
	for n, at := range l.points {
		values[n] = f.At(at[0], at[1], at[2])
	}
	return values
}

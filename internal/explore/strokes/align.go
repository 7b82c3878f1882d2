package strokes

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"voxroom/internal/volume"
)

const (
	// MaxMarks is the most marked voxels that [ReadMarks] takes.
	MaxMarks = 4_000_000
	// maxNumber is the largest class number that a float32 file still holds exactly.
	maxNumber = 1 << 24
	// gridTolerance is how far, in voxels, marks may lie from the scan's grid. Files round their affines.
	gridTolerance = 0.1
)

// Marks holds the voxels of each class number, numbered on a scan's grid.
type Marks map[int][]int

// ReadMarks finds the marks of a volume in which 0 is none and any other whole number a class. Its
// voxels must be the grid's, but its axes may be in another order or direction.
func ReadMarks(v *volume.Volume, grid volume.Grid) (Marks, error) {
	if v.Channels != 1 {
		return nil, errors.New("the marks are in colour, and must be class numbers")
	}
	first, strides, err := align(v.Grid(), grid)
	if err != nil {
		return nil, err
	}
	marks, count, values := Marks{}, 0, make([]float64, v.Dims[0]*v.Dims[1])
	for k := range v.Dims[2] {
		volume.Decode(values, v.Slice(k), v.Type, v.SliceRescale(k))
		for at, value := range values {
			if value == Unmarked {
				continue
			}
			i, j, number := at%v.Dims[0], at/v.Dims[0], math.Round(value)
			// Writers that scale floats into integers leave small errors.
			if !(math.Abs(value-number) < 0.01) || number < 0 || number > maxNumber {
				return nil, fmt.Errorf("the mark at voxel (%d, %d, %d) is %g, but classes are whole numbers from 1 to %d", i, j, k, value, maxNumber)
			}
			if number == Unmarked {
				continue
			}
			marks[int(number)] = append(marks[int(number)], first+i*strides[0]+j*strides[1]+k*strides[2])
			if count++; count > MaxMarks || len(marks) > math.MaxUint8 {
				return nil, fmt.Errorf("strokes may have at most %d classes and %d voxels: this looks like an image or a finished segmentation", math.MaxUint8, MaxMarks)
			}
		}
	}
	switch len(marks) {
	case 0:
		return nil, errors.New("there are no marks: every voxel is 0")
	case 1:
		return nil, ErrOneClass
	}
	return marks, nil
}

// align returns the number on the scan's grid of the marks' first voxel, and how it grows along each of their axes.
func align(marks, scan volume.Grid) (first int, strides [3]int, err error) {
	scanStrides := [3]int{1, scan.Dims[0], scan.Dims[0] * scan.Dims[1]}
	switch {
	case scan.Oriented && !marks.Oriented:
		return 0, strides, errors.New("the marks have no orientation, so they could be mirrored: save them with the scan's affine")
	case !scan.Oriented && marks.Oriented && !marks.FollowsIndices():
		return 0, strides, errors.New("the scan has no orientation, so marks with turned, flipped or shifted axes cannot be placed on it: save them without one, or with the identity as affine")
	case !scan.Oriented && marks.Dims == scan.Dims:
		return 0, scanStrides, nil
	}
	mismatch := fmt.Errorf("the marks are on another grid: they have %s, and the scan has %s", describe(marks), describe(scan))
	if !scan.Oriented {
		return 0, strides, mismatch
	}
	// Each axis of the marks runs along one of the scan's, from one of its ends to the other.
	var start volume.Vec
	var spans [3]volume.Vec
	var taken [3]bool
	inverse := scan.Inverse()
	for axis, step := range marks.Steps {
		along := slices.IndexFunc(inverse[:], func(row volume.Vec) bool { return math.Abs(row.Dot(step)) > 0.5 })
		if along < 0 || taken[along] || scan.Dims[along] != marks.Dims[axis] {
			return 0, strides, mismatch
		}
		last := scan.Dims[along] - 1
		taken[along], strides[axis], spans[axis][along] = true, scanStrides[along], float64(last)
		if inverse[along].Dot(step) < 0 {
			first, start[along] = first+last*strides[axis], float64(last)
			strides[axis], spans[axis][along] = -strides[axis], -float64(last)
		}
	}
	for corner := range 8 {
		want, voxel := start, volume.Vec{}
		for axis, n := range marks.Dims {
			if corner>>axis&1 == 1 {
				want, voxel[axis] = want.Add(spans[axis]), float64(n-1)
			}
		}
		if !(scan.ToVoxel(marks.ToPatient(voxel)).Sub(want).Norm() <= gridTolerance) {
			return 0, strides, mismatch
		}
	}
	return first, strides, nil
}

func describe(g volume.Grid) string {
	text := fmt.Sprintf("%d×%d×%d voxels", g.Dims[0], g.Dims[1], g.Dims[2])
	if g.Oriented {
		text += fmt.Sprintf(" from %.5g to %.5g mm (LPS)", g.Origin, g.ToPatient(volume.Vec{float64(g.Dims[0] - 1), float64(g.Dims[1] - 1), float64(g.Dims[2] - 1)}))
	}
	return text
}

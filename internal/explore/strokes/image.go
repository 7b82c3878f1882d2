package strokes

import (
	"voxroom/internal/analysis"
	"voxroom/internal/volume"
)

// image is the scan beside its codes.
type image struct {
	scan    *volume.Volume
	dims    [3]int
	spacing volume.Vec
	codes   []uint8
	offsets [3][]int // into codes, of each of the scan's columns, rows and slices
	*basis
}

func newImage(scan *volume.Volume, a *analysis.Analysis, codes []uint8) (*image, error) {
	even, err := scan.Evenly()
	if err != nil {
		return nil, err
	}
	im := &image{scan: even, dims: even.Dims, spacing: scan.Grid().Spacing(), codes: codes}
	stride := 1
	for axis, n := range im.dims {
		for i := range n {
			im.offsets[axis] = append(im.offsets[axis], (2*i+1)*a.Grid.Dims[axis]/(2*n)*stride)
		}
		stride *= a.Grid.Dims[axis]
	}
	im.basis, err = newBasis(a)
	return im, err
}

func (im *image) number(voxel [3]int) int {
	return (voxel[2]*im.dims[1]+voxel[1])*im.dims[0] + voxel[0]
}

func (im *image) locate(number int) [3]int {
	return [3]int{number % im.dims[0], number / im.dims[0] % im.dims[1], number / im.dims[0] / im.dims[1]}
}

// position is in mm along the grid's axes.
func (im *image) position(voxel [3]int) volume.Vec {
	return volume.Vec{float64(voxel[0]) * im.spacing[0], float64(voxel[1]) * im.spacing[1], float64(voxel[2]) * im.spacing[2]}
}

// value returns a voxel's real-world value, or the darkest code's if that is not finite. Colour gives its luma.
func (im *image) value(voxel [3]int) float64 {
	i, j, k := voxel[0], voxel[1], voxel[2]
	value := im.scan.Value(i, j, k, 0)
	if im.scan.Channels == 3 {
		return 0.299*value + 0.587*im.scan.Value(i, j, k, 1) + 0.114*im.scan.Value(i, j, k, 2)
	}
	if !volume.Finite(value) {
		return im.knots[0]
	}
	return value
}

func (im *image) code(voxel [3]int) uint8 {
	return im.codes[im.offsets[0][voxel[0]]+im.offsets[1][voxel[1]]+im.offsets[2][voxel[2]]]
}

func (im *image) look(voxel [3]int) look { return im.lookOf(im.code(voxel), im.value(voxel)) }

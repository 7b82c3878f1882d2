// Package mesh makes closed surfaces of structures, by marching cubes with the histogram pyramid of
// the deep-features paper, §3.3.
package mesh

import (
	"fmt"

	"voxroom/internal/parallel"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// MaxTriangles bounds a surface: its STL file would have 5 GB.
const MaxTriangles = 100_000_000

// ErrTooLarge refuses a surface before its memory is taken.
var ErrTooLarge = fmt.Errorf("the surface would have more than %d million triangles", MaxTriangles/1_000_000)

// Mesh is a surface in patient space. Every edge belongs to exactly two triangles.
type Mesh struct {
	Vertices  [][3]float32
	Triangles [][3]uint32 // counter-clockwise, as seen from outside
}

// Finish says what becomes of the voxels' staircase.
type Finish bool

// The finishes.
const (
	Stepped Finish = false // each vertex lies halfway between two voxel centres
	Smooth  Finish = true  // each has moved from there by less than half a voxel
)

// FromMask returns the surface of a mask of the volume. It is closed at the volume's faces, and
// where slices are missing.
func FromMask(mask *structure.Mask, h *volume.Header, finish Finish) (*Mesh, error) {
	if mask.Count() == 0 {
		return &Mesh{}, nil
	}
	low, high := mask.Bounds().Low, mask.Bounds().High
	f := newField(h, low, high)
	parallel.Each(high[2]-low[2], func(n int) {
		for j := low[1]; j < high[1]; j++ {
			f.setRow(j, low[2]+n, mask.Row(j, low[2]+n))
		}
	})
	return f.surface(finish)
}

func (f *field) surface(finish Finish) (*Mesh, error) {
	m, err := f.march()
	if err != nil {
		return nil, err
	}
	if finish == Smooth {
		m.smooth()
	}
	f.place(m.Vertices)
	return m, nil
}

// Corners returns the positions of a triangle's vertices.
func (m *Mesh) Corners(triangle [3]uint32) (corners [3]volume.Vec) {
	for n, vertex := range triangle {
		p := m.Vertices[vertex]
		corners[n] = volume.Vec{float64(p[0]), float64(p[1]), float64(p[2])}
	}
	return corners
}

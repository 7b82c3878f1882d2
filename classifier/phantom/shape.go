package phantom

import (
	"math"

	"voxroom/internal/volume"
)

// box is a region of patient space, in mm.
type box struct{ centre, half volume.Vec }

// shape is an ellipsoid, or the space that one sweeps on a straight line. Later shapes cover earlier ones.
type shape struct {
	from, to volume.Vec
	radii    volume.Vec
	tissue   tissue
	only     tissue // if not air, the one tissue that the shape may cover
}

func ellipsoid(t tissue, centre, radii volume.Vec) shape {
	return shape{from: centre, to: centre, radii: radii, tissue: t}
}

func ball(t tissue, centre volume.Vec, radius float64) shape { return rod(t, centre, centre, radius) }

func rod(t tissue, from, to volume.Vec, radius float64) shape {
	return shape{from: from, to: to, radii: volume.Vec{radius, radius, radius}, tissue: t}
}

// column runs along z through the whole scene.
func column(t tissue, x, y, radiusX, radiusY float64) shape {
	return shape{from: volume.Vec{x, y, -1000}, to: volume.Vec{x, y, 1000}, radii: volume.Vec{radiusX, radiusY, 1}, tissue: t}
}

func (s shape) inside(t tissue) shape {
	s.only = t
	return s
}

// inset returns the shape less a wall of that thickness, filled with another tissue.
func (s shape) inset(t tissue, wall float64) shape {
	for axis, radius := range s.radii {
		s.radii[axis] = max(radius-wall, 0.1)
	}
	s.tissue = t
	return s
}

// wander returns a tube that takes random turns and keeps the tissue, radius and host of its first piece.
func wander(r random, piece shape, pieces int, length float64) (tube []shape) {
	heading := r.direction()
	for range pieces {
		heading = heading.Add(r.direction().Scale(0.7)).Unit()
		piece.from, piece.to = piece.to, piece.to.Add(heading.Scale(length))
		tube = append(tube, piece)
	}
	return tube
}

// paint sets the voxels inside the shape. The grid's steps lie along the axes.
func (s shape) paint(tissues []tissue, grid volume.Grid) {
	var (
		first, last      [3]int
		start, step, way volume.Vec // in units of the radii, from s.from
	)
	for a, spacing := range grid.Spacing() {
		first[a] = max(int(math.Ceil((min(s.from[a], s.to[a])-s.radii[a]-grid.Origin[a])/spacing)), 0)
		last[a] = min(int(math.Floor((max(s.from[a], s.to[a])+s.radii[a]-grid.Origin[a])/spacing)), grid.Dims[a]-1)
		start[a], step[a], way[a] = (grid.Origin[a]-s.from[a])/s.radii[a], spacing/s.radii[a], (s.to[a]-s.from[a])/s.radii[a]
	}
	along := way.Scale(1 / max(way.Dot(way), 1e-9))
	for k := first[2]; k <= last[2]; k++ {
		for j := first[1]; j <= last[1]; j++ {
			row := tissues[(k*grid.Dims[1]+j)*grid.Dims[0]:]
			y, z := start[1]+float64(j)*step[1], start[2]+float64(k)*step[2]
			for i := first[0]; i <= last[0]; i++ {
				x := start[0] + float64(i)*step[0]
				t := min(max(x*along[0]+y*along[1]+z*along[2], 0), 1)
				dx, dy, dz := x-t*way[0], y-t*way[1], z-t*way[2]
				if dx*dx+dy*dy+dz*dz <= 1 && (s.only == air || row[i] == s.only) {
					row[i] = s.tissue
				}
			}
		}
	}
}

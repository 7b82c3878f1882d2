package classifier

import "math"

// Points along each axis of the lattices that find the foreground and then describe it.
const (
	surveyPoints = 24
	probePoints  = 28
)

// reaches are the distances, in mm, at which a voxel is compared with its neighbours.
var reaches = [...]float64{2, 5}

// probe is one voxel and its surroundings. All but raw are scaled by [levels].
type probe struct {
	voxel  [3]int
	raw    float32
	value  float32
	around [len(reaches)]surroundings
}

// flatBackground voxels would swamp a histogram, by an amount that only the field of view sets.
func (p *probe) flatBackground() bool {
	return p.value < foregroundShare/2 && p.around[0].steepness() < 0.02
}

type surroundings struct {
	gradient [3]float32 // per mm
	ridge    float32    // how far the voxel stands above the mean of its six neighbours
}

func (s surroundings) steepness() float32 {
	g := s.gradient
	return float32(math.Sqrt(float64(g[0]*g[0] + g[1]*g[1] + g[2]*g[2])))
}

// probeField samples the box around the foreground. It returns nothing for an empty field.
func probeField(f Field) ([]probe, levels) {
	grid, ok := foregroundLattice(f)
	if !ok {
		return nil, levels{}
	}
	raw := f.read(grid)
	l, ok := findLevels(raw)
	if !ok {
		return nil, levels{}
	}
	var steps [len(reaches)][3]int
	for r, reach := range reaches {
		for axis, spacing := range f.Spacing {
			// Just over a half, so that no common spacing lies on the edge between two steps.
			steps[r][axis] = int(min(max(reach/spacing+0.51, 1), float64(f.Dims[axis])))
		}
	}
	probes := make([]probe, len(raw))
	for n, voxel := range grid.points {
		p := &probes[n]
		p.voxel, p.raw, p.value = voxel, raw[n], l.scale(raw[n])
		for r := range reaches {
			p.around[r].ridge = p.value
			for axis, step := range steps[r] {
				a, b := voxel, voxel
				a[axis], b[axis] = max(voxel[axis]-step, 0), min(voxel[axis]+step, f.Dims[axis]-1)
				before, after := l.scale(f.At(a[0], a[1], a[2])), l.scale(f.At(b[0], b[1], b[2]))
				p.around[r].gradient[axis] = (after - before) / (float32(max(b[axis]-a[axis], 1)) * float32(f.Spacing[axis]))
				p.around[r].ridge -= (before + after) / 6
			}
		}
	}
	return probes, l
}

// foregroundLattice leaves out the air and padding around the body, whose amount says nothing.
func foregroundLattice(f Field) (grid lattice, ok bool) {
	for axis, n := range f.Dims {
		grid[axis] = spread(0, n-1, surveyPoints)
	}
	values := f.read(grid)
	l, ok := findLevels(values)
	if !ok {
		return grid, false
	}
	first, last := f.Dims, [3]int{}
	for n, voxel := range grid.points {
		if values[n] > l.threshold() {
			for axis, at := range voxel {
				first[axis], last[axis] = min(first[axis], at), max(last[axis], at)
			}
		}
	}
	for axis, n := range f.Dims {
		margin := n/surveyPoints + 1
		grid[axis] = spread(max(first[axis]-margin, 0), min(last[axis]+margin, n-1), probePoints)
	}
	return grid, true
}
